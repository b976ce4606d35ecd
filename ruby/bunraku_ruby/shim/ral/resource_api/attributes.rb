module Puppet
  module ResourceApi
    # What its parameters and properties share: a value is checked against a Puppet type, and never munged.
    module Attribute
      # The classic API takes `false` for no value, so it travels as a symbol.
      SYMBOLS = { true => :true, false => :false }.freeze

      def self.define(type, name, options)
        compared = [nil, :init_only].include?(options[:behaviour])
        made = compared ? type.newproperty(name, parent: Property) : type.newparam(name, parent: Parameter)
        made.isnamevar if options[:behaviour] == :namevar
        made.sensitive(true) if options[:sensitive]
        return unless options.key?(:default) && options[:behaviour] != :read_only

        made.defaultto { SYMBOLS.fetch(options[:default]) { |default| Marshal.load(Marshal.dump(default)) } }
      end

      # The value as the provider gets it.
      attr_reader :rs_value

      private

      def take(given)
        return @rs_value = given if deferred?(given)

        definition = resource.type_definition
        raise ResourceError, "#{name} is read-only" if definition.bunraku_with(:read_only).include?(name)

        given = SYMBOLS.key(given) if SYMBOLS.value?(given)
        fault = definition.bunraku_mismatch(name, given)
        fault ? raise(ResourceError, fault) : @rs_value = given
      end
    end

    class Parameter < Puppet::Parameter
      include Attribute

      def value() rs_value end
      def value=(given) take(given) end
    end

    # Setting one does nothing. The provider's `set` makes all of a resource's changes at once.
    class Property < Puppet::Property
      include Attribute

      def should() name == :ensure && rs_value.is_a?(String) ? rs_value.to_sym : SYMBOLS.fetch(rs_value, rs_value) end
      def sync() nil end
      def change_to_s(current, wanted) @own_message || super end

      def should=(given)
        @should = [take(name == :ensure && given.is_a?(Symbol) ? given.to_s : given)]
      end

      def insync?(current)
        verdict = providers_verdict if resource.type_definition.feature?('custom_insync')
        return verdict unless verdict.nil?

        name == :ensure ? rs_value.to_s == current.to_s : super
      end

      private

      # Nil leaves it to the usual comparison.
      def providers_verdict
        states = [resource.rsapi_current_state, resource.rsapi_canonicalized_target_state]
        verdict, message = resource.my_provider.insync?(resource.context, resource.rsapi_title, name, *states)
        raise DevError, "insync? gave a #{verdict.class} for #{name}, and not true, false or nil" unless [true, false, nil].include?(verdict)

        @own_message = message unless verdict.nil? || message.to_s.empty?
        verdict
      end
    end
  end
end
