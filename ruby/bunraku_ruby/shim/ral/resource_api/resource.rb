module Puppet
  module ResourceApi
    # A resource of such a type.
    module Resource
      # A hash is how a provider's `generate` and `instances` name a thing, so it need not be complete.
      def initialize(declared)
        @partial = declared.is_a?(Hash)
        declared = self.class.hash2resource(declared) if @partial
        given = declared.to_hash
        declared.sensitive_parameters.each { |name| given[name] &&= bunraku_wrapped(given[name]) }
        given = bunraku_canonical(given) if given.values.none?(Pops::Evaluator::DeferredValue)
        declared.parameters.replace(given.compact.reject { |name, _| name == :title })
        super(declared)
      end

      def name() title end
      def type_definition() self.class.type_definition end
      def my_provider() self.class.my_provider end
      def context() self.class.context end
      def cache_current_state(state) @rsapi_current_state = state end

      def rsapi_title
        names = type_definition.namevars.to_h { |namevar| [namevar, self[namevar]] }
        names.size > 1 ? names : names.values.first
      end

      def rsapi_canonicalized_target_state
        @rsapi_canonicalized_target_state ||= bunraku_canonical(@parameters.slice(*type_definition.attributes.keys).transform_values(&:rs_value))
      end

      def rsapi_current_state() @rsapi_current_state || refresh_current_state end

      def refresh_current_state
        wanted = type_definition.namevars.to_h { |namevar| [namevar, self[namevar]] }
        found = self.class.bunraku_get([rsapi_title]).find { |state| wanted.all? { |namevar, value| state[namevar] == value } }
        type_definition.check_schema(found) if found
        cache_current_state(found || bunraku_absence)
      end

      def validate
        missing = bunraku_missing & type_definition.bunraku_with(:parameter)
        raise ResourceError, "These parameters are required: #{missing.join(', ')}" if missing.any?
      end

      def retrieve
        current = rsapi_current_state.dup
        current[:ensure] = current[:ensure].to_sym if current[:ensure].is_a?(String)
        missing = bunraku_missing
        raise ResourceError, "These attributes are required: #{missing.join(', ')}" if missing.any? && self[:ensure] == :present

        Puppet::Resource.new(self.class, title, parameters: current)
      end

      def flush
        change = { is: rsapi_current_state, should: rsapi_canonicalized_target_state }
        return if change[:is] == change[:should]

        bunraku_check_init_only(*change.values)
        context.reset_failed
        options = type_definition.feature?('supports_noop') ? { noop: false } : {}
        my_provider.set(context, { rsapi_title => change }, **options)
        raise Puppet::Error, context.bunraku_failure if context.failed?

        cache_current_state(change[:should])
      end

      # A value that was deferred arrives late, and without its wrapping.
      def bunraku_resolved(name, value, sensitive)
        @rsapi_canonicalized_target_state = nil
        self[name] = sensitive ? bunraku_wrapped(value) : value
      end

      private

      def bunraku_wrapped(value)
        wrapper = Pops::Types::PSensitiveType::Sensitive
        [wrapper, Pops::Evaluator::DeferredValue].include?(value.class) ? value : wrapper.new(value)
      end

      def bunraku_canonical(state)
        type_definition.feature?('canonicalize') ? my_provider.canonicalize(context, [state]).first : state
      end

      def bunraku_absence
        state = rsapi_title.is_a?(Hash) ? rsapi_title : { title: rsapi_title }
        type_definition.ensurable? ? state.merge(ensure: :absent) : state
      end

      def bunraku_missing
        return [] if @partial

        settable = type_definition.attributes.keys - type_definition.bunraku_with(:read_only) - [:ensure]
        (settable - type_definition.namevars).select { |name| type_definition.bunraku_required?(name) && value(name).nil? }
      end

      def bunraku_check_init_only(current, wanted)
        return unless [current, wanted].all? { |state| state[:ensure] == 'present' }

        changed = type_definition.bunraku_with(:init_only).select { |name| wanted.key?(name) && wanted[name] != current[name] }
        ResourceApi.complain("#{changed.join(' and ')} can be set only when #{ref} is created") if changed.any?
      end

      # `$name` stands for an attribute's value.
      def bunraku_titles(titles)
        [titles].flatten.flat_map { |each| each.is_a?(String) && each.start_with?('$') ? self[each[1..]] : each }.compact
      end
    end

    # For the feature `custom_generate`.
    module Generating
      def generate() my_provider.generate(context, rsapi_title, rsapi_current_state, rsapi_canonicalized_target_state) end
    end
  end
end
