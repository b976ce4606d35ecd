module Puppet
  # How one resource is read and changed on this host. Its class is what `provide` makes.
  class Provider
    extend Bunraku::BaseClass
    extend Bunraku::Documented
    extend Bunraku::Confines
    [Util, Util::Errors, Util::Logging, Util::Warnings, Bunraku::ProviderFeatures].each { |helper| include helper }
    [Util, Util::Logging, Util::Warnings, Bunraku::ProviderFeatures].each { |helper| extend helper }
    include Comparable

    # The block of `has_command`.
    class CommandOptions
      attr_reader :optional, :variables

      def initialize() @variables = {} end
      def is_optional() @optional = true end
      def environment(variables) @variables.update(variables) end
    end

    class << self
      attr_accessor :name, :resource_type
      attr_writer :source

      def initvars() @commands = {} end
      def source() @source || name end
      def has_features(*names) (@declared_features ||= []).concat(names.map(&:to_sym)) end
      alias has_feature has_features
      def declared_feature?(name) @declared_features&.include?(name) end
      def execute(*arguments) Util::Execution.execute(*arguments) end
      def execpipe(*arguments, &block) Util::Execution.execpipe(*arguments, &block) end
      def commands(programs) programs.each { |name, program| has_command(name, program) } end
      def optional_commands(programs) programs.each { |name, program| has_command(name, program) { is_optional } } end
      def instances() raise DevError, "The provider #{name} cannot list what the host has: it lacks `instances`" end

      # Makes a method that runs the program, unless the class has one of that name.
      def has_command(name, program, &block)
        options = CommandOptions.new.tap { |each| each.instance_eval(&block) if block }
        confine(exists: program, for_binary: true) unless options.optional
        (@commands ||= {})[name.to_sym] = program
        define_method(name) { |*arguments| self.class.send(name, *arguments) } unless method_defined?(name)
        return if singleton_class.method_defined?(name)

        define_singleton_method(name) do |*arguments|
          path = Util.which(program) or raise MissingCommand, "Command #{name} is missing"
          Util::Execution.execute([path, *arguments], failonfail: true, combine: true, custom_environment: options.variables)
        end
      end

      # The path of a program that this class or an ancestor has named. Nil if the host lacks it.
      def command(name)
        named = ancestors.filter_map { |each| each.instance_variable_get(:@commands)&.[](name.to_sym) }
        Util.which(named.first || raise(DevError, "The provider #{self.name} has no command #{name}"))
      end

      def mk_resource_methods
        (resource_type.validproperties + resource_type.parameters - [:name]).each do |attribute|
          define_method(attribute) { @property_hash[attribute].nil? ? :absent : @property_hash[attribute] }
          define_method("#{attribute}=") { |value| @property_hash[attribute] = value }
        end
      end

      def supports_parameter?(attribute)
        attribute = resource_type.attrclass(attribute.to_sym) unless attribute.is_a?(Class)
        satisfies?(attribute.required_features || [])
      end
    end

    attr_accessor :resource

    # Takes its resource, or what is known of a thing on the host.
    def initialize(subject = nil)
      @property_hash = subject.is_a?(Hash) ? subject : {}
      @resource = subject unless subject.is_a?(Hash)
    end

    def name() @property_hash[:name] || resource&.name || raise(DevError, "A provider #{self.class.name} has no name") end
    def get(attribute) @property_hash[attribute.to_sym] || :absent end
    def set(values) values.each { |attribute, value| @property_hash[attribute.to_sym] = value } end
    def clear() @resource = nil end
    def command(name) self.class.command(name) end
    def execute(*arguments) Util::Execution.execute(*arguments) end
    def execpipe(*arguments, &block) Util::Execution.execpipe(*arguments, &block) end
    def <=>(other) self.class.name <=> other.class.name if other.is_a?(Provider) end
    def to_s() "#{@resource}(provider=#{self.class.name})" end
    def inspect() to_s end
    def bunraku_log_source() to_s end
  end
end
