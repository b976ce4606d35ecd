module Puppet
  module Pops
    # Data types. Each stays in Python, which answers for it.
    module Types
      def self.ask(question, *arguments) Bunraku::Channel.ask('type', question, *arguments) end

      class PAnyType
        include Bunraku::Incomplete::Instances

        def initialize(number, text, name)
          super(number, text)
          @name = name
        end

        attr_reader :name
        alias simple_name name

        def instance?(value, *) Types.ask('accepts', self, value) end
        def assignable?(other, *) Types.ask('assignable', self, other) end
        def generalize() Types.ask('generalized', self) end
        def create(*arguments) Puppet::Parser::Scope.top.call_function('new', [self, *arguments]) end
        def iterable?(*) !Types.ask('attribute', self, 'members').empty? end
        def each(&block) attribute('members') { raise ArgumentError, "#{self} cannot be iterated" }.each(&block) end
        def resolved_type() attribute('resolved_type') { self } end

        # Such as an Enum's `values`, or an Array's `element_type`.
        def method_missing(name, *) attribute(name.to_s) { super } end

        def respond_to_missing?(name, _private)
          !name.start_with?('to_', '_', 'marshal_') && !Types.ask('attribute', self, name.to_s).empty?
        end

        private

        def attribute(name, &absent) Types.ask('attribute', self, name).fetch(0, &absent) end
      end

      # Each class with those that descend from it.
      {
        Any: %i[Undef NotUndef Default Optional Variant Type TypeAlias TypeReference Collection Scalar Callable
                CatalogEntry Iterable Iterator Runtime Object URI SemVerRange Init Unit],
        Scalar: %i[ScalarData Regexp SemVer Timespan Timestamp],
        ScalarData: %i[String Enum Pattern Boolean Numeric],
        Numeric: %i[Integer Float],
        Collection: %i[Array Hash],
        CatalogEntry: %i[Resource Class]
      }.each do |parent, names|
        names.each { |name| const_set("P#{name}Type", Class.new(const_get("P#{parent}Type"))) }
      end
      PTupleType = Class.new(PAnyType)
      PStructType = Class.new(PAnyType)

      Bunraku::Values.decoder('type') do |number, text, family, name|
        kind = const_defined?("P#{family}Type", false) ? const_get("P#{family}Type") : PAnyType
        kind.allocate.tap { |type| type.__send__(:initialize, number, Bunraku::Values.decode(text), name) }
      end

      # For these, `new` takes what the type takes in a manifest.
      PLAINLY_MADE = %w[Any Array Boolean Class Enum Float Hash Integer NotUndef Numeric Optional Resource Sensitive Type Undef Variant].freeze

      def PAnyType.new(*parameters)
        family = name[/P(\w+)Type\z/, 1]
        raise Bunraku::Unsupported, "#{name}.new" unless PLAINLY_MADE.include?(family)

        given = parameters.map { |each| each.nil? && %w[Float Integer Numeric].include?(family) ? :default : each }
        Types.ask('make', family, given.flatten.reject { |each| !each })
      end

      # `PStringType::DEFAULT` is the type without parameters.
      def PAnyType.const_missing(constant)
        raise Bunraku::Unsupported, "#{name}::#{constant}" unless constant == :DEFAULT

        TypeParser.singleton.parse(name[/P(\w+)Type\z/, 1])
      end

      PStructElement = Struct.new(:name, :key_type, :value_type)

      class PStructType
        def elements() attribute('elements').map { |parts| PStructElement.new(*parts) } end
        def hashed_elements() elements.to_h { |element| [element.name, element] } end
        def each(&block) elements.each(&block) end
      end

      class TypeAssertionError < Puppet::Error; end

      class TypeParser
        include Bunraku::Incomplete::Instances

        def self.singleton() new end
        def parse(text, *) Types.ask('parse', text) end
      end

      class TypeCalculator
        module Questions
          def instance?(type, value) type.instance?(value) end
          def assignable?(type, other) type.assignable?(other) end
          def generalize(type) type.generalize end
          def infer(value) Types.ask('infer', value, false) end
          def infer_set(value) Types.ask('infer', value, true) end
          def infer_generic(value) infer(value).generalize end
        end

        include Questions
        include Bunraku::Incomplete::Instances
        extend Questions
        extend Bunraku::Incomplete

        def self.singleton() new end
      end

      class TypeMismatchDescriber
        include Bunraku::Incomplete::Instances

        def self.singleton() new end

        def describe_mismatch(subject, expected, actual, *)
          expected.assignable?(actual) ? '' : "#{subject} expects #{expected}, got #{actual.generalize}"
        end
      end

      module TypeAsserter
        def self.assert_instance_of(subject, type, value, nil_is_fine = false)
          return value if (nil_is_fine && value.nil?) || type.instance?(value)

          subject = yield(*subject) if block_given?
          subject = format(*subject) if subject.is_a?(Array)
          raise TypeAssertionError, "#{subject} #{Types.ask('mismatch', type, value)}"
        end
      end

      class TypeFormatter
        include Bunraku::Incomplete::Instances

        def self.singleton() new end
        def self.string(type) singleton.string(type) end
        def string(type) Types.ask('text', type) end
      end

      # What `String(value, format)` does in a manifest.
      class StringConverter
        include Bunraku::Incomplete::Instances

        def self.singleton() new end
        def self.convert(*arguments) singleton.convert(*arguments) end
        def convert(value, formats = :default) TypeFactory.string.create(value, formats) end
      end

      # Makes types, each from the parameters that it has in a manifest.
      module TypeFactory
        extend Bunraku::Incomplete

        NAMES = {
          any: 'Any', binary: 'Binary', boolean: 'Boolean', data: 'Data', default: 'Default', deferred: 'Deferred',
          enum: 'Enum', error: 'Error', float: 'Float', float_range: 'Float', hash_kv: 'Hash', host_class: 'Class',
          integer: 'Integer', iterable: 'Iterable', not_undef: 'NotUndef', numeric: 'Numeric', optional: 'Optional',
          pattern: 'Pattern', range: 'Integer', regexp: 'Regexp', resource: 'Resource', rich_data: 'RichData',
          scalar: 'Scalar', scalar_data: 'ScalarData', sem_ver: 'SemVer', sem_ver_range: 'SemVerRange',
          sensitive: 'Sensitive', string: 'String', struct: 'Struct', timespan: 'Timespan', timestamp: 'Timestamp',
          type_type: 'Type', undef: 'Undef', uri: 'URI', variant: 'Variant', array_of: 'Array', array_of_any: 'Array',
          hash_of_any: 'Hash'
        }.freeze

        NAMES.each do |method, name|
          define_singleton_method(method) { |*parameters| Types.ask('make', name, parameters.compact) }
        end

        def self.hash_of(value, key = scalar, *size) hash_kv(key, value, *size) end
        def self.array_of_data() array_of(data) end
        def self.hash_of_data() hash_kv(string, data) end
        def self.tuple(types = [], *size) Types.ask('make', 'Tuple', types + size.compact) end
      end

      module Iterable
        def self.on(value)
          members = case value
                    when Array, Hash then value
                    when String then value.chars
                    when Integer then 0...value if value >= 0
                    when PAnyType then value.each.to_a if value.iterable?
                    end
          members&.each&.tap { |walk| walk.define_singleton_method(:hash_style?) { value.is_a?(Hash) } }
        end

        def self.asserted_iterable(_function, value, *)
          on(value) or raise ArgumentError, "A #{value.class} cannot be iterated"
        end
      end

      # What a module's `lib/puppet/datatypes` file declares.
      class Declaration
        attr_reader :parts

        def initialize(name) @parts = [name, ''] end
        def interface(text) @parts[1] = text end
        def load_file(*) nil end
        def implementation(*) nil end
        alias implementation_class implementation
      end
    end
  end

  module DataTypes
    class << self
      # Its name and its interface.
      attr_reader :last

      def create_type(name, &block)
        declaration = Pops::Types::Declaration.new(name)
        declaration.instance_eval(&block)
        @last = declaration.parts
      end
    end
  end
end
