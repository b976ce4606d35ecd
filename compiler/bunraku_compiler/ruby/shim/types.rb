module Bunraku
  # Stands for whatever a type's file takes from Puppet that matters only on the agent.
  class Unneeded
    class << self
      def const_missing(_) Unneeded end
      def method_missing(*) Unneeded end
      def include(*) self end
      def extend(*) self end
      def to_ary() nil end
      def to_str() '' end
    end
  end

  # The body of a `newparam`. All that counts in it is `isnamevar`.
  class Attribute < Unneeded
    class << self
      attr_reader :namevar

      def isnamevar() @namevar = true end
    end
  end

  module Types
    class << self
      # `unsure`: the type has asked about the host or about another type, so its attributes may be more than are seen.
      attr_accessor :loading, :unsure

      def defined() @defined ||= {} end
    end

    # Outside a type's file, an unknown part of Puppet is an error that says so.
    module Lenient
      def const_missing(constant)
        return Unneeded if Types.loading

        raise NameError, "#{name}::#{constant} is not among the parts of Puppet's Ruby API that bunraku provides"
      end
    end

    def load_type(path, code, name)
      type = type_named(path, code, name)
      patterns = type.title_patterns.map do |regexp, fields|
        computed = fields.any? { |_, change| change && (change.call(' Probe/1 ') rescue nil) != ' Probe/1 ' }
        [regexp.source, Values.flags(regexp), fields.map { |field| Array(field).first }, computed]
      end
      type.ensurable if %i[exists? create destroy].all? { |method| type.method_defined?(method) }
      [(type.attributes unless type.unsure), type.key_attributes, patterns, type.isomorphic?]
    end

    def parse_title(path, code, name, number, title)
      regexp, fields = type_named(path, code, name).title_patterns.fetch(number)
      groups = regexp.match(title)&.captures
      groups && fields.zip(groups).map { |(_, change), group| change ? change.call(group) : group }
    end

    def load_data_type(path, code)
      Loading.evaluate(path, code)
      Puppet::DataTypes.last
    end

    private

    def type_named(path, code, name)
      Types.loading = name
      Loading.evaluate(path, code) unless Types.defined.key?(name)
      Types.defined.fetch(name) { raise Puppet::Error, 'the file does not define it' }
    ensure
      Types.loading = false
    end
  end
end

module Puppet
  class Type < Bunraku::Unneeded
    class << self
      attr_accessor :unsure

      def newtype(name, _options = {}, &block)
        type = Bunraku::Types.defined[name.to_s] = Class.new(Type)
        Bunraku::Types.unsure = false
        type.class_eval(&block) if block
        type.unsure = Bunraku::Types.unsure
        type
      rescue Exception # Half a type must not be found by the next compile.
        Bunraku::Types.defined.delete(name.to_s)
        raise
      end

      def type(name)
        return (Bunraku::KnownType.new(name.to_sym) if Bunraku::Channel.ask('type?', name.to_s)) unless Bunraku::Types.loading

        Bunraku::Types.unsure = true
        name.to_s == Bunraku::Types.loading ? Bunraku::Types.defined[name.to_s] : Bunraku::Unneeded
      end

      def attributes() @attributes ||= [] end
      def key_attributes() @key_attributes ||= [] end
      def title_patterns() [] end
      def isomorphic?() @isomorphic != false end
      def isomorphic=(value) @isomorphic = value end
      def ensurable() attributes << :ensure end
      def extend(*helpers) helpers.grep_v(Class).each { |helper| singleton_class.include(helper) && helper.__send__(:extended, self) } end
      def include(*helpers) helpers.grep_v(Class).each { |helper| helper.__send__(:included, self) } end

      def newparam(name, options = {}, &block)
        attribute = Class.new(Bunraku::Attribute)
        unsure = Bunraku::Types.unsure
        begin
          attribute.class_eval(&block) if block
        rescue NoMethodError, TypeError
          nil # It went on to use something that only an agent has.
        end
        Bunraku::Types.unsure = unsure
        attributes << name.to_sym
        key_attributes << name.to_sym if options[:namevar] || attribute.namevar || name.to_sym == :name
        attribute
      end

      def newproperty(name, *)
        attributes << name.to_sym
        Class.new(Bunraku::Attribute)
      end
    end
  end

  # `Puppet.newtype` is the oldest spelling.
  def self.newtype(...) Type.newtype(...) end

  Property = Class.new(Bunraku::Unneeded)
  Parameter = Class.new(Bunraku::Unneeded)
  Provider = Class.new(Bunraku::Unneeded)

  module ResourceApi
    def self.register_type(definition)
      patterns = definition.fetch(:title_patterns, []).map { |each| [each[:pattern], each[:pattern].names.map { |name| [name] }] }
      Type.newtype(definition[:name]) do
        definition[:attributes].each do |name, options|
          attributes << name
          key_attributes << name if (options[:behaviour] || options[:behavior]) == :namevar
        end
        define_singleton_method(:title_patterns) { patterns }
      end
    end
  end

  module DataTypes
    class << self
      attr_reader :last

      def create_type(name, &block)
        @last = [name, '']
        instance_eval(&block)
      end

      def interface(text) @last[1] = text end
      def load_file(*) end
      def implementation(*) end
      def implementation_class(*) end
    end
  end

  [self, Util, Pops, Pops::Types, Parser, ResourceApi].each { |namespace| namespace.extend(Bunraku::Types::Lenient) }
end
