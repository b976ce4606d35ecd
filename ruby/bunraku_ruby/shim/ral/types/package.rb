# `package`, for modules' providers of it.
Puppet::Type.newtype(:package) do
  {
    installable: %i[install], uninstallable: %i[uninstall], reinstallable: %i[reinstall], upgradeable: %i[update latest],
    purgeable: %i[purge], holdable: %i[hold unhold], disableable: %i[disable],
    package_settings: %i[package_settings package_settings= package_settings_insync?]
  }.each { |name, methods| feature name, '', methods: methods }
  %i[versionable version_ranges install_only install_options uninstall_options supports_flavors virtual_packages targetable].each do |name|
    feature name
  end

  ensurable do
    attr_accessor :latest

    newvalue(:present) { provider.install }
    newvalue(:absent) { provider.uninstall }
    newvalue(:purged, required_features: :purgeable) { provider.purge }
    newvalue(:disabled, required_features: :disableable) { provider.disable }
    newvalue(:latest, required_features: :upgradeable) { provider.update }
    newvalue(/./, required_features: :versionable) { provider.install }
    aliasvalue :installed, :present
    defaultto :present

    def retrieve() provider.properties[:ensure] end
    def should_to_s(wanted = should) super(latest || wanted) end

    def property_matches?(current, wanted)
      gone = %i[absent purged].include?(current)
      case wanted
      when :present then !gone && current != :disabled
      when :absent then gone
      when :latest then !gone && (current == :present || Array(current).include?(self.latest ||= provider.latest))
      else Array(current).include?(wanted) || (wanted != :purged && provider.respond_to?(:insync?) && provider.insync?(current))
      end
    end

    def change_to_s(current, wanted)
      return 'purged' if wanted == :purged

      super(current == :purged ? :absent : current, wanted)
    end
  end

  newparam(:name, namevar: true) { validate { |name| fail 'A name must be a string' unless name.is_a?(String) } }
  providify
  paramclass(:provider).isnamevar
  newparam(:command, namevar: true, required_features: :targetable) { defaultto :default }
  def self.title_patterns() [[/(.*)/m, [[:name]]]] end

  newparam(:source) { validate { |source| provider.validate_source(source) if provider.respond_to?(:validate_source) } }
  %i[instance status adminfile responsefile category platform root vendor description].each { |name| newparam(name) }
  newparam(:allowcdrom) { newvalues :true, :false }
  newparam(:enable_only, parent: Puppet::Parameter::Boolean)
  newparam(:install_only, parent: Puppet::Parameter::Boolean, required_features: :install_only)
  %i[install_options uninstall_options].each do |name|
    newparam(name, parent: Puppet::Parameter::PackageOptions, required_features: name)
  end

  newparam(:configfiles) do
    newvalues :keep, :replace
    defaultto :keep
  end

  newparam(:reinstall_on_refresh) do
    newvalues :true, :false
    defaultto :false
  end

  newparam(:allow_virtual, boolean: true, parent: Puppet::Parameter::Boolean, required_features: :virtual_packages) do
    defaultto { !provider.class.respond_to?(:defaultto_allow_virtual) || provider.class.defaultto_allow_virtual }
  end

  # The provider may take over each step, with a method such as `package_settings_munge`.
  newproperty(:package_settings, required_features: :package_settings) do
    def insync?(current) provider.package_settings_insync?(should, current) end

    { unsafe_validate: :validate, unsafe_munge: :munge, is_to_s: :is_to_s, should_to_s: :should_to_s, change_to_s: :change_to_s }.each do |method, step|
      define_method(method) do |*values|
        next super(*values) unless provider.respond_to?("package_settings_#{step}")

        values.unshift(should) if %i[is_to_s should_to_s].include?(step)
        provider.public_send("package_settings_#{step}", *values)
      end
    end
  end

  newproperty(:flavor, required_features: :supports_flavors)

  newproperty(:mark, required_features: :holdable) do
    newvalue(:hold) { provider.hold }
    newvalue(:none) { provider.unhold }
    def retrieve() provider.properties[:mark] end
  end

  validate { fail 'A package that is to be removed cannot have a mark' if self[:mark] && unwanted? }

  def present?(current) !%i[absent purged].include?(current[:ensure]) end
  def refresh() provider.reinstall if self[:reinstall_on_refresh] == :true && provider.reinstallable? && !unwanted? end
  def unwanted?() %i[absent purged].include?(self[:ensure]) end
end
