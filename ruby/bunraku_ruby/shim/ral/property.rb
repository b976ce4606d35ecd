module Puppet
  # An attribute whose value is read from the host, compared, and set. Modules' code reads `@should` directly.
  class Property < Parameter
    class << self
      attr_accessor :unmanaged
      attr_writer :idempotent

      def idempotent() @idempotent != false end
      def array_matching() @array_matching || :first end
      def value_name(given) value_collection.match?(given)&.name end
      def value_option(name, option) value_collection.value(name)&.public_send(option) end

      def array_matching=(kind)
        raise ArgumentError, "array_matching is first or all, not #{kind}" unless %i[first all].include?(kind.to_sym)

        @array_matching = kind.to_sym
      end

      def newvalue(name, options = {}, &block)
        value_collection.newvalue(name, options, &block).tap do |allowed|
          define_method(allowed.method, &block) if allowed.method && block
        end
      end
    end

    attr_reader :shouldorig

    def value() should end
    def match_all?() self.class.array_matching == :all end
    def idempotent?() self.class.idempotent end

    def value=(given)
      self.should = given
    end

    def should
      return unless @should

      match_all? ? @should.map { |value| unmunge(value) } : unmunge(@should.first)
    end

    def should=(given)
      @shouldorig = given.is_a?(Array) ? given : [given]
      @should = @shouldorig.each { |value| validate(value) }.map { |value| munge(value) }
    end

    def unsafe_validate(given)
      super
      validate_features_per_value(given)
    end

    def validate_features_per_value(given)
      needed = Array(self.class.value_collection.match?(given)&.required_features)
      return if needed.empty? || provider.nil? || provider.satisfies?(needed)

      raise ArgumentError, "The provider #{provider.class.name} must have features '#{needed.join(', ')}' to set '#{name}' to '#{given}'"
    end

    def retrieve() provider.send(name) end
    def safe_insync?(current) !@should || insync?(current) end
    def property_matches?(current, wanted) current == wanted || current == wanted.to_s end

    def insync?(current)
      return true if @should.empty?
      return @should.any? { |wanted| property_matches?(current, wanted) } unless match_all?

      [@should, @should.map(&:to_s)].include?(current)
    end

    def sync() set(should) end

    # By the block of the value's `newvalue` if it has one, and otherwise by the provider's writer.
    def set(wanted)
      allowed = self.class.value_collection.match?(wanted)
      return send(allowed.method) if allowed&.method && respond_to?(allowed.method)

      allowed&.block ? instance_eval(&allowed.block) : call_provider(wanted)
    end

    def call_provider(wanted)
      fail "#{name} cannot be set without a provider" unless provider
      fail "The provider #{provider.class.name} cannot set #{name}" unless provider.respond_to?("#{name}=")

      provider.send("#{name}=", wanted)
    end

    def is_to_s(current) self.class.format_value_for_display(current) end
    def should_to_s(wanted) self.class.format_value_for_display(wanted) end

    def change_to_s(current, wanted)
      return "defined '#{name}' as #{should_to_s(wanted)}" if current == :absent
      return "undefined '#{name}' from #{is_to_s(current)}" if [:absent, [:absent]].include?(wanted)

      "#{name} changed #{is_to_s(current)} to #{should_to_s(wanted)}"
    end
  end

  # Takes true, false, yes and no, and gives true or false.
  class Property::Boolean < Property
    def unsafe_munge(given) Coercion.boolean(given) end
  end

  # Whether the thing exists.
  class Property::Ensure < Property
    @name = :ensure

    def self.defaultvalues
      newvalue(:present) { able_to(:create).create }
      newvalue(:absent) { able_to(:destroy).destroy }
      defaultto { :present if resource.managed? }
    end

    def default() :present if resource.managed? end
    def retrieve() able_to(:exists?).exists? ? :present : :absent end

    def change_to_s(current, wanted)
      return 'created' if [:absent, nil].include?(current)

      wanted == :absent ? 'removed' : "#{name} changed #{is_to_s(current)} to #{should_to_s(wanted)}"
    end

    private

    # A type may do the work itself.
    def able_to(method)
      [provider, resource].find { |each| each.respond_to?(method) } or
        raise DevError, "Neither the type #{resource.type} nor its provider has the method #{method}"
    end
  end
end
