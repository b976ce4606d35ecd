module Facter
  module Util
    # A fact, with the ways to find its value.
    class Fact
      EXTERNAL_WEIGHT = 10_000
      FAILED = Object.new.freeze

      def initialize(name)
        @name = name
        @resolutions = []
      end

      def name() @name.to_sym end
      def resolution(name) name && @resolutions.find { |each| each.name == name } end
      def flush() @resolved = false end

      def add(options = {}, &block)
        define_resolution(options[:name], options, &block)
        self
      end

      def define_resolution(name, options = {}, &block)
        found = resolution(name)
        @resolutions << (found = Resolution.new(options.merge(name: name))) unless found
        found.instance_eval(&block) if block
        flush
        found
      end

      def value
        return Facter.fixed[@name] if Facter.fixed.key?(@name)
        return @value if @resolved

        # A fact that asks for itself gets the value that it has without Ruby.
        @resolved = true
        @value = Facter.external.fetch(@name) { Facter.core[@name] }
        contenders.each { |resolution| break if resolve(resolution) }
        @value
      end

      private

      # The resolutions that would win over the present value, the heaviest first.
      def contenders
        to_beat = Facter.external.key?(@name) ? EXTERNAL_WEIGHT : 0
        heavy = @resolutions.select { |resolution| @value.nil? || resolution.weight > to_beat }
        heavy.sort_by.with_index { |resolution, index| [-resolution.weight, index] }
      end

      # Whether the search is over. As in Facter, an error ends it, and lighter resolutions are not tried.
      def resolve(resolution)
        resolver = Facter.resolver or raise Bunraku::Unsupported, 'Facter.add, outside a fact,'
        found = resolver.guard("The fact #{@name}", failed: FAILED) { resolution.value if resolution.suitable? }
        return false if found.nil?
        return true if FAILED.equal?(found)

        @value = found
        resolver.found(@name, found)
        true
      end
    end
  end
end
