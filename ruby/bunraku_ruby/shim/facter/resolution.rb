module Facter
  module Util
    # One way to find a fact's value.
    class Resolution
      class << self
        %i[exec which with_env search_paths absolute_path?].each do |name|
          define_method(name) { |*arguments, &block| Core::Execution.public_send(name, *arguments, &block) }
        end
      end

      attr_accessor :name, :timeout
      attr_writer :weight

      def initialize(options)
        @name, @weight, @timeout = options.values_at(:name, :weight, :timeout)
        @code = -> { options[:value] }
        @confines = []
        @chunks = {}
      end

      def weight() @weight || @confines.size end
      def has_weight(weight) @weight = weight end
      def chunk(name, options = {}, &block) @chunks[name] = [Array(options[:require]), block] end
      def aggregate(&block) @aggregate = block end
      def on_flush() nil end
      def suitable?() @confines.all?(&:call) end

      def setcode(command = nil, &block)
        @code = block || -> { Core::Execution.exec(command)&.then { |text| text unless text.empty? } }
      end

      def confine(wanted = nil, &block)
        return @confines << block if wanted.nil?
        return @confines << -> { Facter.value(wanted)&.then { |value| block.call(fold(value)) } } if block

        wanted.each do |fact, values|
          @confines << lambda {
            value = fold(Facter.value(fact))
            [values].flatten.any? { |each| fold(each) === value }
          }
        end
      end

      def value
        require 'timeout'
        Timeout.timeout(@timeout) { @chunks.empty? ? @code.call : aggregated }
      end

      private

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
