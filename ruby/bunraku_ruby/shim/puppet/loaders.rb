module Puppet
  module Pops
    module Loader
      # Finds functions and data types by name. One serves for all of Puppet's.
      class Loader
        include Bunraku::Incomplete::Instances

        # A function of any language.
        Loaded = Struct.new(:name) do
          def call(scope, *arguments, &block) scope.call_function(name, arguments, &block) end
        end

        def self.instance() @instance ||= new end

        def load(kind, name)
          case kind
          when :function then Loaded.new(name.to_s) if Bunraku::Channel.ask('code', 'function?', name.to_s)
          when :type then Types.ask('find', name.to_s)
          else raise Bunraku::Unsupported, "Loading a #{kind}"
          end
        end

        def private_loader() self end
        def loaders() Loaders.new end
        def environment() Node::Environment.instance end
      end
    end

    class Loaders
      include Bunraku::Incomplete::Instances

      def self.loaders() new end
      def self.find_loader(*) Loader::Loader.instance end

      %i[private_environment_loader public_environment_loader find_loader private_loader_for_module].each do |name|
        define_method(name) { |*| Loader::Loader.instance }
      end
    end

    # Where the running function was called from.
    module PuppetStack
      def self.stacktrace() Bunraku::Channel.ask('code', 'stack') end
      def self.top_of_stack() stacktrace.first || [] end
    end

    module Evaluator
      extend Bunraku::Incomplete

      # A lambda of the Puppet language, as a block.
      class PuppetProc < Proc
        attr_accessor :bunraku_closure, :parameters

        # What stands for a block in a message.
        def self.lend(block)
          block.is_a?(PuppetProc) ? block.bunraku_closure : block && [block, block.arity.abs]
        end

        def parameter_count() parameters.size end
        def parameter_names() parameters.map { |_, name| name.to_s } end
        def last_captures_rest?() parameters.last&.first == :rest end
        def closure() self end

        def arity
          required = parameters.take_while { |kind, _| kind == :req }.size
          required == parameter_count ? required : -required - 1
        end

        Bunraku::Values.decoder('block') do |number, parameters|
          closure = Bunraku::Values::Held.new(number)
          block = new { |*arguments| Bunraku::Changes.watch(Bunraku::Channel.ask('block', closure, arguments)) }
          block.bunraku_closure = closure
          block.parameters = parameters.map { |parameter| parameter.map(&:to_sym) }
          block
        end
      end

      module EppEvaluator
        def self.epp(scope, file, _environment, arguments = nil) scope.call_function('epp', [file, arguments].compact) end
        def self.inline_epp(scope, text, arguments = nil) scope.call_function('inline_epp', [text, arguments].compact) end
      end

      module Runtime3ResourceSupport
        extend Bunraku::Incomplete

        def self.find_resource_type(scope, name) Puppet::Type.type(name) || scope.find_definition(name) end
        def self.find_resource_type_or_class(scope, name) find_resource_type(scope, name) || scope.find_hostclass(name) end
      end
    end
  end
end
