module Bunraku
  # Loads and calls modules' functions. Python checks their signatures.
  module Functions
    # A Hiera backend has no value for its key.
    class NotFound < StandardError; end

    @instances = {}

    class << self
      attr_reader :instances
    end

    # Gives its signatures, as JSON text so that Python can tell at once whether it has parsed them before.
    def load_function(path, text, name)
      Code.run('plugin', path, text)
      function = Puppet::Functions.created.delete(name) { raise Puppet::Error, "#{path} does not define the function #{name}" }
      Functions.instances[name] = function.new(nil, Puppet::Pops::Loader::Loader.instance)
      JSON.generate(types: function.aliases, dispatches: function.dispatches.map(&:to_h))
    end

    def load_legacy_function(path, text, name)
      Code.run('plugin', path, text)
      raise Puppet::Error, "#{path} does not define the function #{name}" unless Puppet::Parser::Functions.defined[name]
    end

    def call_function(name, number, frame, block, *arguments)
      function = Functions.instances.fetch(name)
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
      raise NotFound
    end
  end
end
