module Puppet
  # A resource that is in no catalog, such as a reference.
  class Resource
    include Enumerable
    include Bunraku::Incomplete::Instances
    extend Bunraku::Incomplete

    REFERENCE = /\A([^\[\]]+)\[(.+)\]\z/m.freeze

    attr_reader :type, :title, :parameters

    def self.type_and_title(type, title)
      type, title = (type || title).to_s.match(REFERENCE)&.captures if type.nil? || title.nil?
      raise ArgumentError, 'A resource reference needs a type and a title' if title.nil?

      type = capitalized(type.is_a?(Type) || type.is_a?(Puppet::Type::Known) ? type.name : type)
      return [type, title] unless type == 'Class'

      [type, ['', :main].include?(title) ? :main : capitalized(title)]
    end

    def self.capitalized(name) name.to_s.delete_prefix('::').split('::').map(&:capitalize).join('::') end

    def initialize(type, title = nil, options = {})
      @type, @title = Resource.type_and_title(type, title)
      @parameters = (options[:parameters] || {}).to_h.transform_keys(&:to_sym)
    end

    def to_s() "#{type}[#{title}]" end
    alias ref to_s
    alias to_ref to_s
    def to_json(*options) { 'type' => type, 'title' => title.to_s, 'tags' => tags, 'exported' => false }.to_json(*options) end
    def inspect() "#{self}#{to_hash.inspect}" end
    def name() "#{type}/#{title}" end
    def ==(other) other.is_a?(Resource) && other.to_s == to_s end
    def [](name) parameters[name.to_sym] end
    def []=(name, value) parameters[name.to_sym] = value end
    def to_hash() title_attributes.merge(parameters) end
    def each(&block) parameters.each(&block) end
    def keys() parameters.keys end
    def include?(name) parameters.key?(name.to_sym) end
    alias has_key? include?
    def tags() [type.downcase] end
    def class?() type == 'Class' end
    def stage?() type == 'Stage' end
    def builtin_type?() resource_type.is_a?(Puppet::Type::Known) end
    alias builtin? builtin_type?
    def key_attributes() builtin_type? ? resource_type.key_attributes : [:name] end
    def uniqueness_key() to_hash.values_at(*key_attributes.sort) end
    def valid_parameter?(name) resource_type.valid_parameter?(name) end
    def resolve() Catalog.instance.resource(type, title) end
    def bunraku_parts() ['reference', type, title.to_s] end

    def resource_type
      class? ? Type.find(title, :hostclass) : Puppet::Type.type(type) || Type.find(type, :definition)
    end

    Bunraku::Values.decoder('reference') { |type, title| Resource.new(type, Bunraku::Values.decode(title)) }

    private

    def title_attributes() Bunraku::Channel.ask('code', 'title', type, title.to_s).transform_keys(&:to_sym) end

    # A class, a defined type or a node.
    class Type
      include Bunraku::Incomplete::Instances

      attr_reader :type, :name, :module_name, :file, :line, :parent

      def self.find(name, type) Bunraku::Channel.ask('code', 'definition', name.to_s, type.to_s) end

      def initialize(facts)
        @type = facts['type'].to_sym
        @name, @module_name, @file, @line, @parent = facts.values_at('name', 'module', 'file', 'line', 'parent')
        @defaulted = facts['parameters']
      end

      # In Puppet each value is the syntax tree of the default, which here is only known to be there.
      def arguments() @defaulted.transform_values { |has_default| Bunraku::Values::Held.new(nil) if has_default } end
      def argument_types() Bunraku::Channel.ask('code', 'parameter types', name) end
      def valid_parameter?(name) @defaulted.key?(name.to_s) || Bunraku::Channel.ask('code', 'attribute?', 'stage', name.to_s) end
      def to_s() name end
      def ==(other) other.is_a?(Type) && [other.type, other.name] == [type, name] end

      Bunraku::Values.decoder('definition') { |facts| new(Bunraku::Values.decode(facts)) }
    end
  end

  module Parser
    # A resource of the compile. Once it is in the catalog, Python has its state.
    class Resource < Puppet::Resource
      # One of its parameters.
      class Param
        attr_accessor :name, :value

        def initialize(fields)
          @name = fields[:name].to_sym
          @value = fields[:value]
        end
      end

      @declared = {}

      def self.declared(number, type, title)
        @declared[number] ||= new(type, title).tap { |resource| resource.bunraku_number = number }
      end

      def self.remember(resource, number)
        resource.bunraku_number = number
        @declared[number] = resource
      end

      attr_writer :bunraku_number

      def initialize(type, title, options = {}, *)
        super(type, title)
        @options = options.dup
        @unsent = {}
        @unsent_tags = []
        Array(options[:parameters]).each { |parameter| set_parameter(*parameter) }
      end

      def [](name) name.to_sym == :title ? title : Bunraku::Changes.watch(values[name.to_s]) end
      def parameters() values.to_h { |name, value| [name.to_sym, Param.new(name: name, value: value)] } end
      def original_parameters() values.transform_keys(&:to_sym) end
      def eachparam(&block) parameters.each_value(&block) end
      def to_hash() title_attributes.merge(ask('settings').transform_keys(&:to_sym)) end
      def name() self[:name] || title end
      alias path to_s

      def set_parameter(name, value = nil)
        return set_parameter(name.name, name.value) if name.is_a?(Param)

        @bunraku_number ? ask('set', name.to_s, value) : @unsent[name.to_s] = value
      end
      alias []= set_parameter

      def delete(name) @bunraku_number ? ask('unset', name.to_s) : @unsent.delete(name.to_s) end
      def tags() ask('tags') end
      def tag(*tags) @bunraku_number ? ask('tag', tags.flatten.map(&:to_s)) : @unsent_tags.concat(tags) end
      def tagged?(*tags) tags.flatten.any? { |tag| ask('tagged?', tag.to_s.downcase) } end
      def virtual?() ask('virtual?') end
      alias virtual virtual?
      def virtual=(value) @bunraku_number ? ask('virtual', value ? true : false) : @options[:virtual] = value end
      def exported=(value) @bunraku_number ? super : @options[:exported] = value end
      def exported?() ask('exported?') end
      alias exported exported?
      def evaluated?() ask('evaluated?') end
      def file() ask('place').first end
      def line() ask('place').last end
      def scope() @bunraku_number ? ask('frame').scope : @options[:scope] end
      def source() scope.source end
      def catalog() Catalog.instance end
      def environment() Node::Environment.instance end
      def isomorphic?() !builtin_type? || resource_type.isomorphic? end
      def bunraku_parts() @bunraku_number ? ['resource', @bunraku_number] : super end

      def bunraku_declare(scope)
        form = (@options[:exported] && '@@') || (@options[:virtual] && '@') || ''
        number = Bunraku::Channel.ask('catalog', 'declare', scope.bunraku_frame, type, title.to_s, @unsent, form)
        Resource.remember(self, number).tap { tag(@unsent_tags) unless @unsent_tags.empty? }
      end

      Bunraku::Values.decoder('resource') { |number, type, title| declared(number, type, Bunraku::Values.decode(title)) }

      private

      def values() @bunraku_number ? ask('parameters') : @unsent end

      def ask(question, *arguments)
        raise Bunraku::Unsupported, "Using #{self} before it is in the catalog" unless @bunraku_number

        Bunraku::Channel.ask('resource', question, @bunraku_number, *arguments)
      end
    end
  end
end
