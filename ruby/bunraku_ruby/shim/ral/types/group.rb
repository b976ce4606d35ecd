# `group`, for modules' providers of it.
Puppet::Type.newtype(:group) do
  %i[manages_members manages_aix_lam system_groups manages_local_users_and_groups].each { |name| feature name }

  ensurable do
    newvalue(:present) { provider.create }
    newvalue(:absent) { provider.delete }
  end

  newparam(:name, namevar: true)
  newproperty(:gid) { munge { |given| given.to_s.match?(/\A-?\d+\z/) ? given.to_i : fail('A gid is a number') } }

  newproperty(:members, array_matching: :all, required_features: :manages_members) do
    def insync?(current)
      return provider.members_insync?(current, @should) if provider.respond_to?(:members_insync?)

      present = current == :absent ? [] : current.then { |each| each.is_a?(String) ? each.split(',') : each }
      resource[:auth_membership] ? present.sort == @should.uniq.sort : (@should - present).empty?
    end
  end

  newproperty(:attributes, parent: Puppet::Property::KeyValue, required_features: :manages_aix_lam) do
    def membership() :attribute_membership end
  end

  newparam(:attribute_membership) { newvalues :inclusive, :minimum }
  newparam(:ia_load_module, required_features: :manages_aix_lam)
  %i[auth_membership allowdupe system].each { |name| newparam(name, boolean: true, parent: Puppet::Parameter::Boolean) }
  newparam(:forcelocal, boolean: true, parent: Puppet::Parameter::Boolean, required_features: :manages_local_users_and_groups)

  def exists?() provider.exists? end
end
