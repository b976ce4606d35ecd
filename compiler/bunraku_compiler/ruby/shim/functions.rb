module Puppet
  module Functions
    # One `dispatch` block. The compiler checks its types, so here they stay text.
    class Dispatch
      attr_reader :target, :injected

      def initialize(target, complains = false)
        @target = target
        @injected = []
        @description = { required: [], optional: [], repeated: nil, block: %w[none Callable], returns: nil, names: [], complains: complains }
      end

      def param(type, name) add(:required, type, name) end
      alias required_param param
      def optional_param(type, name) add(:optional, type, name) end

      def repeated_param(type, name)
        @description[:repeated] = type.to_s
        @description[:names] << name
      end
      alias optional_repeated_param repeated_param

      def required_repeated_param(type, name)
        param(type, name)
        repeated_param(type, name)
      end

      def block_param(*type_and_name) add_block('required', type_and_name) end
      alias required_block_param block_param
      def optional_block_param(*type_and_name) add_block('optional', type_and_name) end
      def return_type(type) @description[:returns] = type.to_s end
      def scope_param() @injected << :scope end
      def cache_param() @injected << :cache end
      def to_h() @description end

      private

      def add(kind, type, name)
        @description[kind] << type.to_s
        @description[:names] << name
      end

      def add_block(need, type_and_name)
        @description[:block] = [need, type_and_name.size == 2 ? type_and_name[0].to_s : 'Callable']
      end
    end

    class Function
      class << self
        def dispatches() @dispatches ||= [] end
        def aliases() @aliases ||= [] end
        def dispatch(target, &block) dispatches << Dispatch.new(target).tap { |each| each.instance_eval(&block) if block } end
        def argument_mismatch(target, &block) dispatches << Dispatch.new(target, true).tap { |each| each.instance_eval(&block) } end
        def local_types(&block) instance_eval(&block) end
        def type(definition) aliases << definition end
      end

      def initialize(_scope, _loader) end
      def closure_scope() Bunraku::Scope.new(nil) end
      def call_function(name, *arguments, &block) closure_scope.call_function(name, arguments, &block) end
      def call_function_with_scope(scope, name, *arguments, &block) scope.call_function(name, arguments, &block) end
      def inspect() 'the function' end
    end
    class InternalFunction < Function; end

    def self.create_function(name, base = Function, &block)
      function = Class.new(base, &block)
      function.define_singleton_method(:name) { name.to_s }
      if function.dispatches.empty?
        target = name.to_s.split('::').last
        dispatch = Dispatch.new(target).tap(&:optional_block_param)
        adders = { req: :param, opt: :optional_param, rest: :repeated_param }
        function.instance_method(target).parameters.each { |kind, each| dispatch.public_send(adders[kind], 'Any', each) if adders[kind] }
        function.dispatches << dispatch
      end
      Bunraku::Functions.defined[name.to_s] = function
    end
  end

  module Parser
    module Functions
      # A legacy function is a method of the calling scope, and takes its arguments as one array.
      def self.newfunction(name, options = {}, &block)
        Bunraku::Scope.define_method("real_function_#{name}", &block)
        arity = options[:arity] || -1
        Puppet::Functions.create_function(name) do
          dispatch(:run) do
            scope_param
            (arity.negative? ? -arity - 1 : arity).times { |index| param('Any', "argument #{index + 1}") }
            repeated_param('Any', 'arguments') if arity.negative?
          end
          define_method(:run) do |scope, *arguments|
            fits = arity.negative? ? arguments.size >= -arity - 1 : arguments.size == arity
            raise ArgumentError, "'#{name}' does not take #{arguments.size} arguments" unless fits

            result = scope.public_send("real_function_#{name}", arguments)
            result if options[:type] == :rvalue
          end
        end
      end

      def self.function(name) !Bunraku::Loading.busy && Bunraku::Channel.ask('function?', name.to_s) && "function_#{name}" end
      def self.rvalue?(name) !!function(name) end

      # Functions load when they are called, so there is nothing for these to do.
      def self.autoloader() self end
      def self.load(*) true end
      def self.loaded?(*) true end
      def self.loadall(*) true end
    end
  end
end

module Bunraku
  module Functions
    # What `cache_param` gives: a hash for each owner, which lasts one compile.
    module Cache
      def self.retrieve(owner) Functions.instances[[:cache, owner]] ||= {} end
    end

    class << self
      def defined() @defined ||= {} end
      def by_path() @by_path ||= {} end
      def instances() @instances ||= {} end

      # By its path, as a modern function may wrap a legacy one of the same name.
      def load(path, real_path, code, name)
        Loading.evaluate(real_path, code)
        by_path[path] = defined.delete(name) { raise Puppet::Error, "#{path} does not define the function #{name}" }
      end

      def instance(path, name)
        instances[path] ||= (by_path[path] || load(path, *Channel.ask('source', path), name)).new(Scope.new(nil), nil)
      end

      def forget_instances
        instances.clear
        LookupContext.caches.clear
      end
    end

    def load_function(real_path, code, name, path)
      function = Functions.load(path, real_path, code, name)
      { types: function.aliases, dispatches: function.dispatches.map(&:to_h) }
    end

    def function(path, name, number, scope, arguments, block)
      instance = Functions.instance(path, name)
      dispatch = instance.class.dispatches.fetch(number)
      arguments.unshift(*dispatch.injected.map { |kind| kind == :scope ? Scope.new(scope) : Cache })
      instance.__send__(dispatch.target, *arguments, &(block && lambda_of(*block)))
    end

    private

    def lambda_of(number, count)
      block = proc { |*arguments| Channel.ask('block', number, arguments) }
      %i[arity parameter_count].each { |name| block.define_singleton_method(name) { count } }
      block
    end
  end
end
