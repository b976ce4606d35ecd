module Puppet
  # One attribute of one resource. Its class is what `newparam` makes.
  class Parameter
    extend Bunraku::BaseClass
    extend Bunraku::Documented
    extend Util
    include Util
    include Util::Errors
    include Util::Logging

    class << self
      attr_reader :name, :value_collection, :required_features
      attr_accessor :metaparam

      def initvars() @value_collection = ValueCollection.new end
      def newvalues(*names) value_collection.newvalues(*names) end
      def aliasvalue(name, other) value_collection.aliasvalue(name, other) end
      def validate(&block) define_method(:unsafe_validate, &block) end
      def munge(&block) define_method(:unsafe_munge, &block) end
      def unmunge(&block) define_method(:unsafe_unmunge, &block) end
      def sensitive(always = nil, &block) define_method(:is_sensitive, &(block || proc { always })) end
      def nodefault() undef_method(:default) if method_defined?(:default) end
      def isnamevar() @isnamevar = @required = true end
      def isnamevar?() @isnamevar end
      def isrequired() @required = true end
      def required?() @required end

      def defaultto(value = nil, &block)
        raise DevError, "The default of #{name} needs a value or a block" if value.nil? && !block

        define_method(:default, &(block || proc { value }))
      end

      def required_features=(features)
        @required_features = Array(features).flatten.map { |feature| feature.to_s.downcase.to_sym }
      end

      # As a manifest would have it.
      def format_value_for_display(value)
        case value
        when Array then "[#{value.map { |item| format_value_for_display(item) }.join(', ')}]"
        when Hash then "{#{value.map { |pair| pair.map { |part| format_value_for_display(part) }.join(' => ') }.join(', ')}}"
        when nil then 'undef'
        when Numeric, true, false, Pops::Types::PSensitiveType::Sensitive then value.to_s
        when Regexp then value.inspect
        else "'#{Bunraku::Values.printable(value).gsub("'") { "\\'" }}'"
        end
      end
    end

    attr_accessor :resource, :parent, :sensitive

    def initialize(resource:, value: nil, should: nil)
      @resource = resource
      self.value = value || should if value || should
    end

    def name() self.class.name end
    def to_s() name.to_s end
    def inspect() "#{resource}/#{name}" end
    def provider() resource.provider end
    def required?() self.class.required? end
    def isnamevar?() self.class.isnamevar? end
    def metaparam?() self.class.metaparam end
    def noop() resource.noop? end
    def file() resource.file end
    def line() resource.line end
    def tags() resource.tags << name.to_s end
    def path() "#{resource.path}/#{name}" end
    alias bunraku_log_source path
    def log(message) send_log(resource[:loglevel], message) end
    def format(template, *values) template % values.map { |value| sensitive ? '[redacted]' : value.to_s } end

    def value() @value.nil? ? nil : unmunge(@value) end

    def value=(given)
      validate(given)
      @value = munge(given)
    end

    def unsafe_validate(given) self.class.value_collection.validate(given) end
    def unsafe_munge(given) self.class.value_collection.munge(given) end
    def unsafe_unmunge(value) value end
    def unmunge(value) deferred?(value) ? value : unsafe_unmunge(value) end

    def validate(given)
      unsafe_validate(given) unless deferred?(given)
    rescue ArgumentError => e
      raise Puppet::Error, e.message, e.backtrace
    end

    def munge(given)
      deferred?(given) ? given : unsafe_munge(given)
    rescue Puppet::Error
      raise
    rescue StandardError => e
      raise DevError, "#{name} cannot take this value: #{e.message}", e.backtrace
    end

    private

    def deferred?(value) value.is_a?(Pops::Evaluator::DeferredValue) end
  end

  # Takes true, false, yes and no, and gives true or false.
  class Parameter::Boolean < Parameter
    def self.initvars() super.newvalues(*Coercion.boolean_values) end
    def unsafe_munge(given) Coercion.boolean(given) end
  end

  # Takes an absolute path.
  class Parameter::Path < Parameter
    def self.accept_arrays(accepted = true) @accept_arrays = accepted end
    def self.arrays?() @accept_arrays end

    def validate_path(given)
      fail "#{name} takes one path, and not an array" if given.is_a?(Array) && !self.class.arrays?
      fail "#{name} must be a fully qualified path" unless Array(given).all? { |path| absolute_path?(path) }
      given
    end

    def unsafe_validate(given) validate_path(given) end
    def unsafe_munge(given) given end
  end

  # Takes a package manager's options: words, and hashes of an option and its value.
  class Parameter::PackageOptions < Parameter
    def unsafe_munge(given)
      (given.is_a?(Array) ? given : [given]).map do |option|
        next option.to_h { |key, value| [quote(key), quote(value)] } if option.is_a?(Hash)

        option.is_a?(String) ? quote(option) : fail('An option is a string or a hash')
      end
    end

    def quote(word) word.include?(' ') ? "\"#{word.gsub('"') { '\"' }}\"" : word end
  end
end
