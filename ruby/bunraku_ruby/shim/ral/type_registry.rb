module Bunraku
  # The `lib` folders of the modules, in the order of the module path.
  module Plugins
    class << self
      attr_accessor :folders

      def find(name) folders.map { |folder| "#{folder}/#{name}.rb" }.find { |path| File.file?(path) } end

      # Of two files with one name, the first module's counts.
      def all_in(inner)
        paths = folders.flat_map { |folder| Dir.glob('*.rb', base: "#{folder}/#{inner}").sort.map { |file| "#{folder}/#{inner}/#{file}" } }
        paths.uniq { |path| File.basename(path) }
      end
    end
  end
end

module Puppet
  # Finding and defining resource types.
  class Type
    extend Bunraku::BaseClass
    extend Bunraku::Documented
    extend Util
    extend Util::Logging
    extend Util::Warnings

    TYPES = {}
    # Puppet's own types that modules write providers for.
    WITH_PROVIDERS = %i[exec group package service user].freeze

    class << self
      attr_reader :name
      attr_accessor :self_refresh

      def to_s() name ? "Puppet::Type::#{name.capitalize}" : super end
      def eachtype(&block) TYPES.values.each(&block) end

      def type(name)
        return TYPES[name] if TYPES.key?(name) # Modules call this for each pair of resources.

        name = name.to_s.downcase.to_sym
        load_type(name) unless TYPES.key?(name) || name.match?(/\W/)
        TYPES[name]
      end

      def newtype(name, options = {}, &block)
        name = name.to_s.downcase.to_sym
        made = Bunraku::Subclasses.make(Type, name, Type, name.to_s.capitalize, options)
        made.class_eval(&block) if block
        TYPES[name] = made
        Type.define_singleton_method("new#{name}") { |*arguments| made.new(*arguments) } unless Type.respond_to?("new#{name}")
        made.ensurable if made.ensurable? && !made.validproperty?(:ensure)
        made.bunraku_load_providers
        made
      end

      # Puppet has loaded its own types before a module's code runs.
      def const_missing(constant)
        (self == Type && Bunraku::Channel.ask('core type?', constant.to_s.downcase) && type(constant)) || super
      end

      private

      def load_type(name)
        path = Bunraku::Plugins.find("puppet/type/#{name}") unless Bunraku::Channel.ask('core type?', name.to_s)
        if WITH_PROVIDERS.include?(name)
          require_relative "types/#{name}"
        elsif path
          require path
        elsif (stand_in = Bunraku::StandIns.type(name))
          TYPES[name] = const_set_quietly(stand_in)
        end
      end

      def const_set_quietly(stand_in)
        constant = stand_in.name.to_s.capitalize
        Type.const_defined?(constant, false) ? stand_in : Type.const_set(constant, stand_in)
      end
    end
  end

  def self.newtype(...) Type.newtype(...) end
end
