module Bunraku
  # A variable's name, with the keys that the code goes on to apply to its value. See digging.py.
  class Path < String
    attr_reader :bunraku_keys

    def initialize(name, *keys)
      super(name)
      @bunraku_keys = keys
    end
  end

  # A place in the compile from which Ruby is called: a class's body, say, or one turn of a lambda in it.
  Frame = Struct.new(:number, :body) do
    # As in Puppet, all the places in one body share a Scope.
    def scope() Puppet::Parser::Scope.of_body(body) end
    def enter(template: false, &block) scope.bunraku_at(self, template, &block) end
    def bunraku_parts() ['held', number] end

    Values.decoder('frame') { |number, body| new(number, body) }
  end
end

module Puppet
  module Parser
    # What legacy functions run in, and what templates call `scope`.
    class Scope
      include Util::Logging
      include Util::Errors

      # Puppet's other public methods. Any other unknown name is a NoMethodError, there as here.
      LACKING = %i[
        class_set defaults define_settings effective_symtable has_enclosing_scope? is_default? lookup_qualified_variable
        merge_settings new_match_scope newscope push_ephemerals qualified_scope set_facts set_match_data
        set_server_facts set_trusted variable_not_found with_parameter_scope without_ephemeral_scopes
      ].freeze
      # These may read a variable that the calling code has changed.
      READ_VARIABLES = /template|epp|getvar|lookup|hiera|\A(?:include|contain|require)\z/.freeze

      @by_body = {}

      class << self
        def of_body(number) @by_body[number] ||= new(Bunraku::Frame.new(number, number)) end
        def top() @top ||= Bunraku::Channel.ask('scope', 'top').scope end
        def true?(value) !['', :undef, nil, false].include?(value) end
        def number?(value) value.is_a?(Numeric) ? value : Integer(value, exception: false) || Float(value, exception: false) end
      end

      attr_reader :bunraku_frame

      def initialize(frame)
        @bunraku_frame = frame
        @bunraku_below = []
      end

      def lookupvar(name, _options = nil)
        raise ParseError, "A variable's name is a String, not a #{name.class}" unless name.is_a?(String)

        bunraku_find(name).fetch(0) { bunraku_unknown(name) }
      end
      alias [] lookupvar

      def exist?(name) bunraku_ask('exist?', name) end
      def include?(name) !bunraku_find(name).first.nil? end
      def bound?(name) bunraku_ask('bound?', name) end
      alias has_local_variable? bound?
      def get_local_variable(name) lookupvar(name) if bound?(name) end
      def undef_as(default, value) value.nil? || value == :undef ? default : value end

      def setvar(name, value, _options = nil)
        bunraku_ask('assign', name, value)
        @bunraku_visible = nil
        bunraku_watch(name, value)
      end
      alias []= setvar

      def to_hash(recursive = true, with_undef = false)
        return Bunraku::Variables.new(self) if @bunraku_template && recursive && !with_undef

        bunraku_variables(recursive, with_undef)
      end

      def with_local_scope(variables, &block) bunraku_at(bunraku_ask('child', variables), @bunraku_template, &block) end
      def with_global_scope() yield find_global_scope end
      def with_guarded_scope() bunraku_at(@bunraku_frame, @bunraku_template) { yield } end

      # The older way to local variables. They end with the call, if `pop_ephemerals` has not ended them before.
      def ephemeral_level() @bunraku_below.size end
      def new_ephemeral(*) ephemeral_from({}) end

      def ephemeral_from(variables, *)
        raise Bunraku::Unsupported, 'Setting match variables' unless variables.is_a?(Hash)

        @bunraku_below += [@bunraku_frame]
        @bunraku_frame = bunraku_ask('child', variables)
        @bunraku_visible = nil
      end

      def pop_ephemerals(level)
        @bunraku_frame = @bunraku_below.fetch(level, @bunraku_frame)
        @bunraku_below = @bunraku_below.first(level)
        @bunraku_visible = nil
      end

      def call_function(name, arguments, &block)
        Bunraku::Changes.report if name.match?(READ_VARIABLES)
        bunraku_call('call', name, arguments, block)
      end

      # `function_NAME([...])`. A legacy function in Ruby becomes a method when its file is loaded.
      def method_missing(method, *arguments, &block)
        raise Bunraku::Unsupported, "Puppet::Parser::Scope##{method}" if LACKING.include?(method)
        return super unless method.start_with?('function_')

        name = method.to_s.delete_prefix('function_')
        Functions.check_arguments(name, arguments)
        return super unless Functions.load_for_scope(name)
        return __send__(method, *arguments) if Functions.defined[name]

        Bunraku::Changes.report if name.match?(READ_VARIABLES)
        bunraku_call('call as given', name, arguments.first, block)
      end

      def respond_to_missing?(method, _private)
        method.start_with?('function_') && Functions.function(method.to_s.delete_prefix('function_')) != false
      end

      def compiler() Compiler.instance end
      def catalog() compiler.catalog end
      def environment() compiler.environment end
      def findresource(type, title = nil) catalog.resource(type, title) end
      def find_hostclass(name) environment.find_hostclass(name) end
      def find_definition(name) environment.find_definition(name) end
      def lookuptype(name) find_definition(name) || find_hostclass(name) end
      def transform_and_assert_classnames(names) names.map { |name| name.to_s.downcase.delete_prefix('::') } end

      def resource() bunraku_ask('resource') end
      def source() bunraku_ask('source') end
      def tags() resource.tags end
      def parent() bunraku_ask('declarer')&.scope end
      def parent_module_name() parent&.source&.module_name end
      def inherited_scope() bunraku_ask('inherited')&.scope end
      def enclosing_scope() parent&.find_global_scope end
      def find_global_scope() bunraku_ask('global').scope end
      def class_scope(name) bunraku_ask('class', name.respond_to?(:name) ? name.name.to_s : name)&.scope end
      def is_topscope?() equal?(Scope.top) end
      def is_nodescope?() resource.type == 'Node' end
      def is_classscope?() resource.class? end

      def lookupdefaults(type)
        bunraku_ask('defaults', type).to_h { |name, value| [name.to_sym, Resource::Param.new(name: name, value: value)] }
      end

      def to_s() "Scope(#{resource})" end
      def inspect() 'scope' end

      # The rest is for the shim. Legacy functions run as methods of this class, so the names keep out of their way.

      def bunraku_at(frame, template)
        before = [@bunraku_frame, @bunraku_below, @bunraku_template, @bunraku_visible]
        @bunraku_visible = nil
        @bunraku_frame = frame
        @bunraku_template = template
        yield self
      ensure
        @bunraku_frame, @bunraku_below, @bunraku_template, @bunraku_visible = before
      end

      # An array that holds the variable's value, or is empty.
      def bunraku_find(name)
        found = bunraku_ask('find', name, name.is_a?(Bunraku::Path) ? name.bunraku_keys : nil)
        found.each { |value| bunraku_watch(name, value) }
      end

      def bunraku_variables(recursive, with_undef = false)
        variables = bunraku_ask('variables', recursive ? true : false)
        with_undef ? variables : variables.compact
      end

      # The innermost variables and the names of all others, fetched at once because templates ask for many.
      def bunraku_visible() @bunraku_visible ||= bunraku_ask('visible') end

      def bunraku_watch(name, value)
        frame = @bunraku_frame
        Bunraku::Changes.watch(value) { Bunraku::Channel.tell('scope', 'rebind', frame, name, value) }
      end

      private

      def bunraku_ask(question, *arguments) Bunraku::Channel.ask('scope', question, @bunraku_frame, *arguments) end

      def bunraku_call(question, name, arguments, block)
        Bunraku::Changes.watch(bunraku_ask(question, name.to_s, Array(arguments), Pops::Evaluator::PuppetProc.lend(block)))
      rescue Bunraku::Functions::NotFound
        throw :no_such_key
      end

      def bunraku_unknown(name)
        throw :undefined_variable
      rescue UncaughtThrowError
        bunraku_ask('unknown', name)
      end
    end
  end
end
