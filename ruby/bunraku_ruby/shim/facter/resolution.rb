module Facter
  module Util
    # One way to find a fact's value.
    class Resolution
      # A value of a class that a fact cannot have.
      class Invalid < StandardError; end

      class << self
        %i[exec which with_env search_paths absolute_path? expand_command].each do |name|
          define_method(name) { |*arguments, &block| Core::Execution.public_send(name, *arguments, &block) }
        end
      end

      attr_accessor :name, :timeout
      attr_writer :weight, :value

      def initialize(options)
        @name, @weight, @timeout, @value = options.values_at(:name, :weight, :timeout, :value)
        @confines = []
        @chunks = {}
      end

      def weight() @weight || @confines.size end
      def has_weight(weight) @weight = weight end
      def chunk(name, options = {}, &block) @chunks[name] = [Array(options[:require]), block] end
      def aggregate(&block) @aggregate = block end
      def on_flush() nil end

      # A confine that raises an error is one that does not hold.
      def suitable?
        @confines.all?(&:call)
      rescue StandardError => e
        Facter.debug("A confine raised #{e.class}: #{e.message}")
        false
      end

      def setcode(command = nil, &block)
        @code = block || -> { Core::Execution.exec(command)&.then { |text| text unless text.empty? } }
      end

      def confine(wanted = nil, &block)
        return @confines << block if wanted.nil?
        return @confines << -> { Facter.value(wanted)&.then { |value| block.call(fold(value)) } } if block

        wanted.each do |fact, values|
          @confines << lambda {
            value = fold(Facter.value(fact))
            !value.nil? && [values].flatten.any? { |each| fold(each) === value }
          }
        end
      end

      def value
        require 'timeout'
        normalized(Timeout.timeout(@timeout) { @chunks.empty? ? simple : aggregated })
      rescue Timeout::Error, Invalid => e
        Facter.warn("#{e.message} (#{@code&.source_location&.join(':')})")
        nil
      end

      private

      def simple() @value.nil? ? @code&.call : @value end

      def normalized(value)
        case value
        when nil, true, false, Integer, Float, String, Symbol then value
        when Array then value.map { |item| normalized(item) }
        when Hash then value.to_h { |key, item| [normalized(key), normalized(item)] }
        else
          require 'time'
          raise Invalid, "a fact cannot have a value of the class #{value.class}" unless value.respond_to?(:iso8601)

          value.iso8601
        end
      end

      def aggregated
        parts = Hash.new do |done, name|
          needs, code = @chunks.fetch(name)
          done[name] = code.call(*done.values_at(*needs))
        end
        parts.values_at(*@chunks.keys)
        @aggregate ? @aggregate.call(parts) : parts.values.compact.reduce { |left, right| merge(left, right) }
      end

      def fold(value) value.is_a?(String) || value.is_a?(Symbol) ? value.to_s.downcase : value end

      def merge(left, right)
        return left + right if left.is_a?(Array) && right.is_a?(Array)
        raise ArgumentError, 'two chunks give a value for the same key' unless left.is_a?(Hash) && right.is_a?(Hash)

        left.merge(right) { |_, ours, theirs| merge(ours, theirs) }
      end
    end
  end
end
