require_relative '../ral/base'
require_relative 'differences'
require_relative 'node_facts'

module Bunraku
  # The steps of applying one resource of a module's type. Python's transaction decides which are taken, and when.
  module Applying
    class << self
      # `broken` names the providers whose prefetch has ended an earlier process.
      def start(folders, level, broken)
        Plugins.folders = folders
        Encoding.default_internal = nil # As in Puppet's agent, a file is read in the encoding that it is opened with.
        $LOAD_PATH.concat(folders)
        Puppet::Util::Log.level = level.to_sym
        @prefetch_errors = broken.to_h { |name| [name, 'it ended Ruby, or took too long'] }
        @prefetched = Set.new
        @used = Set.new
        @generated = {}
        @current = {}
        nil
      end

      def describe(name)
        type = type_named(name)
        {
          'refreshable' => type.method_defined?(:refresh),
          'generates' => type.method_defined?(:generate),
          'expands' => type.method_defined?(:eval_generate),
          'purgeable' => type.validproperty?(:ensure) ? true : false,
          'namevars' => type.key_attributes.map(&:to_s)
        }
      end

      def default_provider(name) type_named(name).defaultprovider&.name&.to_s end

      # Makes the resource, or gives it the values that were still deferred.
      def declare(number, declaration)
        generated = @generated.delete("#{declaration['type']}[#{declaration['title']}]") unless at(number)
        resource = at(number) || generated || build(declaration)
        generated ? adopt(resource, declaration) : complete(resource, declaration)
        resource.bunraku_path = declaration['path']
        rival = catalog.bunraku_claim(resource) unless generated
        raise ArgumentError, "#{rival.ref} manages the same thing" if rival

        catalog.bunraku_add(number, resource)
        resource.finish if generated
        {
          'provider' => resource.provider&.class&.name&.to_s,
          'name' => (resource.uniqueness_key.first.to_s if resource.isomorphic? && resource.name_var),
          'sensitive' => resource.parameters.select { |_, each| each.sensitive }.keys.map(&:to_s),
          'refreshes itself' => resource.self_refresh? ? true : false,
          'purges' => generated && resource.deleting? ? true : false,
          'first' => resource.depthfirst? ? true : false
        }
      end

      def declared(type, declaration)
        waiting = declaration['deferred'].to_h do |name|
          [name, Puppet::Pops::Evaluator::DeferredValue.new { Channel.ask('resolve', declaration['number'], name) }]
        end
        details = %w[file line tags].to_h { |name| [name.to_sym, declaration[name]] }
        Puppet::Resource.new(
          type, declaration['title'],
          details.merge(catalog: catalog, parameters: declaration['parameters'].merge(waiting), sensitive_parameters: declaration['sensitive'])
        )
      end

      def find(type, title) catalog.bunraku_number(catalog.resource(type, title)) end
      def finish(number) at(number).finish && nil end
      def check(number) at(number).pre_run_check && nil end

      # By kind: the references that it has now, and its automatic edges as pairs of numbers.
      def relationships(number)
        resource = at(number)
        Puppet::Type::RELATIONSHIPS.to_h do |kind|
          edges = resource.public_send("auto#{kind}", catalog)
          pairs = edges.map { |edge| [edge.source, edge.target].map { |each| catalog.bunraku_number(each) } }
          [kind.to_s, [(resource[kind] || []).map(&:to_s), pairs.select { |pair| pair.compact.uniq.size == 2 }]]
        end
      end

      def generate(number) offer(at(number).generate) end
      def expand(number, noop) offer(ready(number, noop).eval_generate) end

      # What the host has and the catalog has not.
      def unmanaged(name)
        offer(type_named(name).instances.reject { |found| catalog.bunraku_twin(found) }.each(&:purging))
      end

      def instances(name) offer(type_named(name).instances, anew: true) end

      # What keeps the resource from having a working provider, in words.
      def lack(number)
        resource = at(number)
        return 'a device to apply it to: it is for `puppet device`' if resource.class.apply_to == :device
        return if resource.suitable?

        chosen = resource.provider&.class
        return "#{chosen.bunraku_lack}, which the provider #{chosen.name} needs" if chosen

        "a suitable provider for #{resource.type} (#{resource.class.bunraku_lacks.join('; ')})"
      end

      # Reads the host, and gives the properties that differ.
      def compare(number, noop)
        resource = ready(number, noop)
        current = @current[number] = resource.retrieve_resource.to_hash
        {
          'provider' => resource.provider&.class&.name&.to_s,
          'noop' => resource.noop? ? true : false,
          'deleting' => resource.deleting? ? true : false,
          'differences' => Differences.of(resource, current)
        }
      end

      # The current value of every property, managed or not.
      def observe(number)
        resource = ready(number, false)
        resource.class.properties.each { |property| resource.newattr(property) }
        resource.send(:set_sensitive_parameters, [])
        Differences.observed(resource, resource.retrieve_resource.to_hash)
      end

      def sync(number, name) at(number).property(name).sync && nil end
      def flush(number) at(number).flush && nil end
      def refresh(number) ready(number, false).refresh && nil end

      def word(number, name)
        property = at(number).property(name)
        Values.printable(property.change_to_s(@current.fetch(number)[name.to_sym], property.should))
      end

      # After the last resource. Gives what failed.
      def conclude
        @used.select { |provider| provider.respond_to?(:post_resource_eval) }.filter_map do |provider|
          provider.post_resource_eval && nil
        rescue StandardError, Unsupported => e
          "post_resource_eval failed for #{label(provider)}: #{Values.printable(e.message)}"
        end
      end

      def keep_for_exit(block) (@at_exit ||= []) << block end

      def leave
        @at_exit.pop.call while @at_exit&.any?
      end

      private

      def catalog() Puppet::Resource::Catalog.instance end
      def at(number) catalog.bunraku_at(number) end
      def label(provider) "the #{provider.resource_type.name} provider #{provider.name}" end

      def type_named(name)
        type = Puppet::Type.type(name) or raise Puppet::Error, "Its file does not define the type #{name}"
        raise Unsupported, "The type #{name}, for a module's provider of it," if type < StandIns::Resource

        type
      end

      def build(declaration)
        type = type_named(declaration['type'])
        type.new(declared(type, declaration))
      end

      # Python may have added to what was generated, as a purge adds `ensure`.
      def adopt(resource, declaration)
        declaration['parameters'].each { |name, value| resource[name] = value unless resource.bunraku_given.key?(name.to_sym) }
        resource.tag(*declaration['tags'])
      end

      def complete(resource, declaration)
        resolved = resource.bunraku_deferred.map(&:to_s) - declaration['deferred']
        return if resolved.empty?

        resolved.each do |name|
          value = declaration['parameters'][name]
          next resource.delete(name) && resource.set_default(name.to_sym) if value.nil?

          resource.bunraku_resolved(name, value, declaration['sensitive'].include?(name))
        end
        resource.validate_resource
        resource.send(:set_sensitive_parameters, declaration['sensitive'].map(&:to_sym))
      end

      # Describes new resources. Python then declares those that it takes.
      def offer(made, anew: false)
        (made.is_a?(Array) ? made : [made]).compact.map do |resource|
          known = catalog.bunraku_number(catalog.resource(resource.ref)) unless anew
          next { 'known' => known } if known

          @generated[resource.ref] = resource
          resource.bunraku_offered = true if resource.respond_to?(:bunraku_offered=)
          given = resource.bunraku_given.transform_values { |value| value.is_a?(Puppet::Provider) ? value.class.name : value }
          {
            'type' => resource.type.to_s, 'title' => resource.title.to_s, 'tags' => resource.tags.to_a,
            'parameters' => given.transform_keys(&:to_s),
            'sensitive' => resource.parameters.select { |_, each| each.sensitive }.keys.map(&:to_s)
          }
        end
      end

      # The resource, with its provider chosen and prefetched.
      def ready(number, noop)
        resource = at(number)
        resource.noop = true if noop
        return resource unless resource.suitable? && resource.provider

        provider = resource.provider.class
        Channel.tell('concludes', label(provider)) if @used.add?(provider) && provider.respond_to?(:post_resource_eval)
        prefetch(provider, resource.class) if provider.respond_to?(:prefetch) && @prefetched.add?(provider)
        error = @prefetch_errors[label(provider)]
        error ? raise(Puppet::Error, "Could not prefetch #{label(provider)}: #{error}") : resource
      end

      def prefetch(provider, type)
        return if @prefetch_errors.key?(label(provider))

        own = catalog.bunraku_all.select { |each| each.instance_of?(type) && (each.provider || each.suitable?) }
        Channel.tell('prefetch', label(provider))
        provider.prefetch(own.select { |each| each.provider.instance_of?(provider) }.to_h { |each| [each.name, each] })
      rescue Exception => e # Whatever a module raises, its other resources must not go on unprefetched.
        @prefetch_errors[label(provider)] = Values.printable(e.message)
      ensure
        Channel.tell('prefetch', nil)
      end
    end
  end

  # A program gets a session of its own, so a daemon that it starts outlives this process.
  class << Puppet::Util::Execution
    private

    def started(pid) Channel.tell('program', pid) end
    def detach() Process.setsid end
  end

  Kernel.send(:define_method, :at_exit) { |&block| Applying.keep_for_exit(block).last }

  # Ruby's warnings are off, but a provider may tell of a failure with `warn`. A library's deprecation has an option.
  Kernel.send(:define_method, :warn) do |*messages, **options|
    Puppet.warning(messages.join("\n")) if messages.any? && options.empty?
    nil
  end
  Kernel.send(:module_function, :warn)

  # Nothing that is read here is ever reused, so no file needs a record.
  def FileAccess.note(_use, path) path end
  def FileAccess.wrote?() true end
  Libraries.define_singleton_method(:in_modules) { |name| Plugins.find(name.delete_suffix('.rb')) }
end
