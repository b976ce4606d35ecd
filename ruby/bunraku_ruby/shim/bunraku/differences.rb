module Bunraku
  # Compares a resource's properties with what the host has.
  module Differences
    class << self
      def of(resource, current)
        existence = resource.property(:ensure)
        first = existence && difference(existence, current[:ensure])
        return [first] if first
        return [] unless resource.present?(current)

        (resource.properties - [existence]).filter_map { |property| difference(property, current[property.name]) }
      end

      def observed(resource, current)
        resource.properties.reject { |property| current[property.name].nil? }.to_h do |property|
          value = current[property.name]
          hidden = value != :absent && (property.sensitive || secret?(value) || hides?(property, value))
          value = plain(secret?(value) ? value.unwrap : value)
          [property.name.to_s, hidden ? Puppet::Pops::Types::PSensitiveType::Sensitive.new(value) : value]
        end
      end

      # A value for reports. A type that words its values may be hiding them, and a secret gives only its digest.
      def reported(property, value, wording)
        return Puppet::Util::Checksums.sha256(secret_text(value)) if property.sensitive || secret?(value)

        own?(property, wording) && property.name != :ensure ? worded(property, value, wording) : plain(value)
      end

      private

      def difference(property, current)
        describe(property, current) if property.should && !property.safe_insync?(current)
      rescue StandardError => e
        describe(property, current).merge('error' => Values.printable(e.message))
      end

      def describe(property, current)
        wanted = property.should
        hidden = property.sensitive || secret?(current) || secret?(wanted)
        {
          'property' => property.name.to_s,
          'sensitive' => hidden ? true : false,
          'values' => [reported(property, current, :is_to_s), reported(property, wanted, :should_to_s)],
          'digest' => !hidden && own?(property, :is_to_s) ? Puppet::Util::Checksums.sha256(plain(current).inspect) : '',
          'texts' => hidden ? ['', ''] : [worded(property, current, :is_to_s), worded(property, wanted, :should_to_s)],
          'own wording' => own?(property, :change_to_s),
          'satisfies refresh' => property.class.value_collection.match?(wanted)&.invalidate_refreshes ? true : false
        }
      end

      def own?(property, method) !property.method(method).source_location&.first&.start_with?(SHIM) end
      def hides?(property, value) own?(property, :is_to_s) && worded(property, value, :is_to_s).match?(/redacted/i) end
      def secret?(value) value.is_a?(Puppet::Pops::Types::PSensitiveType::Sensitive) end
      def secret_text(value) (secret?(value) ? value.unwrap : value).inspect end

      def worded(property, value, method)
        Values.printable(property.public_send(method, value))
      rescue StandardError
        '[a value that its type cannot show]' # Puppet calls these only for some changes, so they may not take every value.
      end

      def plain(value)
        case value
        when Array then value.map { |item| plain(item) }
        when Hash then value.to_h { |key, item| [Values.printable(key), plain(item)] }
        when nil, true, false, Integer then value
        else Values.printable(value)
        end
      end
    end
  end
end
