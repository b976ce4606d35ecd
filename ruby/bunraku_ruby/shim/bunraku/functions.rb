module Bunraku
  # Loads and calls modules' functions. Python checks their signatures.
  module Functions
    # A Hiera backend has no value for its key.
    class NotFound < StandardError; end

    @instances = {}

    class << self
      # By the path of their file.
      attr_reader :instances
    end

    # Gives its signatures, as JSON text so that Python can tell at once whether it has parsed them before.
    def load_function(real_path, text, name, path)
      Code.run('plugin', real_path, text)
      function = Puppet::Functions.created.delete(name) { raise Puppet::Error, "#{path} does not define the function #{name}" }
      function.bunraku_path = path
      Functions.instances[path] = function.new(nil, Puppet::Pops::Loader::Loader.instance)
      own_call = function.instance_method(:call).owner != Puppet::Functions::Function
      JSON.generate(types: function.aliases, dispatches: function.dispatches.map(&:to_h), own_call: own_call)
    end

    def load_legacy_function(real_path, text, name, path)
      Code.run('plugin', real_path, text)
      raise Puppet::Error, "#{path} does not define the function #{name}" unless Puppet::Parser::Functions.defined[name]
    end

    # For a function that defines `call` itself, and so sees its arguments before any signature does.
    def call_own(path, frame, block, *arguments)
      watching(frame, arguments) { |scope| Functions.instances.fetch(path).call(scope, *arguments, &block) }
    end

    def call_function(path, number, frame, block, *arguments)
      function = Functions.instances.fetch(path)
      dispatch = function.class.dispatches.fetch(number)
      watching(frame, arguments) do |scope|
        function.__send__(dispatch.target, *dispatch.with_injections(arguments, scope), &block)
      end
    end

    def call_legacy_function(name, frame, *arguments)
      watching(frame, arguments) { |scope| scope.__send__("function_#{name}", arguments.dup) }
    end

    private

    def watching(frame, arguments)
      arguments.each_with_index do |argument, index|
        Changes.watch(argument) { Channel.tell('argument changed', index, argument) }
      end
      catch(:no_such_key) { return frame.enter { |scope| yield scope } }
      raise NotFound, NotFound.name, [] # Most lookups miss, and a backtrace would cost more than the rest of one.
    end
  end
end
