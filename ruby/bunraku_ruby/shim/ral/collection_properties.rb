module Puppet
  class Property
    # A set of words. Unless the resource's `membership` is inclusive, the host may have more than are wanted.
    class List < Property
      def membership() :membership end
      def delimiter() ',' end
      def inclusive?() resource[membership] == :inclusive end
      def dearrayify(words) words.sort.join(delimiter) end
      def add_should_with_current(wanted, current) current.is_a?(Array) ? wanted | current : wanted.uniq end
      def prepare_is_for_comparison(current) dearrayify(current == :absent ? [] : current) end
      def insync?(current) !current || prepare_is_for_comparison(current) == should end
      def is_to_s(current) current == :absent ? super : current.join(delimiter) end
      def should() @should && dearrayify(inclusive? ? @should : add_should_with_current(@should, retrieve)) end

      def retrieve
        found = provider&.send(name) || :absent
        found.is_a?(String) ? found.split(delimiter) : found
      end
    end

    # A list whose order counts.
    class OrderedList < List
      def dearrayify(words) words.join(delimiter) end
      def add_should_with_current(wanted, current) current.is_a?(Array) ? wanted + (current - wanted) : wanted end
    end

    # A table, given as a hash or as `key=value` strings. With inclusive membership, other keys are wanted as nil.
    class KeyValue < Property
      class << self
        attr_accessor :log_only_changed_or_new_keys
      end

      def membership() :key_value_membership end
      def separator() '=' end
      def delimiter() ';' end
      def inclusive?() resource[membership] == :inclusive end
      def retrieve() provider&.send(name) || :absent end
      def insync?(current) !current || current == should end
      def is_to_s(current) current.is_a?(Hash) ? hash_to_key_value_s(current) : super end
      def should_to_s(wanted) hash_to_key_value_s(wanted) end

      def unsafe_validate(given)
        return if given.is_a?(Hash) || (given.is_a?(String) && given.include?(separator.to_s))

        raise ArgumentError, "#{name} takes a hash, or strings in which '#{separator}' parts a key from its value"
      end

      def unsafe_munge(given)
        given.is_a?(Hash) ? given.to_h { |key, value| [key.to_s.strip.to_sym, value.to_s] } : given
      end

      def hashify_should
        return @should.first if @should.first.is_a?(Hash)

        @should.map { |pair| pair.split(separator) }.to_h { |key, value| [key.strip.to_sym, value] }
      end

      def process_current_hash(current)
        return {} if current == :absent

        inclusive? ? current.transform_values { nil } : current
      end

      def should
        return unless @should

        kept = process_current_hash(retrieve)
        kept.merge(hashify_should).tap { |wanted| @changing ||= (wanted.to_a - kept.to_a).map(&:first) }
      end

      def hash_to_key_value_s(table)
        table = table.slice(*@changing) if self.class.log_only_changed_or_new_keys
        table.map { |pair| pair.join(separator) }.join(delimiter)
      end
    end
  end
end
