module Puppet
  # `Puppet.settings`. Python has the values. What Ruby code sets lasts as long as its process.
  class Settings
    include Bunraku::Incomplete::Instances

    SYMBOLS = /\A(?:strict|storeconfigs_backend|\w+_terminus)\z/.freeze

    def initialize() @values = {} end

    # A folder is asked for each time, as that is how a server knows when to lock its vardir.
    def value(name, *)
      @values.fetch(name.to_s) { |key| key.end_with?('dir') ? fetch(key) : @values[key] = fetch(key) }
    end
    alias [] value

    def []=(name, value)
      @values[name.to_s] = value
    end

    def include?(name) @values.key?(name.to_s) || !Bunraku::Channel.ask('setting', name.to_s).empty? end
    alias valid? include?

    # There is one set of values here, whatever the environment and the section of puppet.conf.
    def values(*) self end
    alias interpolate value

    # Puppet would make the folders of these sections.
    def use(*) nil end

    private

    def fetch(name)
      value = Bunraku::Channel.ask('setting', name).first
      value.is_a?(String) && name.match?(SYMBOLS) ? value.to_sym : value
    end
  end

  # `Puppet.run_mode`.
  RunMode = Struct.new(:name) do
    def server?() name == :server end
    alias_method :master?, :server?
    def agent?() name == :agent end
    def user?() name == :user end
  end

  class << self
    def settings() @settings ||= Settings.new end
    def [](name) settings[name] end
    def run_mode() RunMode.new(Bunraku::Channel.ask('run mode').to_sym) end

    def []=(name, value)
      settings[name] = value
    end
  end
end
