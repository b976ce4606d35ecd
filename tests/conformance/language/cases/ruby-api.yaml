# What Ruby code asks of Puppet's API.
- name: type-readers
  manifest: |
    notify { 'r': message => [m::f(Integer[1, 5], Array[String, 1], Struct[{a => Integer, Optional[b] => String}], Optional[M::Tier], M::Tier)] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(range, list, struct, optional, tier)
          [range.from, range.to, range.each.to_a, list.element_type.to_s, list.size_type.from, struct.elements.map(&:name),
           struct.elements.map { |each| each.value_type.name }, optional.optional_type.name, tier.resolved_type.values, tier.to_s,
           tier.class.name, range.is_a?(Puppet::Pops::Types::PNumericType), range.instance?(3), list.generalize.to_s]
        end
      end
    modules/m/types/tier.pp: |
      type M::Tier = Enum['silver', 'gold']

- name: type-factory
  manifest: |
    notify { 'r': message => [m::f().map |$t| { "${t}" }] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          types = Puppet::Pops::Types
          factory = types::TypeFactory
          [factory.array_of(factory.string), factory.hash_of(factory.range(1, 2), factory.string), factory.optional(factory.enum('a')),
           factory.resource('file', '/a'), types::PStringType::DEFAULT, types::TypeParser.singleton.parse('Variant[Integer, Undef]'),
           types::TypeCalculator.infer([1, 2]), types::TypeCalculator.singleton.infer_set(['a'])]
        end
      end

- name: which-error-a-call-raises
  manifest: |
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          calls = [['lookup', 'absent'], ['fail', 'no'], ['length'], ['no_such_function']]
          calls.map do |call|
            call_function(*call)
          rescue Puppet::DataBinding::LookupError then 'lookup'
          rescue Puppet::ParseError then 'parse'
          rescue ArgumentError then 'argument'
          end
        end
      end

- name: an-unknown-variable-can-be-caught
  manifest: |
    notify { 'r': message => [f()] }
  files:
    modules/m/lib/puppet/parser/functions/f.rb: |
      Puppet::Parser::Functions.newfunction(:f, type: :rvalue) do |arguments|
        caught = true
        catch(:undefined_variable) { lookupvar('absent'); caught = false }
        [caught, exist?('absent'), include?('absent')]
      end

- name: an-unknown-variable
  manifest: |
    notify { 'r': message => [f()] }
  files:
    modules/m/lib/puppet/parser/functions/f.rb: |
      Puppet::Parser::Functions.newfunction(:f, type: :rvalue) do |arguments|
        begin
          lookupvar('absent').inspect
        rescue ArgumentError
          'raised'
        end
      end

- name: a-legacy-functions-state-belongs-to-its-scope
  manifest: |
    class one { notify { "one ${f()} ${[1].map |$x| { f() }}": } }
    class two { notify { "two ${f()}": } }
    include one, two
  files:
    modules/m/lib/puppet/parser/functions/f.rb: |
      Puppet::Parser::Functions.newfunction(:f, type: :rvalue) do |arguments|
        @count = @count.to_i + 1
      end

- name: what-a-scope-knows
  manifest: |
    class base { $inherited = 1 }
    class m::outer { m::inner { 'i': } }
    define m::inner ($port = 80, $undefined = undef) { $own = 2
      notify { 'r': message => m::f() } }
    include m::outer
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f', Puppet::Functions::InternalFunction) do
        dispatch(:f) { scope_param; repeated_param 'Any', :arguments }
        def f(scope)
          [scope.resource.ref, scope.resource.to_hash.inspect, scope.resource[:port], scope.source.name, scope.source.type.to_s, scope.source.line,
           scope.source.arguments.keys, scope.parent.source.name, scope.bound?('own'), scope.bound?('kernel'), scope.to_hash(false).keys.sort,
           scope.is_topscope?, scope.find_global_scope.is_topscope?, scope.to_s, scope.resource.line,
           scope.with_local_scope('extra' => 5) { scope.call_function('inline_epp', ['<%= $extra %>']) }]
        end
      end

- name: what-the-catalog-knows
  manifest: |
    class k { file { '/a/': mode => '0644', tag => 'web' } }
    include k
    @notify { 'v': }
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f', Puppet::Functions::InternalFunction) do
        dispatch(:f) { scope_param; repeated_param 'Any', :arguments }
        def f(scope)
          catalog = scope.catalog
          file = catalog.resource('File[/a]')
          [file.ref, file.to_hash.inspect, file.tags.to_a.sort, file.tagged?('k'), file.builtin_type?, file.uniqueness_key, file.line,
           file.equal?(scope.findresource('file', '/a/')), catalog.container_of(file).ref, catalog.resources.map(&:ref),
           catalog.resource(:notify, 'v').virtual?, catalog.classes, catalog.resource('File[/b]').nil?, file.parameters[:mode].value]
        end
      end

- name: a-function-changes-a-resource
  manifest: |
    file { '/a': mode => '0644', owner => 'ann' }
    @notify { 'v': }
    m::f()
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f', Puppet::Functions::InternalFunction) do
        dispatch(:f) { scope_param; repeated_param 'Any', :arguments }
        def f(scope)
          file = scope.findresource('File[/a]')
          file[:mode] = '0600'
          file.tag('changed')
          file.delete(:owner)
          scope.findresource('Notify[v]').virtual = false
          nil
        end
      end

- name: a-function-adds-a-resource
  manifest: |
    class k { m::f() }
    class late ($p = 0) { notify { "late ${p}": } }
    include k
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f', Puppet::Functions::InternalFunction) do
        dispatch(:f) { scope_param; repeated_param 'Any', :arguments }
        def f(scope)
          resource = Puppet::Parser::Resource.new('notify', 'added', scope: scope, source: scope.source)
          resource.set_parameter(:message, 'hello')
          scope.compiler.add_resource(scope, resource)
          scope.compiler.evaluate_classes({ 'late' => { 'p' => 1 } }, scope, false)
          nil
        end
      end

- name: a-function-removes-a-defined-resource
  manifest: |
    define d { notify { "in ${title}": } }
    d { ['kept', 'dropped']: }
    m::f()
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f', Puppet::Functions::InternalFunction) do
        dispatch(:f) { scope_param; repeated_param 'Any', :arguments }
        def f(scope)
          found = scope.findresource('D[dropped]')
          scope.compiler.resources.delete(found)
          scope.catalog.remove_resource(found)
          nil
        end
      end

- name: a-resource-as-a-result
  manifest: |
    notify { 'a': }
    notify { 'b': require => m::f() }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          closure_scope.findresource('Notify', 'a')
        end
      end

- name: what-a-block-tells
  manifest: |
    notify { 'r': message => [m::f() |$a, $b = 2, *$c| { [$a, $b, $c] }] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        dispatch(:f) { block_param }
        def f(&block)
          [block.arity, block.parameters.map { |pair| pair.join(' ') }, yield(1), call_function('with', 4, 5, 6, &block)]
        end
      end

- name: a-ruby-block-for-a-function
  manifest: |
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          call_function('map', [1, 2]) { |number| number * 2 }
        end
      end

- name: a-ruby-block-that-jumps-out
  manifest: |
    notify { 'r': message => [m::f(), m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          first = call_function('each', [1, 2]) { |number| break [number] }
          thrown = catch(:done) { call_function('map', [3]) { |number| throw :done, [number] } }
          [first, thrown, call_function('upcase', 'a')]
        end
      end

- name: the-compiles-parts-as-results
  manifest: |
    $parts = f()
    notify { 'r': message => [$parts[0], "${parts[1]}", $parts[2], $parts[3]['kernel']] }
  files:
    modules/m/lib/puppet/parser/functions/f.rb: |
      Puppet::Parser::Functions.newfunction(:f, type: :rvalue) do |arguments|
        list = ['a']
        [list, environment, list, to_hash]
      end

- name: a-function-with-its-own-call
  manifest: |
    notify { 'r': message => [m::f(1), m::f('a'), m::g(2) |$n| { $n * 2 }] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        dispatch(:number) { param 'Integer', :value }
        dispatch(:text) { param 'String', :value }
        def call(scope, *arguments) [arguments, self.class.dispatcher.dispatch(self, scope, arguments)] end
        def number(_) 'number' end
        def text(_) 'text' end
      end
    modules/m/lib/puppet/functions/m/g.rb: |
      Puppet::Functions.create_function(:'m::g') do
        dispatch(:g) { param 'Integer', :value; block_param }
        def call(scope, value, &block) super(scope, value + 1, &block) end
        def g(value) yield value end
      end

- name: to-data
  manifest: |
    $list = [1]
    notify { 'r': message => [m::f({'a' => $list, 'b' => [$list, {1 => default}, /x/, Sensitive('s')]})] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(value)
          converter = Puppet::Pops::Serialization::ToDataConverter
          [converter.convert(value, rich_data: true), converter.convert(value, rich_data: true, local_reference: false)].map(&:to_json)
        end
      end

- name: the-scope-among-the-parameters
  manifest: |
    notify { 'r': message => [m::f('a')] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f', Puppet::Functions::InternalFunction) do
        dispatch(:f) { param 'String', :first; scope_param; cache_param }
        def f(first, scope, cache) [first, scope.is_topscope?, cache.retrieve(self)] end
      end

- name: loaders
  manifest: |
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f', Puppet::Functions::InternalFunction) do
        dispatch(:f) { scope_param; repeated_param 'Any', :arguments }
        def f(scope)
          loader = scope.compiler.loaders.private_environment_loader
          [loader.load(:function, 'upcase').call(scope, 'a'), loader.load(:function, 'absent').nil?,
           Puppet::Parser::Functions.function(:template), Puppet::Parser::Functions.function(:'m::f')]
        end
      end

- name: where-a-function-was-called
  manifest: |
    notify { 'r': message => m::f() }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          file, line = Puppet::Pops::PuppetStack.top_of_stack
          [File.basename(file), line]
        end
      end

- name: modules-and-the-environment
  manifest: |
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          found = Puppet::Module.find('m', closure_scope.environment.to_s)
          [found.version, File.basename(found.file('a')), found.file('absent').nil?, found.forge_name, closure_scope.environment.name.inspect,
           closure_scope.environment.modules.map(&:name), closure_scope.compiler.node.name, Puppet[:strict].class.name]
        end
      end
    modules/m/files/a: ''
    modules/m/metadata.json: |
      {"name": "example-m", "version": "1.2.3", "author": "example", "license": "MIT", "source": "", "dependencies": []}

- name: execute
  manifest: |
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          run = Puppet::Util::Execution.method(:execute)
          both = ['sh', '-c', 'echo out; echo err >&2']
          failure = begin
            run.call(['sh', '-c', 'echo no; exit 2'])
          rescue Puppet::ExecutionFailure => e
            e.message
          end
          [run.call(both), run.call(both, {}), run.call(both, squelch: true), run.call('echo $LANG-$HOME'), run.call(['pwd'], cwd: '/'),
           run.call(['cat'], stdinfile: __FILE__).lines.size, run.call(['/no/such/program'], {}).exitstatus, failure,
           Puppet::Util::Execution.execpipe(['echo', 'a']) { |pipe| pipe.read }].map { |each| each.is_a?(String) ? String.new(each) : each }
        end
      end

- name: utilities
  manifest: |
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          util = Puppet::Util
          [util.uri_encode('/a b/ä+#?x=1 2+'), util.uri_query_encode('a=b c&d=/'), util.uri_unescape('a%20%C3%A4'), util.symbolizehash('a' => { 'b' => 1 }).inspect,
           util.withenv('WORD' => 'hi') { ENV['WORD'] }, util::Package.versioncmp('1.0', '1', true), util::Json.dump({ 'a' => [1] }, pretty: true),
           util::Json.load('{"a": 1}', symbolize_keys: true).inspect, util::Yaml.safe_load(''), util.absolute_path?('C:/a', :windows),
           Puppet.features.posix?, Puppet.features.no_such_feature?, Puppet::Pops::Serialization::ToDataConverter.convert([/a/], rich_data: true).inspect]
        end
      end

- name: a-helper-of-another-module
  manifest: |
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      require_relative '../../../../../other/lib/puppet_x/word'
      Puppet::Functions.create_function(:'m::f') do
        def f() PuppetX.word end
      end
    modules/other/lib/puppet_x/word.rb: |
      module PuppetX
        def self.word() Base64.strict_encode64(__FILE__[/other.*/]) end
      end

- name: a-function-files-constants-are-its-own
  manifest: |
    notify { 'r': message => [m::f(), inline_template('<%= Set.new([1, 1]).size %>')] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Set = Struct.new(:size)
      Puppet::Functions.create_function(:'m::f') do
        def f() Set.new(7).size end
      end

- name: a-template-defines-a-method-for-another
  manifest: |
    $who = 'ann'
    notify { 'r': message => [inline_template('<% def greeting; "hello #{@who}"; end %>'), inline_template('<%= greeting %>')] }

- name: a-backend-throws
  manifest: |
    notify { 'r': message => [lookup('a'), lookup('b', Any, 'first', 'default')] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(key, _options, context)
          return 'found' if key == 'a'

          begin
            context.not_found
          rescue Exception
            'rescued'
          end
        end
      end
    hiera.yaml: |
      version: 5
      hierarchy: [{name: own, lookup_key: 'm::f'}]

- name: lookups-and-merges
  manifest: |
    notify { 'result': message => site::probe() }
  files:
    hiera.yaml: 'version: 5'
    data/common.yaml: '{port: 80, forced: 0}'
    modules/site/lib/puppet/functions/site/probe.rb: |
      Puppet::Functions.create_function(:'site::probe', Puppet::Functions::InternalFunction) do
        dispatch(:probe) { scope_param }
        def probe(scope)
          pops = Puppet::Pops
          invocation = pops::Lookup::Invocation.new(scope, { 'forced' => 1 }, { 'spare' => 2 })
          found = %w[port forced spare absent].map { |key| pops::Lookup.lookup(key, nil, 'none', true, 'first', invocation) }
          upper = { 'a' => { 'x' => 1 } }
          lower = { 'a' => { 'x' => 2, 'y' => 2 }, 'b' => 2 }
          merged = %w[hash deep].map { |name| pops::MergeStrategy.strategy(name).merge(upper, lower) }
          [found, merged, pops::MergeStrategy.merge([1, 2], [2, 3], :unique)].inspect
        end
      end

- name: evaluating-text
  manifest: |
    $port = 80
    notify { 'result': message => site::probe() }
  files:
    modules/site/lib/puppet/functions/site/probe.rb: |
      Puppet::Functions.create_function(:'site::probe', Puppet::Functions::InternalFunction) do
        dispatch(:probe) { scope_param }
        def probe(scope)
          parser = Puppet::Pops::Parser::EvaluatingParser.new
          parser.evaluate_string(scope, 'notify { "made for ${port}": } $next = $port + 1')
          [scope['next'], Puppet::Pops::Evaluator::EppEvaluator.inline_epp(scope, '<%= $x %>', 'x' => 1)]
        end
      end

- name: making-and-printing-types
  manifest: |
    class app (Optional[Integer] $port = 1, $other = 2) { notify { 'result': message => site::probe() } }
    include app
  files:
    modules/site/lib/puppet/functions/site/probe.rb: |
      Puppet::Functions.create_function(:'site::probe', Puppet::Functions::InternalFunction) do
        dispatch(:probe) { scope_param }
        def probe(scope)
          types = Puppet::Pops::Types
          made = [types::PIntegerType.new(1, 3), types::PIntegerType.new(nil, 0), types::PEnumType.new(%w[a b]),
                  types::PArrayType.new(types::PStringType::DEFAULT), types::PResourceType.new('File', '/a')]
          texts = (made + scope.source.argument_types.values).map { |type| types::TypeFormatter.singleton.string(type) }
          texts + [types::StringConverter.convert({ 'a' => [1] }), types::StringConverter.singleton.convert(255, '%x')]
        end
      end

- name: local-variables-the-older-way
  manifest: |
    notify { 'result': message => site::probe() }
  files:
    modules/site/lib/puppet/functions/site/probe.rb: |
      Puppet::Functions.create_function(:'site::probe', Puppet::Functions::InternalFunction) do
        dispatch(:probe) { scope_param }
        def probe(scope)
          level = scope.ephemeral_level
          scope.ephemeral_from('item' => 'a')
          inside = call_function_with_scope(scope, 'inline_template', '<%= @item %>')
          scope.pop_ephemerals(level)
          guarded = scope.with_guarded_scope { scope.ephemeral_from('item' => 'b'); scope['item'] }
          [inside, guarded, scope.exist?('item')]
        end
      end

- name: a-resource-is-prepared-before-it-is-added
  manifest: |
    site::probe()
    Notify <| tag == 'picked' |>
  files:
    modules/site/lib/puppet/functions/site/probe.rb: |
      Puppet::Functions.create_function(:'site::probe', Puppet::Functions::InternalFunction) do
        dispatch(:probe) { scope_param }
        def probe(scope)
          resource = Puppet::Parser::Resource.new('notify', 'added', scope: scope, source: scope.source)
          resource.tag('picked')
          resource.virtual = true
          resource.exported = false
          scope.compiler.add_resource(scope, resource)
          nil
        end
      end

- name: more-utilities
  manifest: |
    notify { 'result': message => site::probe() }
  files:
    modules/site/lib/puppet/functions/site/probe.rb: |
      Puppet::Functions.create_function(:'site::probe', Puppet::Functions::InternalFunction) do
        dispatch(:probe) { scope_param }
        def probe(scope)
          [Puppet::Util::Checksums.sha256('a'), Puppet::Util::Yaml.safe_load_file_if_valid('/absent'),
           Puppet::Util::Json.load_file_if_valid('/absent'), Puppet::Type.metaparams.sort, Puppet::Type.metaparam?('tag'),
           Puppet::ParseError.new('bad', 'a.pp', 3).message, Puppet.lookup(:trusted_information).to_h.keys].inspect
        end
      end

- name: a-templates-variables-are-a-hash
  manifest: |
    notify { inline_template('<% all = scope.to_hash %><%= [all.class, all.kind_of?(Hash), all == all.dup] %>'): }

- name: pson
  manifest: |
    notify { 'result': message => site::probe() }
  files:
    modules/site/lib/puppet/functions/site/probe.rb: |
      Puppet::Functions.create_function(:'site::probe') do
        def probe
          return 'only Puppet 7 has it' if Puppet.version.to_i > 7

          parsed = ['8080', '"text"', '', '{"json_class": "String"}'].map { |text| PSON.load(text) rescue 'refused' }
          parsed << PSON.pretty_generate('a' => [], 'b' => [{}, '[]'])
        end
      end

- name: only-a-string-is-an-absolute-path
  manifest: |
    notify { 'result': message => site::probe() }
  files:
    modules/site/lib/puppet/functions/site/probe.rb: |
      Puppet::Functions.create_function(:'site::probe') do
        def probe() ['/a', nil, ['/a']].map { |path| Puppet::Util.absolute_path?(path) } end
      end
