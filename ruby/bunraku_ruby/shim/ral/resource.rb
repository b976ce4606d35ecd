require 'set'

module Puppet
  # An edge of the graph, as `autorequire` and its kin give it.
  Relationship = Struct.new(:source, :target, :options)

  # A resource of a module's type. Modules' code reads `@parameters`, `@title` and `@original_parameters` directly.
  class Type
    include Util
    include Util::Errors
    include Util::Logging
    include Comparable

    attr_accessor :file, :line, :catalog, :exported, :virtual
    attr_reader :provider, :original_parameters
    attr_writer :title, :noop
    # Its place in the catalog, as the log shows it.
    attr_writer :bunraku_path

    def self.hash2resource(given)
      given = given.to_h.transform_keys(&:to_sym)
      title = given.delete(:title) || given[:name] || (given[key_attributes.first] if key_attributes.size == 1)
      raise Puppet::Error, "A #{name} needs a title or a name" unless title

      Resource.new(self, title, catalog: given.delete(:catalog), sensitive_parameters: given.delete(:sensitive_parameters), parameters: given)
    end

    # Takes a Puppet::Resource, or a hash of attributes.
    def initialize(declared)
      declared = self.class.hash2resource(declared) unless declared.is_a?(Resource)
      @parameters = {}
      @title = declared.title
      %i[file line catalog].each { |detail| send("#{detail}=", declared.send(detail)) if declared.send(detail) }
      tag(*declared.tags)
      @original_parameters = declared.to_hash
      self[name_var] = @original_parameters.delete(name_var) if name_var
      set_default(:provider) unless @original_parameters[:provider]
      take_attributes(@original_parameters)
      validate_resource
      set_sensitive_parameters(declared.sensitive_parameters.dup)
    end

    def type() self.class.name end
    def name() self[:name] end
    def title() @title ||= self[:name] end
    def ref() "#{type.to_s.capitalize}[#{title}]" end
    def to_s() ref end
    def inspect() ref end
    def path() @bunraku_path || "/#{ref}" end
    def bunraku_log_source() path end
    def <=>(other) ref <=> other.ref if other.is_a?(Type) end
    def name_var() self.class.key_attributes.then { |keys| keys.size == 1 && keys.first } end
    def uniqueness_key() self.class.key_attributes.sort.map { |key| self[key] } end
    def isomorphic?() self.class.isomorphic? end
    def parent() catalog&.container_of(self) end
    def log(message) send_log(self[:loglevel], message) end
    def noop?() @noop.nil? ? Puppet[:noop] : @noop end
    def noop() noop? end
    def virtual?() virtual ? true : false end
    def exported?() exported ? true : false end
    def self_refresh?() self.class.self_refresh end
    def deleting?() should(:ensure) == :absent end
    def purging() @purging = true end
    def purging?() @purging || false end
    def managed?() properties.any? { |property| property.should && !property.class.unmanaged } end

    def tags() (@tags ||= Set.new).dup end
    def tagged?(*words) words.flatten.any? { |word| tags.include?(word.to_s.downcase) } end
    def merge_tags_from(other) tag(*other.tags) end

    def tag(*words)
      words.flatten.compact.map { |word| word.to_s.downcase }.each { |word| @tags = tags | [word, *word.split('::')] }
    end

    def [](name) @parameters[attribute_named(name)]&.value end
    def value(name) parameter(name)&.value end
    def should(name) property(name)&.should end
    def parameter(name) @parameters[name.to_sym] end
    def property(name) parameter(name).then { |found| found if found.is_a?(Property) } end
    def propertydefined?(name) @parameters.key?(name.to_sym) end
    def parameters() @parameters.dup end
    def properties() self.class.properties.filter_map { |each| @parameters[each.name] } end
    def eachproperty(&block) properties.each(&block) end
    def parameters_with_value() self.class.allattrs.filter_map { |name| @parameters[name] } end
    def eachparameter(&block) parameters_with_value.each(&block) end
    def to_hash() @parameters.transform_values(&:value) end
    def copy_metaparams(others) others.each { |name, each| self[name] = each.value if each.metaparam? && name != :alias } end

    def []=(name, given)
      name = attribute_named(name)
      raise Puppet::Error, "Got nil value for #{name}" if given.nil?

      bunraku_given[name] = given
      begin
        newattr(name)&.value = given
      rescue Puppet::Error, ArgumentError => e
        raise ResourceError, "Parameter #{name} failed on #{ref}: #{e.message}", e.backtrace
      end
    end

    def delete(name)
      bunraku_given.delete(name.to_sym)
      @parameters.delete(name.to_sym) or raise DevError, "#{ref} has no attribute #{name} to delete"
    end

    # Nil for an attribute that needs a feature which the provider lacks.
    def newattr(attribute)
      name = attribute.is_a?(Class) ? attribute.name : attribute
      kind = self.class.attrclass(name) or raise Puppet::Error, "The type #{type} has no attribute #{name}"
      return @parameters[name] ||= kind.new(resource: self) if provider.nil? || provider.class.supports_parameter?(kind)

      debug "#{name} is not managed: the provider #{provider.class.name} lacks #{kind.required_features.join(' or ')}"
    end

    def set_default(name)
      return if @parameters.key?(name) || !self.class.attrclass(name)&.method_defined?(:default)

      attribute = newattr(name) or return
      default = attribute.default
      default ? attribute.value = default : @parameters.delete(name)
    end

    def validate_resource
      validate if respond_to?(:validate)
    rescue Puppet::Error, ArgumentError => e
      raise ResourceError, "Validation of #{ref} failed: #{e.message}", e.backtrace
    end

    def provider=(chosen)
      unless chosen.is_a?(Provider)
        kind = self.class.provider(chosen) or raise ArgumentError, "Invalid #{type} provider '#{chosen}'"
        return @provider = kind.new(self)
      end
      @provider = chosen
      chosen.resource = self
    end

    def suitable?
      return true unless self.class.paramclass(:provider)

      self.provider = self.class.defaultprovider.name if provider.nil? && self.class.defaultprovider
      !provider.nil? && provider.class.suitable?
    end

    # What a type may override.
    def depthfirst?() false end
    def ancestors() [] end
    def pre_run_check() nil end
    def finish() eachparameter { |each| each.post_compile if each.respond_to?(:post_compile) } end
    def present?(current) current[:ensure] != :absent end
    def flush() provider.flush if provider.respond_to?(:flush) end

    # The current values. Nothing else is asked of a thing that is absent.
    def retrieve
      existence = property(:ensure)
      existence ||= newattr(:ensure) if self.class.needs_ensure_retrieved && self.class.validproperty?(:ensure)
      current = existence ? { ensure: existence.retrieve } : {}
      (properties - [existence]).each { |each| current[each.name] = current[:ensure] == :absent ? :absent : each.retrieve }
      Resource.new(self.class, title, parameters: current)
    end

    def retrieve_resource
      current = retrieve
      current.is_a?(Hash) ? Resource.new(self.class, title, parameters: current) : current
    end

    def currentpropvalues() retrieve_resource.then { |current| properties.to_h { |each| [each, current[each.name]] } } end
    def to_resource() retrieve_resource end

    RELATIONSHIPS.each do |kind|
      define_method("auto#{kind}") do |within = nil|
        related(kind, within || catalog).map do |other|
          %i[require subscribe].include?(kind) ? Relationship.new(other, self) : Relationship.new(self, other)
        end
      end
    end

    # The values as they were assigned, before any munging.
    def bunraku_given() @bunraku_given ||= {} end
    def bunraku_resolved(name, value, _sensitive) self[name] = value end
    def bunraku_deferred() bunraku_given.select { |_, value| value.is_a?(Pops::Evaluator::DeferredValue) }.keys end

    protected

    def set_sensitive_parameters(names)
      @parameters.each do |name, attribute|
        attribute.sensitive ||= names.include?(name) || (attribute.respond_to?(:is_sensitive) && attribute.is_sensitive)
      end
    end

    private

    def attribute_named(name)
      name = name.to_sym
      fail "no parameter named '#{name}'" unless self.class.validattr?(name)

      (name == :name && name_var) || name
    end

    def take_attributes(given)
      order = self.class.allattrs | given.keys
      order.each { |name| self[name] = given[name] if given.key?(name) }
      order.each { |name| set_default(name) unless given.key?(name) }
    end

    def related(kind, within)
      found = []
      self.class.public_send("eachauto#{kind}") do |other_type, block|
        next unless Bunraku::Channel.ask('type?', other_type.to_s.downcase)

        named = instance_eval(&block) || []
        (named.is_a?(Array) ? named : [named]).compact.each do |other|
          found << (other.is_a?(Type) ? other : within.resource(other_type, other))
        end
      end
      found.compact
    end
  end

  # A resource as it is declared, or as the host has it: only its type, title and values.
  class Resource
    attr_accessor :file, :line, :catalog, :sensitive_parameters

    def initialize(type, title = nil, options = {})
      @type, @title = Resource.type_and_title(type, title)
      @kind = type if type.is_a?(Class)
      @parameters = {}
      (options[:parameters] || {}).each { |name, value| self[name] = value }
      @file, @line, @catalog, @tags = options.values_at(:file, :line, :catalog, :tags)
      @sensitive_parameters = (options[:sensitive_parameters] || []).map(&:to_sym)
    end

    def self.type_and_title(type, title)
      type, title = (type || title).to_s.match(REFERENCE)&.captures if type.nil? || title.nil?
      raise ArgumentError, 'A resource reference needs a type and a title' if title.nil?

      type = capitalized(type.is_a?(Class) ? type.name : type)
      [type, type == 'Class' ? capitalized(title) : title]
    end

    def resource_type() @kind || Puppet::Type.type(type) end
    def builtin_type?() !resource_type.nil? end
    def tags() @tags || [type.downcase] end
    def resolve() Catalog.instance.resource(type, title) end
    def to_ral() resource_type.new(self) end
    def [](name) parameters[key_of(name)] end
    def include?(name) parameters.key?(key_of(name)) end
    alias has_key? include?
    def delete(name) parameters.delete(key_of(name)) end

    def []=(name, value)
      parameters[key_of(name)] = value
    end

    # `Puppet::Resource.indirection.find('TYPE/TITLE')` reads one thing from the host.
    module Indirection
      extend Bunraku::Incomplete

      def self.find(address, *)
        name, title = address.split('/', 2)
        kind = Puppet::Type.type(name) or raise Puppet::Error, "There is no resource type #{name}"
        return Bunraku::StandIns.current(kind.name, title) if Bunraku::Channel.ask('native?', kind.name.to_s)

        (listed(kind).find { |each| each.name == title } || kind.new(name: title).tap { |made| kind.properties.each { |each| made.newattr(each) } }).to_resource
      end

      def self.listed(kind)
        kind.instances
      rescue DevError, NotImplementedError
        [] # Not every provider can list its things.
      end
    end

    def self.indirection() Indirection end

    private

    # `name` stands for a type's only namevar.
    def key_of(name)
      name = name.to_s.downcase.to_sym
      name == :name && @kind&.key_attributes&.size == 1 ? @kind.key_attributes.first : name
    end

    def title_attributes() resource_type ? resource_type.bunraku_parse_title(title) : { name: title } end
  end
end
