module Bunraku
  # Runs a resource type's file to learn its attributes and title patterns, which is all that a compile needs of it.
  module TypeReading
    # Stands for whatever the file takes from Puppet that matters only on the agent.
    module Absorbing
      def const_missing(_) Unneeded end
      def method_missing(*) Unneeded end
      def respond_to_missing?(*) false end
      def to_ary() nil end
      def to_str() '' end
    end

    class Unneeded
      extend Absorbing

      def self.include(*) self end
      def self.extend(*) self end
    end

    # The body of a `newparam`. All that counts in it is `isnamevar`.
    class Attribute < Unneeded
      class << self
        attr_reader :namevar

        def isnamevar() @namevar = true end
      end
    end

    # The body of a `newtype`.
    class Definition < Unneeded
      class << self
        # Whether it has asked about the host or about another type, so that it may have more attributes than are seen.
        attr_accessor :unsure
        attr_writer :isomorphic

        def attributes() @attributes ||= [] end
        def key_attributes() @key_attributes ||= [] end
        def title_patterns() [] end
        def isomorphic?() @isomorphic != false end
        def ensurable() attributes << :ensure end

        def extend(*helpers)
          helpers.grep_v(Class).each do |helper|
            singleton_class.include(helper)
            helper.__send__(:extended, self)
          end
        end

        def include(*helpers)
          helpers.grep_v(Class).each { |helper| helper.__send__(:included, self) }
        end

        def newparam(name, options = {}, &block)
          attribute = Class.new(Attribute)
          unsure = TypeReading.unsure
          begin
            attribute.class_eval(&block) if block
          rescue NoMethodError, TypeError
            nil # It went on to use something that only an agent has.
          end
          TypeReading.unsure = unsure
          attributes << name.to_sym
          key_attributes << name.to_sym if options[:namevar] || attribute.namevar || name.to_sym == :name
          attribute
        end

        def newproperty(name, *)
          attributes << name.to_sym
          Class.new(Attribute)
        end
        alias newcheck newproperty
      end
    end

    PROBE = ' Probe/1 '.freeze

    @types = {}

    class << self
      attr_accessor :unsure

      def describe(path, text, name)
        @name = name
        Code.run('file', path, text, lasting: false)
        type = @types.fetch(name) { raise Puppet::Error, 'the file does not define it' }
        type.ensurable if %i[exists? create destroy].all? { |method| type.method_defined?(method) }
        patterns = type.title_patterns.map do |regexp, fields|
          [regexp, fields.map { |field| Array(field).first.to_s }, fields.any? { |_, change| computes?(change) }]
        end
        [(type.attributes.map(&:to_s) unless type.unsure), type.key_attributes.map(&:to_s), patterns, type.isomorphic?]
      end

      def parse_title(name, number, title)
        regexp, fields = @types.fetch(name).title_patterns.fetch(number)
        groups = regexp.match(title)&.captures
        groups && fields.zip(groups).map { |(_, change), group| change ? change.call(group) : group }
      end

      def define(name, &block)
        type = @types[name.to_s] = Class.new(Definition)
        self.unsure = false
        type.class_eval(&block) if block
        type.unsure = unsure
        type
      end

      def find(name)
        self.unsure = true
        name.to_s == @name ? @types[@name] : Unneeded
      end

      private

      def computes?(change)
        !change.nil? && change.call(PROBE.dup) != PROBE
      rescue StandardError
        true
      end
    end

    # A library that only the agent has is passed over. A module's helper may add attributes, so that must be there.
    module Tolerant
      private def require_gem(name)
        name.start_with?('puppet_x') ? yield(name) : false
      end
    end

    Libraries.singleton_class.prepend(Tolerant)
    Incomplete.define_method(:const_missing) { |_| Unneeded }
    Incomplete.define_method(:method_missing) { |name, *| name.start_with?('to_') ? super(name) : Unneeded }
    [Puppet::Type, Puppet::Property, Puppet::Parameter, Puppet::Provider].each do |base|
      base.extend(Absorbing)
      base.define_singleton_method(:include) { |*| self }
      base.define_singleton_method(:extend) { |*| self }
    end
  end
end

module Puppet
  def self.[](_name) Bunraku::TypeReading::Unneeded end
  def self.newtype(...) Type.newtype(...) end
  def Type.newtype(name, _options = {}, &block) Bunraku::TypeReading.define(name, &block) end
  def Type.type(name) Bunraku::TypeReading.find(name) end

  module ResourceApi
    extend Bunraku::Incomplete

    def self.register_type(definition)
      patterns = definition.fetch(:title_patterns, []).map do |each|
        [each[:pattern], each[:pattern].names.map { |name| [name] }]
      end
      Type.newtype(definition[:name]) do
        definition[:attributes].each do |name, options|
          attributes << name
          key_attributes << name if (options[:behaviour] || options[:behavior]) == :namevar
        end
        define_singleton_method(:title_patterns) { patterns }
      end
    end
  end
end

module Facter
  class << self
    def value(_name)
      Bunraku::TypeReading.unsure = true
      nil
    end
    alias fact value
    alias [] value
  end
end
