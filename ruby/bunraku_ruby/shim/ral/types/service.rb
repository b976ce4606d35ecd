# `service`, for modules' providers of it.
Puppet::Type.newtype(:service) do
  {
    refreshable: %i[restart], enableable: %i[enable disable enabled?], maskable: %i[mask],
    delayed_startable: %i[delayed_start], manual_startable: %i[manual_start]
  }.each { |name, methods| feature name, '', methods: methods }
  %i[controllable flaggable configurable_timeout manages_logon_credentials].each { |name| feature name }

  newproperty(:ensure) do
    newvalue(:stopped) { provider.stop }
    newvalue(:running, invalidate_refreshes: true) { provider.start }
    aliasvalue :true, :running
    aliasvalue :false, :stopped

    def retrieve() provider.status end

    # No other property is set beside `ensure`, so `enable` must follow here.
    def sync
      super
      enable = resource.property(:enable)
      enable.sync if enable && !enable.safe_insync?(enable.retrieve)
    end
  end

  newproperty(:enable, required_features: :enableable) do
    newvalue(:true) { provider.enable }
    newvalue(:false) { provider.disable }
    newvalue(:mask, required_features: :maskable) { provider.mask }
    newvalue(:manual, required_features: :manual_startable) { provider.manual_start }
    newvalue(:delayed, required_features: :delayed_startable) { provider.delayed_start }

    def retrieve() provider.enabled? end
    def insync?(current) provider.respond_to?(:enabled_insync?) ? provider.enabled_insync?(current) : super end
  end

  newproperty(:flags, required_features: :flaggable)
  newproperty(:logonaccount, required_features: :manages_logon_credentials)
  newparam(:logonpassword, required_features: :manages_logon_credentials) { sensitive true }

  %i[name binary start stop restart status manifest].each { |name| newparam(name) }
  newparam(:pattern) { defaultto { resource[:binary] || resource[:name] } }
  newparam(:control) { defaultto { "#{resource.name.tr('.', '_').upcase}_START" if provider&.controllable? } }
  newparam(:hasrestart) { newvalues :true, :false }

  newparam(:hasstatus) do
    newvalues :true, :false
    defaultto :true
  end

  newparam(:path) do
    munge { |given| [given].flatten.flat_map { |each| each.split(':') } }
    defaultto { provider.class.defpath if provider.class.respond_to?(:defpath) }
  end

  newparam(:timeout, required_features: :configurable_timeout) do
    munge { |given| given.to_i.positive? ? given.to_i : fail('A timeout must be a positive whole number') }
    defaultto { provider.respond_to?(:default_timeout) ? provider.default_timeout : 10 }
  end

  def self.needs_ensure_retrieved() false end
  def refresh() provider.status == :running ? provider.restart : debug('It is not running, so it is not restarted') end
end
