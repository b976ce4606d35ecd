require_relative 'execution'
require_relative 'file_helper'
require_relative 'resolution'
require_relative 'fact'

# The part of Facter's API that modules use.
module Facter
  # A part of a structured fact, such as os.family.
  Part = Struct.new(:name, :value)

  @defined = {}
  @external = {}
  @fixed = {}

  class << self
    attr_reader :defined
    attr_writer :core
    attr_accessor :external, :fixed, :resolver

    # The facts that are known before any Ruby fact is resolved.
    def core() @core ||= Bunraku::Channel.ask('facts') end

    def add(name, options = {}, &block) named(name).add(options, &block) end
    def define_fact(name, _options = {}, &block) named(name).tap { |fact| fact.instance_eval(&block) if block } end
    def list() defined.keys | core.keys | external.keys | fixed.keys end
    def to_hash() list.to_h { |name| [name, value(name)] }.compact end
    def each(&block) to_hash.each(&block) end
    def flush() defined.each_value(&:flush) end
    def version() core['facterversion'] end
    def loadfacts() nil end
    def debugging?() false end

    def fact(query)
      whole(query) || value(query)&.then { |found| Part.new(query.to_s, found) }
    end
    alias [] fact

    def value(query)
      return whole(query).value if whole(query)

      top, *path = query.to_s.split('.')
      path.reduce(whole(top)&.value) { |inner, key| member(inner, key) }
    end

    def debug(text) Puppet.debug("Facter: #{text}") end
    alias debugonce debug
    alias info debug
    def warn(text) Puppet.warning("Facter: #{text}") end
    alias warnonce warn
    def log_exception(error, message = nil) warn(message || error.message) end

    private

    def whole(name)
      name = name.to_s.downcase
      named(name) if [defined, core, external, fixed].any? { |facts| facts.key?(name) }
    end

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
