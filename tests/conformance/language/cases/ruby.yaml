- name: modern-without-dispatch
  manifest: |
    notify { 'r': message => [
      m::add(1, 2),
      m::add(1),
      m::add('a', 'b'),
    ] }
  files:
    modules/m/lib/puppet/functions/m/add.rb: |
      Puppet::Functions.create_function(:'m::add') do
        def add(a, b = 10)
          a + b
        end
      end

- name: modern-unqualified-and-nested-names
  manifest: |
    notify { 'r': message => [
      shout('a'),
      'b'.shout,
      m::text::whisper('C'),
    ] }
  files:
    modules/m/lib/puppet/functions/shout.rb: |
      Puppet::Functions.create_function(:shout) do
        def shout(s)
          "#{s.upcase}!"
        end
      end
    modules/m/lib/puppet/functions/m/text/whisper.rb: |
      Puppet::Functions.create_function(:'m::text::whisper') do
        def whisper(s)
          s.downcase
        end
      end

- name: dispatch-by-type
  manifest: |
    notify { 'r': message => [[5, 50, 1.5, 'a', ['a'], [1], undef].map |$v| { m::kind($v) }] }
  files:
    modules/m/lib/puppet/functions/m/kind.rb: |
      Puppet::Functions.create_function(:'m::kind') do
        dispatch(:small) { param 'Integer[0, 9]', :n }
        dispatch(:number) { param 'Numeric', :n }
        dispatch(:words) { param 'Variant[String, Array[String]]', :w }
        dispatch(:other) { param 'Any', :v }
        def small(n) "small #{n}" end
        def number(n) "number #{n}" end
        def words(w) "words #{w}" end
        def other(v) "other #{v.inspect}" end
      end

- name: optional-and-repeated-parameters
  manifest: |
    notify { 'r': message => [
      m::args('a'),
      m::args('a', 2),
      m::args('a', undef, true, false),
      m::args(*['a', 3, true]),
    ] }
  files:
    modules/m/lib/puppet/functions/m/args.rb: |
      Puppet::Functions.create_function(:'m::args') do
        dispatch :args do
          required_param 'String', :first
          optional_param 'Optional[Integer]', :second
          repeated_param 'Boolean', :rest
        end
        def args(first, second = 'default', *rest)
          [first, second, rest]
        end
      end

- name: no-dispatch-matches
  manifest: |
    notify { 'r': message => [m::half('ten')] }
  files:
    modules/m/lib/puppet/functions/m/half.rb: |
      Puppet::Functions.create_function(:'m::half') do
        dispatch(:half) { param 'Integer', :amount }
        def half(amount) amount / 2 end
      end
  mentions: ['m::half', Integer]

- name: block-parameter
  manifest: |
    $factor = 3
    notify { 'r': message => [
      m::apply([1, 2]) |$n| { $n * $factor },
      m::apply([1, 2]),
      m::apply(['a']) |$i, $v| { "${i}:${v}" },
    ] }
  files:
    modules/m/lib/puppet/functions/m/apply.rb: |
      Puppet::Functions.create_function(:'m::apply') do
        dispatch :with_index do
          param 'Array', :list
          block_param 'Callable[2, 2]', :block
        end
        dispatch :simple do
          param 'Array', :list
          optional_block_param 'Callable[1, 1]', :block
        end
        def with_index(list, &block) list.each_with_index.map { |v, i| block.call(i, v) } end
        def simple(list) block_given? ? list.map { |v| yield v } : 'no block' end
      end

- name: return-type-is-checked
  manifest: |
    notify { 'r': message => [m::port()] }
  files:
    modules/m/lib/puppet/functions/m/port.rb: |
      Puppet::Functions.create_function(:'m::port') do
        dispatch(:port) { return_type 'Integer' }
        def port() '80' end
      end
  mentions: [Integer, String]

- name: local-types-and-module-aliases
  manifest: |
    notify { 'r': message => [m::describe('warn', [1, 2])] }
  files:
    modules/m/types/level.pp: |
      type M::Level = Enum['info', 'warn']
    modules/m/lib/puppet/functions/m/describe.rb: |
      Puppet::Functions.create_function(:'m::describe') do
        local_types { type 'Pair = Tuple[Integer, Integer]' }
        dispatch :describe do
          param 'M::Level', :level
          param 'Pair', :pair
        end
        def describe(level, pair) "#{level} #{pair.join('..')}" end
      end

