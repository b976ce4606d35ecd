%w[definition context attributes resource simple_provider].each { |part| require_relative part }

module Puppet
  # The Resource API: a type is a table of attributes, and its provider a plain class with `get` and `set`.
  module ResourceApi
    extend Bunraku::Incomplete

    class << self
      def class_name_from_type_name(name) name.to_s.split('_').map(&:capitalize).join end

      def register_type(table)
        definition = TypeDefinition.new(table)
        namespace = class_name_from_type_name(definition.name)
        Provider.const_set(namespace, ::Module.new) unless Provider.const_defined?(namespace, false)
        Type.newtype(definition.name) do
          extend ResourceType
          include Resource
          bunraku_define(definition)
        end
      end

      def load_provider(name)
        Type.type(name).provider(name)
        constant = class_name_from_type_name(name)
        namespace = Provider.const_get(constant, false)
        return namespace.const_get(constant, false) if namespace.const_defined?(constant, false)

        raise DevError, "puppet/provider/#{name}/#{name}.rb must define Puppet::Provider::#{constant}::#{constant}"
      end

      # Says what is wrong with a provider, as loudly as the setting `strict` asks.
      def complain(message)
        raise DevError, message if Puppet[:strict] == :error

        Puppet[:strict] == :off ? Puppet.debug(message) : Puppet.warn_once('resource api', message, message)
      end
    end

    # What a type of this API can do beyond a classic one.
    module ResourceType
      attr_reader :type_definition

      def my_provider() @my_provider ||= ResourceApi.load_provider(name).new end
      def context() @context ||= PuppetContext.new(type_definition) end

      def title_patterns
        patterns = type_definition.title_patterns.map { |each| Regexp.new(each[:pattern]) }
        return [[/(.*)/m, [[type_definition.namevars.first]]]] if patterns.empty?

        patterns.map { |pattern| [pattern, pattern.names.map { |group| [group.to_sym] }] }
      end

      def instances
        bunraku_get([]).map do |state|
          type_definition.check_schema(state)
          names = state.slice(*type_definition.namevars)
          new(names.merge(title: state[:title] || names.values.join(':'))).tap { |found| found.cache_current_state(state) }
        end
      end

      def bunraku_get(names)
        type_definition.feature?('simple_get_filter') ? my_provider.get(context, names) : my_provider.get(context)
      end

      def bunraku_define(definition)
        @type_definition = definition
        apply_to_device if definition.feature?('remote_resource')
        include Generating if definition.feature?('custom_generate')
        definition.bunraku_all_attributes.each { |name, options| Attribute.define(self, name, options) }
        Type::RELATIONSHIPS.each do |kind|
          (definition.definition[:"auto#{kind}"] || {}).each do |type, titles|
            public_send("auto#{kind}", type.downcase.to_sym) { bunraku_titles(titles) }
          end
        end
      end
    end
  end
end
