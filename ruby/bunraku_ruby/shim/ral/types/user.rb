# `user`, for modules' providers of it.
Puppet::Type.newtype(:user) do
  %i[
    allows_duplicates manages_homedir manages_passwords manages_password_age manages_password_salt manages_solaris_rbac
    manages_roles manages_expiry system_users manages_aix_lam manages_local_users_and_groups manages_shell manages_loginclass
  ].each { |name| feature name }

  ensurable do
    newvalue(:present) { provider.create }
    newvalue(:absent) { provider.delete }
  end

  newparam(:name, namevar: true)
  %i[home comment].each { |name| newproperty(name) }
  newproperty(:uid) { munge { |given| given.to_s.match?(/\A-?\d+\z/) ? given.to_i : given } }

  newproperty(:gid) do
    munge { |given| given.to_s.match?(/\A-?\d+\z/) ? given.to_i : given }
    def property_matches?(current, wanted) current == wanted || current == Puppet::Util.gid(wanted) end

    def sync
      provider.gid = @should.filter_map { |group| Puppet::Util.gid(group) }.first || fail("There is no group #{@should.join(' or ')}")
    end
  end

  newproperty(:password, required_features: :manages_passwords) { sensitive true }
  { shell: :manages_shell, loginclass: :manages_loginclass, project: :manages_solaris_rbac }.each do |name, needed|
    newproperty(name, required_features: needed)
  end
  newproperty(:expiry, required_features: :manages_expiry) { newvalues :absent, /\A\d{4}-\d\d-\d\d\z/ }
  %i[salt iterations].each { |name| newproperty(name, required_features: :manages_password_salt) }
  %i[password_min_age password_max_age password_warn_days].each do |name|
    newproperty(name, required_features: :manages_password_age) { munge { |given| Integer(given) } }
  end

  {
    groups: [:List, :membership, nil],
    roles: %i[List role_membership manages_roles],
    auths: %i[List auth_membership manages_solaris_rbac],
    profiles: %i[OrderedList profile_membership manages_solaris_rbac],
    keys: %i[KeyValue key_membership manages_solaris_rbac],
    attributes: %i[KeyValue attribute_membership manages_aix_lam]
  }.each do |name, (kind, switch, needed)|
    options = { parent: Puppet::Property.const_get(kind), required_features: needed }
    newproperty(name, options.compact) { define_method(:membership) { switch } }
    newparam(switch) do
      newvalues :inclusive, :minimum
      defaultto :minimum
    end
  end

  %i[system allowdupe managehome].each { |name| newparam(name, boolean: true, parent: Puppet::Parameter::Boolean) }
  newparam(:forcelocal, boolean: true, parent: Puppet::Parameter::Boolean, required_features: :manages_local_users_and_groups)
  newparam(:ia_load_module, required_features: :manages_aix_lam)

  newparam(:purge_ssh_keys) do
    validate { |given| fail "purge_ssh_keys does not work with a module's provider of user" unless [false, 'false', []].include?(given) }
  end

  def exists?() provider.exists? end
end
