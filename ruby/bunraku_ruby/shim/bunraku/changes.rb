module Bunraku
  # Finds what Ruby code has changed in place among the values that Python gave it, and reports that.
  module Changes
    Watched = Struct.new(:value, :state, :on_change)

    @calls = [] # for each call that is being served, what it watches

    class << self
      # Around one call from Python. Changes count even if the code then fails, as its caller may rescue that.
      def reporting
        @calls << {}.compare_by_identity
        yield
      ensure
        report
        @calls.pop
      end

      # An array or hash is updated in Python as it is. A string cannot be, so the block must say where it belongs.
      def watch(value, &on_change)
        case value
        when String then @calls.last[value] ||= Watched.new(value, value.dup, on_change) if on_change
        when Array, Hash, Puppet::Pops::Types::PSensitiveType::Sensitive
          @calls.last[value] ||= Watched.new(value, state_of(value))
        end
        value
      end

      def report
        @calls.last.each_value do |watched|
          state = watched.on_change ? watched.value.dup : state_of(watched.value)
          next if state && state == watched.state

          watched.state = state
          watched.on_change ? watched.on_change.call : Channel.tell('changed', watched.value)
        end
      end

      private

      # Far quicker than a walk in Ruby. What cannot be dumped counts as changed.
      def state_of(value)
        Marshal.dump(value)
      rescue TypeError
        nil
      end
    end
  end
end
