module Bunraku
  # A template's `scope.to_hash`. Most take a key or two, so the whole is fetched only when something else is asked of it.
  class Variables
    def initialize(scope) @scope = scope end

    def [](name)
      return @all[name] if @all

      @scope.nearest.fetch(name) { @scope.ask('find', name).first if name.is_a?(String) && !name.include?('::') }
    end

    def key?(name) !self[name].nil? end
    alias has_key? key?
    alias include? key?
    def to_hash() @all ||= @scope.ask('all') end
    def to_s() to_hash.to_s end
    def is_a?(kind) to_hash.is_a?(kind) end
    def to_yaml(*options) to_hash.to_yaml(*options) end
    def to_json(*options) to_hash.to_json(*options) end
    def method_missing(...) to_hash.public_send(...) end
    def respond_to_missing?(name, _private) {}.respond_to?(name) end
  end

  # A variable's name, with the keys that the code goes on to apply to its value. See digging.py.
  class Path < String
    attr_reader :bunraku_keys

    def initialize(name, *keys)
      super(name)
      @bunraku_keys = keys
    end
  end

  # What legacy functions run in, and what templates call `scope`. The number nil is top scope.
  class Scope
    include Puppet::Logging

    def initialize(number) @number = number end
    def ask(method, *arguments) Channel.ask('scope', @number, method, *arguments) end
    def inspect() 'scope' end
    def to_s() "Scope(#{resource})" end

    def lookupvar(name, _options = nil) ask('lookup', name, name.is_a?(Path) ? name.bunraku_keys : []) end
    alias [] lookupvar
    def exist?(name) ask('exist', name) end
    def include?(name) !ask('find', name).first.nil? end
    def nearest() @nearest ||= ask('nearest') end
    def setvar(name, value, _options = nil) ask('assign', name, value) || value end
    alias []= setvar
    def to_hash(recursive = true, *) ask(recursive ? 'all' : 'own') end
    def bound?(name) nearest.key?(name) end
    def parent_module_name() ask('find', 'caller_module_name').first end
    def find_global_scope() Scope.new(nil) end
    alias topscope find_global_scope

    def call_function(name, arguments, &block)
      Values.lending(block) { |lent| ask('call', name.to_s, Array(arguments), lent) }
    end

    def method_missing(name, *arguments, &block)
      return super unless name.start_with?('function_')
      raise ArgumentError, "#{name} takes its arguments as one array" unless arguments.size == 1 && arguments[0].is_a?(Array)

      function = name.to_s.delete_prefix('function_')
      path = Channel.ask('legacy_file', function)
      return Functions.instance(path, function).run(self, *arguments[0]) if path

      Values.lending(block) { |lent| ask('call as given', function, arguments[0], lent) }
    end

    def respond_to_missing?(name, _private)
      name.start_with?('function_') && Channel.ask('function?', name.to_s.delete_prefix('function_'))
    end

    def catalog() Catalog.new end
    def findresource(type, title = nil) catalog.resource(type, title) end
    def resource() Puppet::Resource.new(*ask('container').first(2)) end
    def tags() resource.tags end
    def environment() Environment.new end
    def compiler() Compiler.new end
    def lookupdefaults(type) ask('defaults', type).to_h { |name, value| [name.to_sym, Puppet::Resource::Setting.new(name.to_sym, value)] } end
    def find_hostclass(name) environment.find_hostclass(name) end
    def find_definition(name) environment.find_definition(name) end

    def class_scope(definition)
      number = Channel.ask('class_scope', definition.respond_to?(:name) ? definition.name : definition)
      number && Scope.new(number)
    end

    def source
      type, _title, name, module_name = ask('container')
      Definition.new(name, module_name, { 'Class' => :hostclass, 'Node' => :node }.fetch(type, :definition))
    end
  end

  # What a Hiera backend is given. Its cache stays here, as backends keep Ruby objects in it.
  class LookupContext < Values::Held
    class << self
      attr_accessor :caches
    end
    self.caches = {}

    %w[not_found interpolate environment_name module_name cached_file_data].each do |name|
      define_method(name) do |*arguments, &block|
        result = Channel.ask('context', self, name, arguments, nil)
        block ? block.call(result) : result
      end
    end

    def explain() end
    def cache(key, value) entries[key] = value end
    def cache_all(hash) entries.merge!(hash) && nil end
    def cache_has_key(key) entries.key?(key) end
    def cached_value(key) entries[key] end
    def cached_entries(&block) block ? entries.each_pair(&block) && nil : entries.to_a end

    private

    def entries() LookupContext.caches[@kind] ||= {} end
  end
end

Puppet::Parser::Scope = Bunraku::Scope
Puppet::LookupContext = Bunraku::LookupContext
