module Puppet
  module Pops
    module Time
      NSECS_PER_SEC = 10**9

      # A number of nanoseconds. Python parses and formats it.
      class TimeData < Numeric
        extend Bunraku::Incomplete

        attr_reader :nsecs

        def initialize(nsecs)
          super()
          @nsecs = nsecs
        end

        def to_r() Rational(nsecs, NSECS_PER_SEC) end
        def to_f() to_r.to_f end
        def to_i() nsecs / NSECS_PER_SEC end
        alias to_int to_i
        def to_s() Bunraku::Channel.ask('type', 'text', self) end
        def to_json(*options) to_s.to_json(*options) end
        def hash() nsecs.hash end
        def eql?(other) other.class == self.class && other.nsecs == nsecs end

        def <=>(other)
          case other
          when self.class then nsecs <=> other.nsecs
          when Integer, Float then to_r <=> other
          end
        end

        private

        def nanoseconds_in(amount)
          return amount.nsecs if amount.is_a?(Timespan)
          raise ArgumentError, "A #{amount.class} is not a length of time" unless amount.is_a?(Integer) || amount.is_a?(Float)

          (amount * NSECS_PER_SEC).to_i
        end
      end

      class Timespan < TimeData
        UNITS = { days: 86_400 * 10**9, hours: 3600 * 10**9, minutes: 60 * 10**9, seconds: 10**9,
                  milliseconds: 10**6, microseconds: 10**3, nanoseconds: 1 }.freeze

        def self.parse(*arguments) Types::TypeFactory.timespan.create(*arguments) end
        def self.from_hash(fields) Types::TypeFactory.timespan.create(fields) end

        UNITS.each { |unit, size| define_method("total_#{unit}") { nsecs / size } }
        alias days total_days
        def hours() total_hours % 24 end
        def minutes() total_minutes % 60 end
        def seconds() total_seconds % 60 end
        def milliseconds() total_milliseconds % 1000 end
        def nanoseconds() nsecs % NSECS_PER_SEC end
        def negative?() nsecs.negative? end
        def +(other) other.is_a?(Timestamp) ? other + self : Timespan.new(nsecs + nanoseconds_in(other)) end
        def -(other) Timespan.new(nsecs - nanoseconds_in(other)) end
        def -@() Timespan.new(-nsecs) end
        def *(other) Timespan.new((nsecs * other).to_i) end
        def /(other) other.is_a?(Timespan) ? nsecs.fdiv(other.nsecs) : Timespan.new(nsecs.div(other)) end
        def format(template) Puppet::Parser::Scope.top.call_function('strftime', [self, template]) end
        def bunraku_parts() ['timespan', nsecs] end

        Bunraku::Values.decoder('timespan') { |nsecs| new(nsecs) }
      end

      class Timestamp < TimeData
        def self.now() from_time(::Time.now) end
        def self.from_time(time) new(time.to_i * NSECS_PER_SEC + time.nsec) end
        def self.parse(*arguments) Types::TypeFactory.timestamp.create(*arguments.compact) end

        def to_time() ::Time.at(to_r).utc end
        def +(other) Timestamp.new(nsecs + nanoseconds_in(other)) end
        def -(other) other.is_a?(Timestamp) ? Timespan.new(nsecs - other.nsecs) : Timestamp.new(nsecs - nanoseconds_in(other)) end
        def format(template, zone = nil) Puppet::Parser::Scope.top.call_function('strftime', [self, template, *zone]) end
        def bunraku_parts() ['timestamp', nsecs] end

        Bunraku::Values.decoder('timestamp') { |nsecs| new(nsecs) }
      end
    end
  end
end