- name: argument-mismatch-handler
  manifest: |
    notify { 'r': message => [m::even('x')] }
  files:
    modules/m/lib/puppet/functions/m/even.rb: |
      Puppet::Functions.create_function(:'m::even') do
        dispatch(:even) { param 'Integer', :n }
        argument_mismatch(:complain) { param 'Any', :n }
        def even(n) n.even? end
        def complain(n) "wants a whole number, not #{n}" end
      end
  mentions: ['wants a whole number, not x']

- name: modern-calls-other-functions
  manifest: |
    function m::suffix() { '.test' }
    notify { 'r': message => [m::all('Web')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      zone: example
    modules/m/lib/puppet/functions/m/all.rb: |
      Puppet::Functions.create_function(:'m::all') do
        def all(name)
          [
            "#{call_function('downcase', name)}.#{call_function('lookup', 'zone')}#{call_function('m::suffix')}",
            call_function('old_style', name),
            call_function('fqdn_rand', 60),
            call_function('filter', [1, 2, 3]) { |n| n.odd? },
          ]
        end
      end
    modules/m/lib/puppet/parser/functions/old_style.rb: |
      Puppet::Parser::Functions.newfunction(:old_style, type: :rvalue) { |args| args[0].reverse }

- name: values-arriving-in-ruby
  manifest: |
    notify { 'r': message => [
      m::classes(1, 1.0, 'a', true, undef, [undef], {'k' => undef}, /x/, default),
      m::classes({1 => 2, [1] => 'list key'}, 9223372036854775807, 'é'),
    ] }
  files:
    modules/m/lib/puppet/functions/m/classes.rb: |
      Puppet::Functions.create_function(:'m::classes') do
        def classes(*values)
          values.map { |v| "#{v.class} #{v.inspect}" }
        end
      end

- name: values-returning-from-ruby
  manifest: |
    $v = m::values()
    notify { 'r': message => [
      $v,
      $v.map |$e| { String(type($e, 'generalized')) },
      $v[5].keys,
    ] }
  files:
    modules/m/lib/puppet/functions/m/values.rb: |
      Puppet::Functions.create_function(:'m::values') do
        def values
          [nil, 2.0, 2**40, 'ü', false, { 'z' => 1, 'a' => 2 }, [1.5]]
        end
      end

- name: sensitive-in-and-out
  manifest: |
    file { '/a': content => m::salted(Sensitive('pw')) }
    file { '/b': content => m::salted('plain') }
  files:
    modules/m/lib/puppet/functions/m/salted.rb: |
      Puppet::Functions.create_function(:'m::salted') do
        dispatch(:salted) { param 'Variant[String, Sensitive[String]]', :text }
        def salted(text)
          return "salt:#{text}" unless text.respond_to?(:unwrap)
          Puppet::Pops::Types::PSensitiveType::Sensitive.new("salt:#{text.unwrap}")
        end
      end

- name: rich-values-round-trip
  manifest: |
    file { '/a': }
    notify { 'r': require => m::same(File['/a']), message => m::same([Deferred('f', [1]), Binary('aGk='), SemVer('1.2.3'), Timestamp(0), /x/, Integer[1, 2]]) }
    notify { 'details': message => m::details(File['/a'], Integer[1, 2]) }
  files:
    modules/m/lib/puppet/functions/m/same.rb: |
      Puppet::Functions.create_function(:'m::same') do
        def same(value) value end
      end
    modules/m/lib/puppet/functions/m/details.rb: |
      Puppet::Functions.create_function(:'m::details') do
        def details(reference, type)
          [reference.to_s, reference.type_name, reference.title, type.instance?(2), type.instance?(3)]
        end
      end

- name: closure-scope
  manifest: |
    $where = 'top'
    class m { $where = 'class'  notify { 'r': message => m::peek() } }
    include m
  files:
    modules/m/lib/puppet/functions/m/peek.rb: |
      Puppet::Functions.create_function(:'m::peek') do
        def peek
          [closure_scope['where'], closure_scope['facts']['os']['name'], closure_scope['m::where'], closure_scope['trusted']['certname']]
        end
      end

- name: calling-scope
  manifest: |
    $where = 'top'
    define d { $where = 'define'  notify { 'r': message => m::caller('where') } }
    d { 'x': }
  files:
    modules/m/lib/puppet/functions/m/caller.rb: |
      Puppet::Functions.create_function(:'m::caller', Puppet::Functions::InternalFunction) do
        dispatch :look do
          scope_param
          param 'String', :name
        end
        def look(scope, name)
          [scope[name], scope.lookupvar("::#{name}"), scope.exist?('nothing'), scope.resource.to_s, scope.environment.name.to_s]
        end
      end

- name: modern-reads-the-catalog
  manifest: |
    file { '/a': mode => '0600' }
    file { '/b': }
    notify { 'r': message => [m::files()] }
  files:
    modules/m/lib/puppet/functions/m/files.rb: |
      Puppet::Functions.create_function(:'m::files') do
        def files
          catalog = closure_scope.catalog
          [catalog.resources.select { |r| r.type == 'File' }.map(&:title), catalog.resource('File[/a]')[:mode], catalog.resource('File', '/c').nil?]
        end
      end

- name: modern-raises
  manifest: |
    $x = 1
    $y = m::check('eth9')
  files:
    modules/m/lib/puppet/functions/m/check.rb: |
      Puppet::Functions.create_function(:'m::check') do
        def check(name)
          raise ArgumentError, "no interface #{name}"
        end
      end
  mentions: [no interface eth9]

- name: modern-rescues-a-failed-call
  manifest: |
    notify { 'r': message => [m::attempt('absent::key')] }
  files:
    modules/m/lib/puppet/functions/m/attempt.rb: |
      Puppet::Functions.create_function(:'m::attempt') do
        def attempt(key)
          Puppet.warning("trying #{key}")
          call_function('lookup', key)
        rescue Puppet::Error
          'rescued'
        end
      end

- name: unused-broken-function-is-harmless
  manifest: |
    notify { 'r': message => [m::fine()] }
  files:
    modules/m/lib/puppet/functions/m/fine.rb: |
      Puppet::Functions.create_function(:'m::fine') do
        def fine() 1 end
      end
    modules/m/lib/puppet/functions/m/broken.rb: |
      this is ( not ruby
    modules/m/lib/puppet/parser/functions/also_broken.rb: |
      raise 'never loaded'

- name: state-lasts-for-the-compilation
  manifest: |
    notify { 'r': message => [[m::count(), m::count(), m::count()]] }
  files:
    modules/m/lib/puppet/functions/m/count.rb: |
      Puppet::Functions.create_function(:'m::count') do
        def count
          @calls = (@calls || 0) + 1
        end
      end

- name: environment-level-function
  manifest: |
    notify { 'r': message => [
      environment::twice('a'),
      plain_twice(2),
    ] }
  files:
    lib/puppet/functions/environment/twice.rb: |
      Puppet::Functions.create_function(:'environment::twice') do
        def twice(x) x * 2 end
      end
    lib/puppet/functions/plain_twice.rb: |
      Puppet::Functions.create_function(:plain_twice) do
        def plain_twice(x) x * 2 end
      end

- name: which-definition-wins
  manifest: |
    notify { 'r': message => [
      both(),
      m::both(),
      upcase('core'),
    ] }
  files:
    modules/m/lib/puppet/functions/both.rb: |
      Puppet::Functions.create_function(:both) { def both() 'modern' end }
    modules/m/lib/puppet/parser/functions/both.rb: |
      Puppet::Parser::Functions.newfunction(:both, type: :rvalue) { |_| 'legacy' }
    modules/m/lib/puppet/functions/m/both.rb: |
      Puppet::Functions.create_function(:'m::both') { def both() 'ruby' end }
    modules/m/functions/both.pp: |
      function m::both() { 'puppet' }
    modules/m/lib/puppet/functions/upcase.rb: |
      Puppet::Functions.create_function(:upcase) { def upcase(_) 'module' end }

- name: helper-library
  manifest: |
    notify { 'r': message => [m::slug('Hello, World')] }
  files:
    modules/m/lib/puppet_x/example/text.rb: |
      module PuppetX
        module Example
          module Text
            def self.slug(text)
              text.downcase.scan(/[a-z]+/).join('-')
            end
          end
        end
      end
    modules/m/lib/puppet/functions/m/slug.rb: |
      require_relative '../../../puppet_x/example/text'
      Puppet::Functions.create_function(:'m::slug') do
        def slug(text) PuppetX::Example::Text.slug(text) end
      end

- name: puppet-utilities
  manifest: |
    notify { 'r': message => [m::utilities()] }
  files:
    modules/m/lib/puppet/functions/m/utilities.rb: |
      Puppet::Functions.create_function(:'m::utilities') do
        def utilities
          [Puppet::Util::Package.versioncmp('1.10', '1.9'), Puppet::Util.absolute_path?('/a', :posix), _('translated %{n}') % { n: 1 }, Puppet::Util.deterministic_rand(12345, 60)]
        end
      end

- name: legacy-rvalue-and-statement
  manifest: |
    notify { 'r': message => [
      joined('a', ['b', 'c'], 1),
      silent('x'),
    ] }
  files:
    modules/m/lib/puppet/parser/functions/joined.rb: |
      module Puppet::Parser::Functions
        newfunction(:joined, :type => :rvalue, :doc => <<-DOC
          Joins everything it is given.
        DOC
        ) do |args|
          return 'nothing' if args.empty?
          "#{args.length}: #{args.flatten.join('+')}"
        end
      end
    modules/m/lib/puppet/parser/functions/silent.rb: |
      Puppet::Parser::Functions.newfunction(:silent) { |args| 'ignored' }

- name: legacy-undef-handling
  manifest: |
    notify { 'r': message => [
      shown(undef, [undef], {'k' => undef}, '', default),
      gives_undef(),
      gives_undef()[0] == undef,
    ] }
  files:
    modules/m/lib/puppet/parser/functions/shown.rb: |
      Puppet::Parser::Functions.newfunction(:shown, type: :rvalue) { |args| args.map(&:inspect) }
    modules/m/lib/puppet/parser/functions/gives_undef.rb: |
      Puppet::Parser::Functions.newfunction(:gives_undef, type: :rvalue) { |_| [:undef, nil, { 'k' => :undef }] }

- name: legacy-arity
  manifest: |
    notify { 'r': message => [exactly_two('a')] }
  files:
    modules/m/lib/puppet/parser/functions/exactly_two.rb: |
      Puppet::Parser::Functions.newfunction(:exactly_two, type: :rvalue, arity: 2) { |args| args }
  mentions: [exactly_two]

- name: legacy-scope-and-calls
  manifest: |
    $where = 'top'
    class m { $where = 'class'  notify { 'r': message => survey() } }
    include m
  files:
    modules/m/lib/puppet/parser/functions/survey.rb: |
      Puppet::Parser::Functions.newfunction(:survey, type: :rvalue) do |_|
        Puppet::Parser::Functions.function(:helper)
        [lookupvar('where'), self['::where'], lookupvar('facts')['kernel'], function_helper(['x']), function_md5(['a']), call_function('upcase', ['b']), compiler.node.name]
      end
    modules/m/lib/puppet/parser/functions/helper.rb: |
      Puppet::Parser::Functions.newfunction(:helper, type: :rvalue) { |args| "helped #{args[0]}" }

- name: legacy-declares-resources
  manifest: |
    class extra { notify { 'extra': } }
    class m { make_users('ann', 'bob') }
    include m
  files:
    modules/m/lib/puppet/parser/functions/make_users.rb: |
      Puppet::Parser::Functions.newfunction(:make_users) do |names|
        function_create_resources(['user', names.each_with_index.to_h { |name, i| [name, { 'uid' => 1000 + i }] }])
        call_function('include', ['extra'])
      end

- name: type-with-parameters
  manifest: |
    widget { 'a': ensure => present, colour => 'red', sizes => [1, 2], require => Widget['b'], tag => 'x' }
    widget { 'b': name => 'other' }
    notify { 'r': message => [
      defined('widget'),
      Widget['a']['colour'],
    ] }
  files:
    modules/m/lib/puppet/type/widget.rb: |
      Puppet::Type.newtype(:widget) do
        ensurable
        newparam(:name, namevar: true)
        newparam(:colour)
        newproperty(:sizes, array_matching: :all)
      end

- name: type-rejects-unknown-parameter
  manifest: |
    widget { 'a': flavour => 'x' }
  files:
    modules/m/lib/puppet/type/widget.rb: |
      Puppet::Type.newtype(:widget) do
        newparam(:name, namevar: true)
      end
  mentions: [flavour]

- name: type-validation-is-left-to-the-agent
  manifest: |
    widget { 'A': level => 'invalid', port => '80' }
    file { '/etc/widgets': }
  files:
    modules/m/lib/puppet/type/widget.rb: |
      Puppet::Type.newtype(:widget) do
        newparam(:name, namevar: true) { munge(&:downcase) }
        newparam(:level) { newvalues(:low, :high) }
        newparam(:port) { munge { |v| Integer(v) } }
        newparam(:owner) { defaultto 'root' }
        validate { raise 'never valid' }
        autorequire(:file) { ['/etc/widgets'] }
      end

- name: type-namevar-is-an-alias
  manifest: |
    route_entry { 'default': destination => '0.0.0.0/0' }
    route_entry { '192.0.2.0/24': destination => '192.0.2.0/24' }
    route_entry { 'by name': name => '198.51.100.0/24' }
    notify { 'r': require => Route_entry['0.0.0.0/0'], message => defined(Route_entry['0.0.0.0/0']) }
  files:
    modules/m/lib/puppet/type/route_entry.rb: |
      Puppet::Type.newtype(:route_entry) do
        newparam(:destination) { isnamevar }
      end

- name: type-namevar-collides
  manifest: |
    route_entry { 'one': destination => '192.0.2.0/24' }
    route_entry { 'two': destination => '192.0.2.0/24' }
  files:
    modules/m/lib/puppet/type/route_entry.rb: |
      Puppet::Type.newtype(:route_entry) do
        newparam(:destination) { isnamevar }
      end
  mentions: [192.0.2.0/24]

- name: type-not-isomorphic
  manifest: |
    job { 'one': command => '/bin/true' }
    job { 'two': command => '/bin/true' }
  files:
    modules/m/lib/puppet/type/job.rb: |
      Puppet::Type.newtype(:job) do
        @isomorphic = false
        newparam(:command, namevar: true)
      end

- name: type-composite-title
  manifest: |
    listener { '53/tcp': }
    listener { '53/udp': }
    listener { 'web': port => '80', protocol => 'tcp' }
    listener { 'quic': port => '80', protocol => 'udp' }
    notify { 'r': require => Listener['53/udp'], message => [defined(Listener['80/tcp']), defined(Listener['81/tcp'])] }
  files:
    modules/m/lib/puppet/type/listener.rb: |
      Puppet::Type.newtype(:listener) do
        def self.title_patterns
          [[%r{\A(\d+)/(tcp|udp)\z}, [[:port], [:protocol]]], [/\A(.*)\z/, [[:port]]]]
        end
        newparam(:port, namevar: true)
        newparam(:protocol, namevar: true)
      end

- name: type-attributes-made-by-code
  manifest: |
    tunable { 'a': read_timeout => 1, write_timeout => 2, force => true, provider => 'plain' }
  files:
    modules/m/lib/puppet_x/example/timeouts.rb: |
      module PuppetX
        module Example
          TIMEOUTS = %w[read write].freeze
        end
      end
    modules/m/lib/puppet/type/tunable.rb: |
      require 'puppet/parameter/boolean'
      require_relative '../../puppet_x/example/timeouts'
      Puppet::Type.newtype(:tunable) do
        newparam(:name)
        newparam(:force, boolean: true, parent: Puppet::Parameter::Boolean)
        PuppetX::Example::TIMEOUTS.each { |kind| newproperty(:"#{kind}_timeout") }
      end
    modules/m/lib/puppet/provider/tunable/plain.rb: |
      Puppet::Type.type(:tunable).provide(:plain) do
        commands tune: '/nonexistent/tune'
      end

- name: type-beats-a-define
  manifest: |
    widget { 'a': colour => Sensitive('red') }
  files:
    modules/widget/manifests/init.pp: |
      define widget($colour) { notify { 'from the define': } }
    modules/widget/lib/puppet/type/widget.rb: |
      Puppet::Type.newtype(:widget) do
        newparam(:name, namevar: true)
        newproperty(:colour)
      end

- name: resource-api-type
  manifest: |
    vlan { 'office': ensure => present, id => 10, ports => ['a'], secret => Sensitive('x') }
    vlan { 'lab': label => 'research', id => 20 }
    notify { 'r': require => Vlan['research'] }
  files:
    modules/m/lib/puppet/type/vlan.rb: |
      require 'puppet/resource_api'
      Puppet::ResourceApi.register_type(
        name: 'vlan',
        docs: 'A VLAN.',
        attributes: {
          ensure: { type: 'Enum[present, absent]', desc: 'State.', default: 'present' },
          label: { type: 'String', desc: 'Name.', behaviour: :namevar },
          id: { type: 'Integer[1, 4094]', desc: 'Number.' },
          ports: { type: 'Array[String]', desc: 'Members.', default: [] },
          secret: { type: 'Optional[Sensitive[String]]', desc: 'Key.', behaviour: :parameter },
        },
      )

- name: resource-api-unknown-attribute
  manifest: |
    vlan { 'office': mtu => 9000 }
  files:
    modules/m/lib/puppet/type/vlan.rb: |
      require 'puppet/resource_api'
      Puppet::ResourceApi.register_type(
        name: 'vlan',
        docs: 'A VLAN.',
        attributes: { name: { type: 'String', desc: 'Name.', behaviour: :namevar } },
      )
  mentions: [mtu]

- name: data-type-in-ruby
  manifest: |
    $p = M::Point(1, 2)
    notify { 'r': message => [
      $p.x,
      $p =~ M::Point,
      $p == M::Point(1, 2),
      M::Point(5).y,
    ] }
  files:
    modules/m/lib/puppet/datatypes/m/point.rb: |
      Puppet::DataTypes.create_type('M::Point') do
        interface 'attributes => { x => Integer, y => { type => Integer, value => 0 } }'
      end

- name: modern-with-standard-library
  manifest: |
    notify { 'r': message => [m::network('192.0.2.77/26')] }
  files:
    modules/m/lib/puppet/functions/m/network.rb: |
      require 'digest'
      require 'ipaddr'
      Puppet::Functions.create_function(:'m::network') do
        dispatch(:network) { param 'String', :cidr }
        def network(cidr)
          range = IPAddr.new(cidr).to_range
          { 'first' => range.first.to_s, 'last' => range.last.to_s, 'id' => Digest::SHA1.hexdigest(cidr)[0, 6] }
        end
      end

# A function's change to its argument lasts.
- name: function-removes-a-key-from-its-argument
  manifest: |
    $config = { 'options' => { 'path' => '/srv/a', 'private' => 'x' } }
    $taken = site::take($config)
    file { '/etc/app.conf': content => "${taken} ${config}" }
  files:
    modules/site/lib/puppet/functions/site/take.rb: |
      Puppet::Functions.create_function(:'site::take') do
        def take(config)
          config['options'].delete('private')
        end
      end

- name: function-changes-a-class-parameter-that-a-template-then-reads
  manifest: |
    class app (Hash $config) {
      site::take($config)
      file { '/etc/app.conf': content => inline_template('<%= @config["options"].keys.join(",") %>') }
    }
    class { 'app': config => { 'options' => { 'path' => '/srv/a', 'private' => 'x' } } }
  files:
    modules/site/lib/puppet/functions/site/take.rb: |
      Puppet::Functions.create_function(:'site::take') do
        def take(config)
          config['options'].delete('private')
        end
      end

- name: ruby-function-changes-its-argument
  manifest: |
    $brokers = {'mq01.example.test' => {}}
    tools::fill($brokers)
    notify { 'brokers': message => $brokers }
  files:
    modules/tools/lib/puppet/functions/tools/fill.rb: |
      Puppet::Functions.create_function(:'tools::fill') do
        def fill(brokers)
          brokers.each_value { |settings| settings['port'] ||= 5672 }
          nil
        end
      end

# Puppet::Util::Execution.execute: nested arguments, options and the exit status.
- name: execute-flattens-its-command
  manifest: |
    notify { site::run('a b'): }
  files:
    modules/site/lib/puppet/functions/site/run.rb: |
      Puppet::Functions.create_function(:'site::run') do
        def run(word)
          Puppet::Util::Execution.execute(['echo', ['-n', [word]]], failonfail: true, combine: false).strip
        end
      end

- name: execute-takes-an-environment
  manifest: |
    notify { "got ${site::run()}": }
  files:
    modules/site/lib/puppet/functions/site/run.rb: |
      Puppet::Functions.create_function(:'site::run') do
        def run
          Puppet::Util::Execution.execute(['sh', '-c', 'printf %s "$WORD"'], custom_environment: { 'WORD' => 'hi' }).strip
        end
      end

- name: execute-gives-exit-status-and-takes-an-environment
  manifest: |
    notify { site::run(): }
  files:
    modules/site/lib/puppet/functions/site/run.rb: |
      Puppet::Functions.create_function(:'site::run') do
        def run
          out = Puppet::Util::Execution.execute(['sh', '-c', 'printf %s "$WORD"; exit 3'], failonfail: false, custom_environment: { 'WORD' => 'hi' })
          "#{out} #{out.exitstatus}"
        end
      end

- name: execute-gives-the-exit-status
  manifest: |
    notify { 'status': message => tools::status() }
  files:
    modules/tools/lib/puppet/functions/tools/status.rb: |
      Puppet::Functions.create_function(:'tools::status') do
        def status
          Puppet::Util::Execution.execute(['/bin/sh', '-c', 'exit 3'], failonfail: false).exitstatus
        end
      end

# One legacy file may define several functions.
- name: legacy-file-defines-a-namespaced-helper
  manifest: |
    notify { shout('hello'): }
  files:
    modules/site/lib/puppet/parser/functions/shout.rb: |
      module Puppet::Parser::Functions
        newfunction(:'site::louder', type: :rvalue) { |args| args[0].upcase }
        newfunction(:shout, type: :rvalue) { |args| call_function('site::louder', [args[0]]) + '!' }
      end

- name: legacy-file-defines-a-plain-helper
  manifest: |
    notify { shout('hello'): }
  files:
    modules/site/lib/puppet/parser/functions/shout.rb: |
      module Puppet::Parser::Functions
        newfunction(:louder, type: :rvalue) { |args| args[0].upcase }
        newfunction(:shout, type: :rvalue) { |args| call_function('louder', [args[0]]) + '!' }
      end

# A result that nobody uses need not be a value of the language.
- name: ruby-function-ends-in-a-class
  manifest: |
    tools::prepare()
    notify { 'went on': }
  files:
    modules/tools/lib/puppet/functions/tools/prepare.rb: |
      Puppet::Functions.create_function(:'tools::prepare') do
        def prepare
          Class.new.include(Comparable)
        end
      end

- name: ruby-check-ends-in-a-match
  manifest: |
    tools::check_name('web01')
    notify { 'went on': }
  files:
    modules/tools/lib/puppet/functions/tools/check_name.rb: |
      Puppet::Functions.create_function(:'tools::check_name') do
        def check_name(name)
          name.match(/\A[a-z]+\d+\z/) or raise ArgumentError, "odd name #{name}"
        end
      end

# A symbol comes back from a call as a symbol.
- name: symbol-as-the-default-of-a-lookup
  manifest: |
    notify { 'cluster': message => queue_cluster('main') }
  files:
    modules/tools/lib/puppet/parser/functions/queue_cluster.rb: |
      Puppet::Parser::Functions.newfunction(:queue_cluster, type: :rvalue) do |(kind)|
        chosen = call_function('lookup', ['queue_cluster', { 'default_value' => :unset }])
        chosen == :unset ? "#{kind}-ams" : chosen
      end

# Puppet::FileSystem's readers.
- name: filesystem-binread
  manifest: |
    notify { 'size': message => tools::size(find_file('tools/token')) }
  files:
    modules/tools/files/token: "abc\r\n"
    modules/tools/lib/puppet/functions/tools/size.rb: |
      Puppet::Functions.create_function(:'tools::size') do
        def size(path)
          Puppet::FileSystem.binread(path).bytesize
        end
      end

# What functions ask of types, scopes, the catalog and the settings.
- name: ruby-function-reads-an-enum
  manifest: |
    notify { 'tiers': message => tools::choices(Enum['gold', 'silver']) }
  files:
    modules/tools/lib/puppet/functions/tools/choices.rb: |
      Puppet::Functions.create_function(:'tools::choices') do
        def choices(type)
          type.values.join('|')
        end
      end

- name: function-removes-a-resource
  manifest: |
    notify { ['kept', 'dropped']: }
    site::drop('dropped')
  files:
    modules/site/lib/puppet/functions/site/drop.rb: |
      Puppet::Functions.create_function(:'site::drop', Puppet::Functions::InternalFunction) do
        dispatch(:drop) { scope_param; param 'String', :title }
        def drop(scope, title)
          found = scope.compiler.findresource('Notify', title)
          scope.compiler.resources.delete(found)
          scope.catalog.remove_resource(found)
          nil
        end
      end

- name: function-reads-vardir
  manifest: |
    notify { "absolute: ${site::has_vardir()}": }
  files:
    modules/site/lib/puppet/functions/site/has_vardir.rb: |
      Puppet::Functions.create_function(:'site::has_vardir') do
        def has_vardir
          Puppet[:vardir].start_with?('/')
        end
      end
