module Puppet
  module Parser
    # The legacy API. A function is a method of the calling scope, and takes its arguments as one array.
    module Functions
      # Functions load when they are called, so all that this can do is load one early.
      module Autoloader
        def self.load(name, *) Functions.function(name) != false end
        def self.loaded?(name) Functions.defined.key?(File.basename(name.to_s, '.rb')) end
        def self.loadall(*) true end
      end

      @defined = {}
      @callable = {}

      class << self
        attr_reader :defined

        def newfunction(name, options = {}, &body)
          name = name.to_s
          info = defined[name] = { name: "function_#{name}", arity: options[:arity] || -1, type: options[:type] || :statement }
          Scope.define_method("real_function_#{name}", &body)
          Scope.define_method("function_#{name}") do |*arguments|
            Functions.check_arguments(name, arguments, info[:arity])
            result = __send__("real_function_#{name}", arguments.first)
            Functions.returned(result) if info[:type] == :rvalue
          end
          # A file may define more functions than the one that it is named for.
          Bunraku::Channel.tell('legacy function', name)
          info
        end

        def check_arguments(name, arguments, arity = -1)
          given = arguments.first
          raise ArgumentError, "function_#{name} takes its arguments as one array" unless given.is_a?(Array)
          return if arity.negative? ? given.size >= -arity - 1 : given.size == arity

          raise ArgumentError, "'#{name}' expects #{arity.negative? ? "at least #{-arity - 1}" : arity} arguments, got #{given.size}"
        end

        # A result is copied on its way out, with nil for each :undef.
        def returned(value)
          case value
          when Array then value.map { |item| returned(item) }
          when Hash then value.each_with_object({}) { |(key, item), copy| copy[returned(key)] = returned(item) }
          else :undef.equal?(value) ? nil : value
          end
        end

        # Whether `function_NAME` can be called. Unlike Puppet, that reaches modern functions too.
        def load_for_scope(name) @callable[name] ||= Bunraku::Channel.ask('code', 'load legacy function', name) end

        def function(name, *)
          name = name.to_s
          (defined.key?(name) || Bunraku::Channel.ask('code', 'legacy function?', name)) && "function_#{name}"
        end

        def rvalue?(name, *) function(name) && defined.dig(name.to_s, :type) != :statement end
        def arity(name, *) (function(name) && defined.dig(name.to_s, :arity)) || -1 end
        def autoloader() Autoloader end
      end
    end
  end
end
