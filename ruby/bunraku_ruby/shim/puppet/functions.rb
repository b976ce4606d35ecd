module Puppet
  # The modern API for functions.
  module Functions
    # One `dispatch` block. Python checks its types, so here they stay text.
    class Dispatch
      attr_reader :target

      def initialize(target, complains: false)
        @target = target
        @injections = []
        @description = {
          required: [], optional: [], repeated: nil, block: %w[none Callable], returns: nil, names: [], complains: complains
        }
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
      def scope_param() inject(:scope) end
      def cache_param() inject(:cache) end
      def compiler_param() raise Bunraku::Unsupported, 'compiler_param' end
      alias pal_compiler_param compiler_param
      alias script_compiler_param compiler_param
      def to_h() @description end

      # The arguments of the method: the caller's, with the scope and the cache in their places.
      def with_injections(arguments, scope)
        @injections.reverse.each_with_object(arguments.dup) do |(kind, place), all|
          all.insert([place, all.size].min, kind == :scope ? scope : Cache)
        end
      end

      private

      def inject(kind)
        @injections << [kind, @description[:repeated] ? Float::INFINITY : @description[:names].size]
      end

      def add(kind, type, name)
        @description[kind] << type.to_s
        @description[:names] << name
      end

      def add_block(need, type_and_name)
        @description[:block] = [need, type_and_name.size == 2 ? type_and_name.first.to_s : 'Callable']
      end
    end

    # What `cache_param` gives: a hash for each owner.
    module Cache
      @by_owner = {}.compare_by_identity

      def self.retrieve(owner) @by_owner[owner] ||= {} end
    end

    # The body of `local_types`.
    LocalTypes = Struct.new(:aliases) do
      def type(definition) aliases << definition end
    end

    # Has Python choose among a function's signatures, and call the method for it.
    module Dispatcher
      def self.dispatch(function, scope, arguments, &block)
        kind = function.class
        lent = Pops::Evaluator::PuppetProc.lend(block)
        Bunraku::Channel.ask('scope', 'dispatch', scope.bunraku_frame, kind.name, kind.bunraku_path, arguments, lent)
      end
    end

    class Function
      class << self
        attr_accessor :bunraku_path

        def dispatcher() Dispatcher end
        def dispatches() @dispatches ||= [] end
        def aliases() @aliases ||= [] end
        def loader() Pops::Loader::Loader.instance end
        def local_types(&block) LocalTypes.new(aliases).instance_eval(&block) end
        def dispatch(target, &block) add_dispatch(Dispatch.new(target), block) end
        def argument_mismatch(target, &block) add_dispatch(Dispatch.new(target, complains: true), block) end

        private

        def add_dispatch(dispatch, block)
          dispatch.instance_eval(&block) if block
          dispatches << dispatch
        end
      end

      def initialize(_closure_scope, _loader) end
      def loader() Pops::Loader::Loader.instance end
      def call(scope, *arguments, &block) Dispatcher.dispatch(self, scope, arguments, &block) end
      def closure_scope() Parser::Scope.top end
      def call_function(name, *arguments, &block) closure_scope.call_function(name, arguments, &block) end
      def inspect() 'the function' end
    end

    class InternalFunction < Function
      def call_function_with_scope(scope, name, *arguments, &block) scope.call_function(name, arguments, &block) end
    end

    ADDERS = { req: :param, opt: :optional_param, rest: :repeated_param }.freeze

    @created = {}

    class << self
      # By name, until their loader takes them.
      attr_reader :created

      def create_function(name, base = Function, &block)
        function = Class.new(base)
        function.define_singleton_method(:name) { name.to_s }
        function.class_eval(&block)
        function.dispatches << default_dispatch(function) if function.dispatches.empty?
        created[name.to_s] = function
      end

      private

      # Without a `dispatch`, the method of the function's name takes any values.
      def default_dispatch(function)
        dispatch = Dispatch.new(function.name.split('::').last)
        dispatch.optional_block_param
        function.instance_method(dispatch.target).parameters.each do |kind, name|
          dispatch.public_send(ADDERS[kind], 'Any', name) if ADDERS[kind]
        end
        dispatch
      end
    end
  end

  module Pops
    module Functions
      Function = Puppet::Functions::Function
    end
  end
end
