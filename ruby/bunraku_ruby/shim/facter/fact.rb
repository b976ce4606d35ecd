module Facter
  module Util
    # A fact, with the ways to find its value.
    class Fact
      attr_reader :name

      def initialize(name)
        @name = name
        @resolutions = []
      end

      def add(options = {}, &block)
        resolution = @resolutions.find { |each| options[:name] && each.name == options[:name] }
        @resolutions << (resolution = Resolution.new(options)) unless resolution
        resolution.instance_eval(&block) if block
        flush
        self
      end

      def define_resolution(name, options = {}, &block) add(options.merge(name: name), &block) end
      def flush() @resolved = false end

      def value
        return Facter.fixed[name] if Facter.fixed.key?(name)
        return @value if @resolved

        # A fact that asks for itself gets the built-in value.
        @resolved = true
        @value = Facter.core[name]
        heaviest_first.each do |resolution|
          break if resolution.weight <= 0 && !@value.nil?
          break if resolve(resolution)
        end
        @value
      end

      private

      def heaviest_first
        @resolutions.sort_by.with_index { |resolution, index| [-resolution.weight, index] }
      end

      def resolve(resolution)
        resolver = Facter.resolver or raise Bunraku::Unsupported, 'Facter.add, outside a fact,'
        found = resolver.guard("The fact #{name}") { resolution.value if resolution.suitable? }
        return false if found.nil?

        @value = found
        resolver.found(name, found)
        true
      end
    end
  end
end
