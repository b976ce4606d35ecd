module Puppet
  class Resource
    # The catalog that is being applied. Python has it, and knows each resource by a number.
    class Catalog
      class DuplicateResourceError < Puppet::Error; end

      def initialize
        @resources = {}
        @numbers = {}.compare_by_identity
        @by_key = {}
      end

      def name() Puppet[:certname] end
      def environment() Puppet[:environment] end
      def classes() resources.select { |each| each.ref.start_with?('Class[') }.map { |each| each.ref[6...-1].downcase } end
      def host_config?() true end
      def resource_refs() resources.map(&:ref) | @by_key.keys.map { |type, key| "#{type}[#{key.first}]" if key.size == 1 }.compact end
      def resource_keys() resource_refs.map { |ref| Resource.type_and_title(ref, nil) } end
      def container_of(resource) @numbers[resource]&.then { |number| at(Bunraku::Channel.ask('catalog', 'container', number)) } end
      def alias(resource, name) @by_key[[Resource.capitalized(resource.type), [name].flatten]] ||= resource end
      def add_resource(*) raise Bunraku::Unsupported, 'catalog.add_resource, in place of `generate`,' end
      %i[add_class tag tags version remove_resource direct_dependents_of].each { |name| undef_method name }

      def resources
        listed = Bunraku::Channel.ask('catalog', 'numbers', @listed&.size)
        @listed = listed if listed
        @in_order = nil if listed
        fetch(@listed.reject { |number| @resources.key?(number) }) unless @in_order
        (@in_order ||= @listed.filter_map { |number| @resources[number] }).dup
      end
      alias vertices resources

      def resource(type, title = nil)
        return if title.nil? && !type.to_s.match?(REFERENCE)

        type, title = Resource.type_and_title(type, title)
        at(Bunraku::Channel.ask('catalog', 'find', type, title.to_s)) || by_names(type, title)
      end

      def bunraku_number(resource) @numbers[resource] end
      def bunraku_at(number) @resources[number] end
      def bunraku_all() @resources.values.grep_v(Bunraku::StandIns::Resource) end

      # The resource of the catalog that manages the same thing.
      def bunraku_twin(resource)
        resource(resource.ref) || (@by_key[key_of(resource)] if resource.isomorphic?)
      end

      def bunraku_add(number, resource)
        resource.catalog = self
        @in_order = nil
        @resources[number] = resource
        @numbers[resource] = number
      end

      # Gives the resource that had these namevars already, if there is one.
      def bunraku_claim(resource)
        return unless resource.isomorphic? && resource.uniqueness_key.any?

        owner = @by_key[key_of(resource)] ||= resource
        owner unless owner.equal?(resource)
      end

      private

      def key_of(resource) [Resource.capitalized(resource.type), resource.uniqueness_key] end

      def by_names(type, title)
        kind = Puppet::Type::TYPES[type.downcase.to_sym] or return
        @by_key[[type, kind.bunraku_parse_title(title).values_at(*kind.key_attributes.sort)]]
      rescue Puppet::Error
        nil # No resource can have a title that fits no pattern.
      end

      def at(number)
        fetch([number]) if number && !@resources.key?(number)
        @resources[number]
      end

      # Python describes only those that it applies itself.
      def fetch(numbers)
        return if numbers.empty?

        Bunraku::Channel.ask('catalog', 'describe', numbers).each do |declaration|
          number = declaration['number']
          resource = stand_in(declaration)
          resource.bunraku_path = declaration['path']
          resource.bunraku_number = number
          bunraku_add(number, resource)
        end
      end

      def stand_in(declaration)
        type, title = declaration.values_at('type', 'title')
        if declaration['container']
          made = Bunraku::StandIns.type(:component).new(title: "#{type}[#{title}]")
          return made.tap { made.define_singleton_method(:ref) { made.title } }
        end
        kind = Bunraku::StandIns.type(type.downcase.to_sym)
        declaration['parameters'].select! { |name, _| kind.validattr?(name) }
        kind.new(Bunraku::Applying.declared(kind, declaration))
      end
    end
  end

  class Node
    class Environment
      def to_s() Puppet[:environment].to_s end
      def each_plugin_directory(&block) Bunraku::Plugins.folders.each(&block) end
    end
  end
end
