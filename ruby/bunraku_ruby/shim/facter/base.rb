require_relative 'execution'
require_relative 'resolution'
require_relative 'fact'

# The part of Facter's API that modules use.
module Facter
  @defined = {}
  @fixed = {}

  class << self
    attr_reader :defined
    attr_writer :core
    attr_accessor :fixed, :resolver

    # The facts that are known before any Ruby fact is resolved.
    def core() @core ||= Bunraku::Channel.ask('facts') end

    def add(name, options = {}, &block) named(name).add(options, &block) end
    def define_fact(name, _options = {}, &block) named(name).tap { |fact| fact.instance_eval(&block) if block } end
    def list() defined.keys | core.keys | fixed.keys end
    def to_hash() list.to_h { |name| [name, value(name)] }.compact end
    def version() core['facterversion'] end
    def loadfacts() nil end
    def debugging?() false end

    def fact(name)
      name = name.to_s.downcase
      named(name) if defined.key?(name) || core.key?(name) || fixed.key?(name)
    end
    alias [] fact

    def value(query)
      return fact(query).value if fact(query)

      top, *path = query.to_s.split('.')
      path.reduce(fact(top)&.value) { |inner, key| member(inner, key) }
    end

    def debug(text) Puppet.debug("Facter: #{text}") end
    alias debugonce debug
    alias info debug
    def warn(text) Puppet.warning("Facter: #{text}") end
    alias warnonce warn
    def log_exception(error, message = nil) warn(message || error.message) end

    private

    def named(name)
      name = name.to_s.downcase
      defined[name] ||= Util::Fact.new(name)
    end

    def member(structure, key)
      case structure
      when Array then structure[key.to_i]
      when Hash then structure.fetch(key) { structure[key.to_sym] }
      end
    end
  end
end
