module Puppet
  # Declaring a type's attributes, its names and its automatic relationships.
  class Type
    METAPARAMETERS = {}
    RELATIONSHIPS = %i[require subscribe before notify].freeze

    class << self
      def initvars
        @parameter_classes = {}
        @property_classes = {}
        @automatic = RELATIONSHIPS.to_h { |kind| [kind, {}] }
      end

      def newparam(name, options = {}, &block)
        made = attribute_class(name, 'Parameter', options[:parent] || Parameter, options[:attributes], &block)
        made.required_features = options[:required_features] if options[:required_features]
        made.isnamevar if options[:namevar]
        define_method("#{name}?") { true if [true, :true].include?(self[name]) } if options[:boolean]
        @parameter_classes[made.name] = made
      end

      def newproperty(name, options = {}, &block)
        raise DevError, "The type #{self.name} already has a property #{name}" if validproperty?(name)

        made = attribute_class(name, '', options[:parent] || Property, options.reject { |key, _| key == :parent }) do
          define_method(:retrieve) { provider.send(options[:retrieve]) } if options[:retrieve]
          class_eval(&block) if block
        end
        @property_classes[made.name] = made
      end

      def ensurable(&block) newproperty(:ensure, parent: Property::Ensure, &(block || proc { defaultvalues })) end
      def ensurable?() %i[exists? create destroy].all? { |method| public_method_defined?(method) } end
      def needs_ensure_retrieved() true end

      # `ensure` comes first.
      def properties() @property_classes.values.partition { |each| each.name == :ensure }.flatten end
      def validproperties() @property_classes.keys end
      def validproperty?(name) @property_classes.fetch(name.to_sym, false) end
      def propertybyname(name) @property_classes[name] end
      def parameters() @parameter_classes.keys end
      def paramclass(name) @parameter_classes[name] end
      def validparameter?(name) @parameter_classes.key?(name) || METAPARAMETERS.key?(name) end
      def metaparams() METAPARAMETERS.keys end
      def eachmetaparam(&block) metaparams.each(&block) end
      def metaparam?(name) METAPARAMETERS.key?(name.to_sym) end
      def metaparamclass(name) METAPARAMETERS[name&.to_sym] end
      def relationship_params() METAPARAMETERS.values_at(*RELATIONSHIPS) end
      def attrclass(name) @property_classes[name] || @parameter_classes[name] || METAPARAMETERS[name] end
      def attrtype(name) (:property if validproperty?(name)) || (:param if paramclass(name)) || (:meta if metaparam?(name)) end
      def validattr?(name) name.to_sym == :name || !attrclass(name.to_sym).nil? end
      alias valid_parameter? validattr?

      # In the order in which a resource takes them.
      def allattrs() key_attributes | (parameters & [:provider]) | properties.map(&:name) | parameters | metaparams end

      def key_attribute_parameters() @parameter_classes.values.select { |each| each.isnamevar? || each.name == :name } end
      def key_attributes() key_attribute_parameters.map(&:name) end
      def parameters_to_include() [] end
      def isomorphic?() @isomorphic != false end

      def title_patterns
        raise DevError, "The type #{name} has several namevars, and so needs title_patterns" if key_attributes.size > 1

        key_attributes.map { |key| [/(.*)/m, [[key]]] }
      end

      # What a title says about the attributes.
      def bunraku_parse_title(title)
        return { name: title.to_s } unless title_patterns

        title_patterns.each do |pattern, fields|
          groups = pattern.match(title.to_s)&.captures or next
          return fields.zip(groups).to_h { |(key, change), group| [key, change ? change.call(group) : group] }
        end
        raise Puppet::Error, "No title pattern of the type #{name} matches '#{title}'"
      end

      # A check of the whole resource. It waits for deferred values.
      def validate(&block)
        define_method(:unsafe_validate, &block)
        define_method(:validate) { unsafe_validate if bunraku_deferred.empty? }
      end

      # A later block for a type takes the place of an earlier one.
      RELATIONSHIPS.each do |kind|
        define_method("auto#{kind}") { |type, &block| @automatic[kind][type] = block }
        define_method("eachauto#{kind}") { |&block| @automatic[kind].each(&block) }
      end

      { host: :host, device: :device, all: :both }.each { |word, target| define_method("apply_to_#{word}") { @apply_to = target } }
      def apply_to() @apply_to || :host end

      def newmetaparam(name, options = {}, &block)
        METAPARAMETERS[name.to_sym] = attribute_class(name, 'MetaParam', options[:parent] || Parameter, { metaparam: true }, &block)
      end

      private

      def attribute_class(name, prefix, parent, settings, &block)
        made = Bunraku::Subclasses.make(parent, name, self, "#{prefix}#{name.to_s.capitalize}", settings)
        made.class_eval(&block) if block
        made
      end
    end

    # The agent checks these and acts on them. Here they only take the form that modules' code expects.
    newmetaparam(:noop) { munge { |given| resource.noop = Coercion.boolean(given) } }
    newmetaparam(:schedule)
    newmetaparam(:audit) { munge { |given| [given].flatten.map(&:to_sym) } }
    newmetaparam(:loglevel) do
      defaultto :notice
      munge { |given| given.to_sym == :verbose ? :info : given.to_sym }
    end
    newmetaparam(:alias) { munge { |given| [given].flatten } }
    newmetaparam(:tag) { munge { |given| [given].flatten.each { |word| resource.tag(word) } } }
    RELATIONSHIPS.each do |kind|
      newmetaparam(kind) do
        munge { |given| (given.is_a?(Array) ? given : [given]).flatten.map { |each| Puppet::Resource.new(each.to_s) } }
      end
    end
    newmetaparam(:stage)
  end
end
