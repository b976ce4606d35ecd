module Puppet
  module ResourceApi
    # The table that a type was registered with. A provider reaches it as `context.type`.
    class TypeDefinition
      BEHAVIOURS = [nil, :namevar, :parameter, :read_only, :init_only].freeze
      # For a type that compares by `insync?` alone, and has no property to ask it about.
      TRIGGER = { rsapi_custom_insync_trigger: { type: 'String', default: 'unset' } }.freeze

      attr_reader :definition

      def initialize(definition)
        @definition = definition
        raise DevError, 'A type needs a name and attributes' unless definition[:name] && definition[:attributes].is_a?(Hash)

        attributes.each do |attribute, options|
          options[:behaviour] = options.delete(:behavior) if options.key?(:behavior)
          raise DevError, "#{name}.#{attribute} has no type" unless options[:type]
          raise DevError, "#{name}.#{attribute} has an unknown behaviour" unless BEHAVIOURS.include?(options[:behaviour])
        end
      end

      def name() definition[:name] end
      def attributes() definition[:attributes] end
      def title_patterns() definition[:title_patterns] || [] end
      def feature?(feature) definition[:features]&.include?(feature) || false end
      def ensurable?() attributes.key?(:ensure) end
      def namevars() bunraku_with(:namevar) end
      def insyncable_attributes() bunraku_with(nil) end

      # Whether what `get` returned fits the table. No value is quoted, as it may be a secret.
      def check_schema(state, _prefix = nil)
        unnamed = namevars.find { |namevar| state[namevar].nil? }
        raise ResourceError, "`#{name}.get` gave no value for the namevar #{unnamed}" if unnamed

        faults = (state.keys - [:title]).filter_map do |key|
          attributes.key?(key) ? bunraku_mismatch(key, state[key]) : "#{name} has no attribute #{key}"
        end
        ResourceApi.complain("`#{name}.get` gave what its type does not allow: #{faults.join('; ')}") if faults.any?
      end

      def bunraku_with(behaviour) attributes.select { |_, options| options[:behaviour] == behaviour }.keys end
      def bunraku_all_attributes() feature?('custom_insync') && insyncable_attributes.empty? ? attributes.merge(TRIGGER) : attributes end
      def bunraku_required?(attribute) !attributes[attribute][:type].match?(/\A\s*Optional\b/) end

      def bunraku_mismatch(attribute, value)
        fault = Bunraku::Channel.ask('mismatch', bunraku_all_attributes[attribute][:type], value)
        fault && "#{name}.#{attribute} #{fault}"
      end
    end
  end
end
