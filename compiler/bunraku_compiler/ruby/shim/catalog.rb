# What Ruby code can see of the compile: its catalog, node, environment and modules. Each asks the compiler.
module Puppet
  class Module
    attr_reader :name, :path

    def self.find(name, *)
      path = Bunraku::Channel.ask('module_path', name.to_s)
      path && new(name.to_s, path)
    end

    def initialize(name, path)
      @name = name
      @path = path
    end

    def file(relative) Parser::Files.find_file("#{name}/#{relative}") end
    def template(relative) Parser::Files.find_template("#{name}/#{relative}") end
    def metadata() File.file?(file = "#{path}/metadata.json") ? JSON.parse(File.read(file)) : {} end
    def version() metadata['version'] end
  end

  module Parser
    module Files
      def self.find_file(name, *) Bunraku::Channel.ask('module_file', name, 'files') end
      def self.find_template(name, *) Bunraku::Channel.ask('module_file', name, 'templates') end
    end

    class TemplateWrapper
      attr_accessor :file

      def initialize(scope) @scope = scope end
      def result(text = nil) text ? @scope.call_function('inline_template', [text]) : @scope.call_function('template', [file]) end
    end
  end

  # A reference, which reads the resource's parameters from the catalog when asked.
  class Resource
    Setting = Struct.new(:name, :value)
    attr_reader :type, :title

    def self.type_and_title(type, title)
      type, title = (type || title).to_s.match(/\A([^\[]+)\[(.*)\]\z/m)&.captures if type.nil? || title.nil?
      raise ArgumentError, 'A resource reference needs a title' if title.nil?

      capitalized = ->(name) { name.to_s.delete_prefix('::').split('::').map(&:capitalize).join('::') }
      [capitalized[type], capitalized[type] == 'Class' && title != 'main' ? capitalized[title] : title.to_s]
    end

    def initialize(type, title = nil)
      @type, @title = Resource.type_and_title(type, title)
    end

    def to_s() "#{type}[#{title}]" end
    alias ref to_s
    def inspect() "#{self}{:name=>#{title.inspect}}" end
    def ==(other) other.is_a?(Resource) && other.to_s == to_s end
    alias eql? ==
    def hash() to_s.hash end
    def original_parameters() state('parameters').transform_keys(&:to_sym) end
    def parameters() original_parameters.to_h { |name, value| [name, Setting.new(name, value)] } end
    def to_hash() state('from title').merge(state('parameters').compact).transform_keys(&:to_sym) end
    def keys() original_parameters.keys end
    def include?(name) state('parameters').key?(name.to_s) end
    def [](name) name.to_s == 'title' ? title : state('parameters')[name.to_s] end
    def name() self[:name] || title end
    def tags() state('tags') end
    def tagged?(*wanted) wanted.any? { |tag| tags.include?(tag.to_s.downcase) } end
    def class?() type == 'Class' end
    def builtin_type?() state('builtin') end
    def virtual?() state('virtual') end
    alias virtual virtual?
    def exported?() state('exported') end
    alias exported exported?

    private

    def state(part)
      undeclared = { 'parameters' => {}, 'from title' => {}, 'tags' => [] }
      (Bunraku::Channel.ask('resource', type, title) || undeclared).fetch(part, false)
    end
  end
end

module Bunraku
  class Catalog
    def name() Node.new.name end
    def environment() Environment.new.to_s end
    def classes() Channel.ask('classes') end
    def tags() Channel.ask('tags') end
    def resource_keys() Channel.ask('resources') end
    def resources() resource_keys.map { |type, title| Puppet::Resource.new(type, title) } end

    def resource(type, title = nil)
      found = Channel.ask('resource', *Puppet::Resource.type_and_title(type, title))
      found && Puppet::Resource.new(*found['reference'])
    end
  end

  # A class or defined type.
  Definition = Struct.new(:name, :module_name, :type)

  class Environment
    def name() to_s.to_sym end
    def to_s() Scope.new(nil).lookupvar('environment') end
    def module(name) Puppet::Module.find(name) end
    def modules() Channel.ask('modules').map { |name, path| Puppet::Module.new(name, path) } end
    def modulepath() Puppet[:modulepath].split(':') end
    def known_resource_types() self end
    def find_hostclass(name) definition(name, :hostclass) end
    def find_definition(name) definition(name, :definition) end

    private

    def definition(name, type)
      found = Channel.ask('definition', name.to_s, type == :hostclass)
      found && Definition.new(*found, type)
    end
  end

  class Node
    Facts = Struct.new(:name, :values)
    Trusted = Struct.new(:authenticated, :certname, :extensions, :hostname, :domain, :external, keyword_init: true)

    def name() trusted.certname end
    def trusted() Trusted.new(**Scope.new(nil).lookupvar('trusted').transform_keys(&:to_sym)) end
    def environment() Environment.new end
    def facts() Facts.new(name, Scope.new(nil).lookupvar('facts')) end
    def parameters() Channel.ask('given').except('facts', 'trusted', 'server_facts') end
  end

  class Compiler
    def catalog() Catalog.new end
    def node() Node.new end
    def environment() Environment.new end
    def topscope() Scope.new(nil) end
    def classlist() catalog.classes end
    def resources() catalog.resources end
    def findresource(type, title = nil) catalog.resource(type, title) end
  end

  # What `Puppet::Type.type` gives a function.
  KnownType = Struct.new(:name) do
    def validattr?(attribute) Channel.ask('attribute?', name.to_s, attribute.to_s) end
    alias_method :valid_parameter?, :validattr?
  end
end
