module Bunraku
  # What modules' code sees of the resources and providers that the agent applies itself.
  module StandIns
    STATES = %w[present absent purged latest running stopped file directory link mounted unmounted].freeze
    SAME_STATES = { 'installed' => 'present' }.freeze

    # Holds a value as it was given. The agent checks it.
    class Attribute < Puppet::Property
      def should() @value end
      def should=(given) @value = name == :ensure ? StandIns.state(given) : given end

      %i[retrieve insync? safe_insync? sync].each do |step|
        define_method(step) { |*| raise Unsupported, "Calling #{step} on an attribute of a #{resource.type}" }
      end

      def sensitive=(hidden)
        super
        resource.bunraku_changed(name) if hidden
      end
    end

    # The methods of such a resource. Once it is in the catalog, the agent hears of each change to it.
    module Resource
      attr_writer :bunraku_number, :bunraku_offered

      def is_a?(kind) super || StandIns.same_type?(self.class, kind) end
      alias kind_of? is_a?
      def instance_of?(kind) StandIns.same_type?(self.class, kind) end
      def retrieve() StandIns.current(type, title, bunraku_given) end

      def []=(name, given)
        super
        bunraku_changed(send(:attribute_named, name))
      end

      def bunraku_changed(name)
        @bunraku_number ||= Channel.ask('catalog', 'find', type.to_s, title.to_s) if @bunraku_offered
        Channel.ask('set', @bunraku_number, name.to_s, bunraku_given[name], parameter(name).sensitive) if @bunraku_number
      end
    end

    # One of the agent's own providers of a package, a service, a user or a group.
    class Provider < Puppet::Provider
      include Incomplete::Instances

      def self.declared_feature?(_name) @stands_in || super end
      def self.stand_in() @stands_in = true end
      def self.instances() [] end
      def properties() StandIns.current(resource.type, resource.title, resource.bunraku_given).parameters end
      def exists?() !%i[absent purged].include?(properties[:ensure]) end
      def status() properties[:ensure] end
      def enabled?() properties[:enable]&.to_sym end
      def query() properties if exists? end
    end

    @types = {}

    class << self
      def state(given)
        word = SAME_STATES.fetch(given.to_s, given.to_s)
        STATES.include?(word) ? word.to_sym : given
      end

      def same_type?(one, other) other.is_a?(Class) && other < Puppet::Type && other.name == one.name ? true : false end

      # Nil for a name that is no type of the agent's.
      def type(name)
        @types.fetch(name) do
          attributes, namevars = name == :component ? [[], ['name']] : Channel.ask('schema', name.to_s)
          @types[name] = attributes && define(name, attributes.map(&:to_sym), namevars.map(&:to_sym))
        end
      end

      # Gives a core type a provider for each of the agent's that Ruby has none of, with the agent's default.
      def add_providers(type)
        names, default, rank = Channel.ask('providers', type.name.to_s)
        names.each { |name| type.provide(name, parent: Provider, &:stand_in) unless type.provider_hash.key?(name.to_sym) }
        chosen = type.provider_hash[default&.to_sym] or return
        chosen.define_singleton_method(:default?) { self == chosen || super() }
        chosen.define_singleton_method(:specificity) { self == chosen ? rank : super() }
      end

      # What the host has, as the agent reads it.
      def current(type, title, given = {})
        values = Channel.ask('current', type.to_s, title.to_s, given.transform_keys(&:to_s))
        values['ensure'] &&= state(values['ensure'])
        Puppet::Resource.new(type, title, parameters: values)
      end

      private

      def define(name, attributes, namevars)
        made = Class.new(Puppet::Type) { include Resource }
        made.instance_variable_set(:@name, name)
        made.initvars
        namevars.each { |namevar| made.newparam(namevar, namevar: true) }
        (attributes - namevars - [:name]).each { |attribute| made.newproperty(attribute, parent: Attribute) }
        made.define_singleton_method(:title_patterns) { [[/(.*)/m, [[namevars.include?(:name) ? :name : namevars.first]]]] }
        made.define_singleton_method(:instances) do
          Channel.ask('instances', name.to_s).map { |title, given| new(given.merge(title: title)) }
        end
        made
      end
    end
  end
end

def (Puppet::Type).===(other) other.is_a?(self) end
