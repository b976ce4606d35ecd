- name: any2array-any2bool
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      any2array('a'),
      any2array(''),
      any2array(undef),
      any2array(),
      any2array({'a' => 1, 'b' => [2]}),
      any2array(1, 2),
      ['Y', 'no', '0', '-1', '0.5', 'undef', 'TRUE', 0, 2, undef, [], {}].map |$v| { any2bool($v) },
    ] }

- name: boolean-conversions
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      ['t', 'YES', '1', 'y', 'f', 'N', '0', '', 'undefined', true].map |$v| { str2bool($v) },
      [true, false, 'yes', 'n'].map |$v| { bool2num($v) },
      [0, 1, -1, '2', '0.0', 0.1].map |$v| { num2bool($v) },
      bool2str(true),
      bool2str(false, 'on', 'off'),
    ] }

- name: str2bool-unknown-word
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [str2bool('maybe')] }
  mentions: [str2bool]

- name: base64-methods
  forge: true
  builtin: true
  manifest: |
    $long = 'The quick brown fox jumps over the lazy dog, twice over?>>'
    notify { 'r': message => [
      base64('encode', $long),
      base64('encode', $long, 'strict'),
      base64('encode', $long, 'urlsafe'),
      base64('encode', ''),
      sprintf('%s', base64('decode', "aGVs\nbG8=\n")),
      sprintf('%s', base64('decode', 'aGk')),
    ] }

- name: path-parts
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      basename('/a/b/c.tar.gz'),
      basename('/a/b/c.tar.gz', '.gz'),
      basename('/a/b/c.tar.gz', '.*'),
      basename('/a/b/'),
      basename('/'),
      ['/a/b/c', '/a/b/', 'plain', '/', 'a//b'].map |$p| { dirname($p) },
      ['c.tar.gz', '.profile', 'none', 'a.d/file'].map |$p| { sprintf('[%s]', stdlib::extname($p)) },
    ] }

- name: clamp-and-convert-base
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      clamp(5, 1, 3),
      clamp([1, 100], 50),
      clamp('12', 88, 71),
      clamp(0.5, 1, 2),
      convert_base(255, 16),
      convert_base('10', 2),
      convert_base(35, '36'),
    ] }

- name: to-bytes
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [['1', '1k', '2 kB', '1.5M', '4 GB', '1T', '1e3', 512].map |$s| { to_bytes($s) }] }

- name: concat-union-intersection-difference
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      concat([1], [2, [3]], 4, {'a' => 1}),
      union([1, 2, 2], [3, 1], ['1']),
      intersection(['c', 'a', 'a', 'B'], ['a', 'b', 'c']),
      difference(['a', 'b', 'b', 'c'], ['c', 'A']),
      intersection([1, 2.0], [1.0, 2.0]),
    ] }

- name: count-member-has-key
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      count([1, undef, '', 'a', false]),
      count(['a', 'A', 'a'], 'a'),
      member(['a', 'b'], 'A'),
      member(['a', 'b', 'c'], ['c', 'a']),
      member([1, 2], 2),
      has_key({'a' => undef}, 'a'),
      has_key({'a' => 1}, 'A'),
    ] }

- name: delete-family
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      delete(['a', 'b', 'a', 'A'], 'a'),
      delete({'a' => 1, 'b' => 2, 'c' => 3}, ['a', 'c']),
      delete('abracadabra', 'bra'),
      delete('a.b', '.'),
      delete_at(['a', 'b', 'c'], 1),
      delete_at(['a', 'b', 'c'], '2'),
      delete_regex(['abc', 'abcd', 'x'], 'a.c'),
      delete_regex({'k1' => 1, 'other' => 2}, ['k\d']),
      delete_values({'a' => 'x', 'b' => 'y', 'c' => 'x'}, 'x'),
    ] }

- name: delete-undef-values
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      delete_undef_values({'a' => undef, 'b' => '', 'c' => false, 'd' => {'e' => undef}}),
      delete_undef_values([1, undef, [undef], '']),
    ] }

- name: grep-reject-reverse
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      grep(['aaa', 'bbb', 'cab'], 'a'),
      grep(['a1', 'b'], '^\w\d$'),
      reject(['aaa', 'bbb', 'cab'], '^a'),
      reverse([1, [2, 3]]),
      reverse('añb'),
    ] }

- name: prefix-suffix
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      prefix(['a', 1, true], 'p-'),
      suffix(['a', 2.0], '.conf'),
      prefix({'a' => 1}, 'p-'),
      suffix({'a' => 1}, '-s'),
      prefix(['a']),
      suffix([], 'x'),
    ] }

- name: zip-values-at-hash
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      zip([1, 2, 3], ['a', 'b']),
      zip([1], ['a', 'b']),
      zip([1, 2], ['a', 'b'], true),
      values_at(['a', 'b', 'c', 'd'], 2),
      values_at(['a', 'b', 'c', 'd'], ['0-1', 3]),
      values_at(['a', 'b', 'c', 'd'], '1...3'),
      hash(['a', 1, ['b', 2]]),
    ] }

- name: range-forms
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      range(1, 4),
      range('1', '4'),
      range('08', '11'),
      range('a', 'e'),
      range('host08', 'host11'),
      range(0, 20, 5),
      range('1..3'),
      range(3, 1),
      range('y', 'ab'),
    ] }

- name: shuffle-keeps-the-elements
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      shuffle([3, 1, 2, 2]).sort,
      shuffle('cab').sort,
      shuffle([]),
      shuffle(['only']),
    ] }

- name: deep-merge
  forge: true
  builtin: true
  manifest: |
    $base = {'a' => {'x' => 1, 'list' => [1], 'in' => {'p' => 1}}, 'b' => 1, 'c' => {'k' => 1}}
    $over = {'a' => {'list' => [2], 'in' => {'q' => 2}, 'x' => undef}, 'b' => {'now' => 'hash'}, 'c' => 'scalar'}
    notify { 'r': message => [
      deep_merge($base, $over),
      deep_merge({'z' => 1}, '', {'a' => 2}, {'z' => 3}).keys,
    ] }

- name: merge-hashes-and-block
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      merge({'a' => {'x' => 1}, 'b' => 1}, undef, '', {'a' => {'y' => 2}}),
      merge(),
      ['a', 'b', 'a'].merge |$seen, $v| { {$v => $seen[$v].lest || { 0 } + 1} },
      ['a', 'b'].merge |$seen, $i, $v| { if $i > 0 { {$v => $i} } },
    ] }

- name: join-keys-to-values
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      join_keys_to_values({'a' => 1, 'b' => [2, 3], 'c' => true}, '='),
      join_keys_to_values({'u' => undef, 'e' => [], 'h' => {'k' => 'v'}}, ' '),
    ] }

- name: pick-and-pick-default
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      pick(undef, '', 'first', 'second'),
      pick(false, true),
      pick([], 'x'),
      pick(0, 1),
      pick_default(undef, '', 'last'),
      pick_default(undef, ''),
      pick_default('', undef),
    ] }

- name: pick-without-a-value
  forge: true
  builtin: true
  manifest: |
    $x = pick(undef, '')
  mentions: [pick]

- name: dig44-try-get-value-fact
  forge: true
  builtin: true
  manifest: |
    $d = {'a' => {'b' => ['x', 'y'], 'f' => false}}
    notify { 'r': message => [
      dig44($d, ['a', 'b', 1]),
      dig44($d, ['a', 'no'], 'fallback'),
      dig44($d, ['a', 'f'], 'fallback'),
      try_get_value($d, 'a/b/0'),
      try_get_value($d, 'a|c', 'fallback', '|'),
      fact('os.release.major'),
      fact('processors.models.0'),
      fact('load_averages."1m"'),
      fact('os.nothing.here'),
    ] }

- name: swapcase-squeeze
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      swapcase('aBc Éß1'),
      swapcase(['aB', 1]),
      squeeze('aaa  bbb..'),
      squeeze('aaabbbccc', 'a-b'),
      squeeze('aaabbb', '^a'),
      squeeze(['//a//b', 'cc'], '/'),
    ] }

- name: shell-split-join-escape
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      sprintf('%p', shell_split('cmd -a "two words" \'it"s\' back\ slash ""')),
      sprintf('%p', shell_split('a#b # c')),
      sprintf('%p', shell_split('"a\\b \\$x"')),
      shell_join(['cmd', 'two words', '', 'a=b', 1]),
      shell_escape('it\'s $5 & (more)'),
      shell_escape("a\nb"),
      shell_escape('ok_-.,:/@ é'),
    ] }

- name: escapes
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      uriescape('a b/c?d=e&f#g[]%20é"'),
      uriescape(['a b', 1]),
      regexpescape('a.b*c-d e/f#(g)'),
      batch_escape('say "hi" $x \\'),
      powershell_escape('a b`c$d\'e"'),
      stdlib::xml_encode('<a href="x">&\'</a>'),
      stdlib::xml_encode('<"a">', 'attr'),
    ] }

- name: line-endings-and-affixes
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      dos2unix("a\r\nb\r\n\r"),
      unix2dos("a\nb\r\n"),
      stdlib::start_with('foobar', 'foo'),
      stdlib::start_with('foobar', ['x', 'Foo']),
      stdlib::end_with('a.conf', ['.ini', '.conf']),
    ] }

- name: addresses
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      enclose_ipv6(['192.0.2.1', '2001:DB8:0::1', '*']),
      enclose_ipv6('::1'),
      stdlib::ip_in_range('192.0.2.10', '192.0.2.0/24'),
      stdlib::ip_in_range('192.0.2.10', ['198.51.100.0/24', '192.0.2.128/25']),
      stdlib::ip_in_range('2001:db8::5', '2001:db8::/32'),
    ] }

- name: interface-facts
  forge: true
  facts: {interfaces: 'eth0,lo', ipaddress: 192.0.2.10, ipaddress_eth0: 192.0.2.10, ipaddress_lo: 127.0.0.1, network: 192.0.2.0, network_eth0: 192.0.2.0, network_lo: 127.0.0.0}
  manifest: |
    notify { 'r': message => [
      has_interface_with('lo'),
      has_interface_with('eth1'),
      has_interface_with('ipaddress', '127.0.0.1'),
      has_ip_address('192.0.2.11'),
      has_ip_network('127.0.0.0'),
    ] }

- name: os-version-gte
  forge: true
  builtin: true
  facts: {operatingsystemmajrelease: '12'}
  manifest: |
    notify { 'r': message => [
      os_version_gte('Debian', '11'),
      os_version_gte('Debian', '13'),
      os_version_gte('Ubuntu', '1'),
    ] }

- name: seeded-rand
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      seeded_rand(60, 'backup'),
      seeded_rand(60, ''),
      seeded_rand(1000000, 'grüße'),
      seeded_rand('10', 'x'),
      seeded_rand_string(12, 'seed'),
      seeded_rand_string(8, 'seed', 'abcdef'),
    ] }

- name: fqdn-rotate
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      fqdn_rotate(['a', 'b', 'c', 'd', 'e']),
      fqdn_rotate(['a', 'b', 'c', 'd', 'e'], 'ntp'),
      fqdn_rotate(['a', 'b', 'c', 'd', 'e'], 'ntp', 2),
      fqdn_rotate('abcdefg'),
      fqdn_rotate([]),
    ] }

- name: fqdn-rand-string-and-uuid
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      fqdn_rand_string(10),
      fqdn_rand_string(10, '', 'seed'),
      fqdn_rand_string(6, '0123456789ABCDEF', 'mac'),
      fqdn_uuid('web01.example.test'),
      fqdn_uuid('example.test'),
    ] }

- name: pw-hash
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      sprintf('%s', pw_hash('secret', 'SHA-512', 'saltsalt')),
      sprintf('%s', pw_hash('secret', 'sha-256', 'a./9')),
      sprintf('%s', pw_hash('secret', 'md5', 'longerthaneight')),
      sprintf('%s', pw_hash(Sensitive('pässword'), 'SHA-512', 'averyveryverylongsalt')),
      pw_hash('', 'md5', 'x'),
    ] }

- name: pw-hash-bcrypt-and-pbkdf2
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      sprintf('%s', pw_hash('secret', 'bcrypt', '05$abcdefghijklmnopqrstuu')),
      str2saltedpbkdf2('secret', 'eight or more bytes', 40001),
      str2saltedsha512('secret') =~ /\A\h{136}\z/,
    ] }

- name: pw-hash-bad-salt
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [pw_hash('secret', 'SHA-512', 'no spaces')] }
  mentions: [pw_hash, salt]

- name: to-json
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      to_json({'z' => 1, 'a' => [1.0, undef, true], 'n' => {}}),
      to_json("é \"q\" \\ / <\n\t\u0001"),
      to_json([undef]),
      to_json([1e20, 0.00001, 100000000000000.0]),
      to_json({1 => 'a', true => 'b'}),
    ] }

- name: to-json-pretty
  forge: true
  builtin: true
  manifest: |
    $d = {'name' => 'x', 'none' => undef, 'list' => [1, {'a' => undef}, undef], 'h' => {'k' => [true]}}
    notify { 'r': message => [
      to_json_pretty($d),
      to_json_pretty($d, true),
      to_json_pretty([1, undef], true),
      to_json_pretty({'a' => [1]}, false, {'indent' => '    '}),
    ] }

- name: to-json-pretty-empty-collections
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      to_json_pretty({'list' => []}),
      to_json_pretty({}),
    ] }

- name: to-yaml-structure
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      to_yaml({'z' => 1, 'list' => ['a', {'k' => 'v', 'l' => [1]}, [1, 2]], 'none' => undef, 'e' => [], 'h' => {}, 'f' => 1.0}),
      to_yaml('plain'),
      to_yaml([]),
      to_yaml(undef),
      to_yaml({'a' => {'b' => [1]}}, {'indentation' => 4}),
    ] }

- name: to-yaml-quoting
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      to_yaml(['true', 'yes', 'Off', 'null', '~', '', '1', '1.5', '0644', '089', '1e3', '1_000', '12:30', '2020-01-02', '1.2.3']),
      to_yaml(['/path', 'a: b', 'a #b', '-x', '*', ':sym', '@at', ' lead', 'trail ', "it's", 'say "x"', 'é', 'a,b', '<<', '$v', 'http://h/p']),
    ] }

- name: to-yaml-long-and-multiline
  forge: true
  builtin: true
  manifest: |
    $long = range(1, 30).map |$n| { "word${n}" }.join(' ')
    notify { 'r': message => [
      to_yaml({'long' => $long}),
      to_yaml({'long' => $long}, {'line_width' => -1}),
      to_yaml({'kept' => "a\nb\n", 'stripped' => "a\nb", 'extra' => "a\n\n", 'tab' => "a\tb"}),
    ] }

- name: to-yaml-shared-values
  forge: true
  builtin: true
  manifest: |
    $shared = ['x']
    notify { 'r': message => [
      to_yaml({'a' => $shared, 'b' => $shared}),
      to_yaml({'a' => ['x'], 'b' => ['x']}),
    ] }

- name: to-toml
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      to_toml({'title' => 'a "b"', 'n' => 1, 'f' => 1.5, 'on' => true, 'list' => [1, 2], 'db' => {'port' => 1, 'opts' => {'x' => 'y'}}}),
      to_toml({'servers' => [{'name' => 'a'}, {'name' => 'b'}], 'a.b' => 1, 'outer' => {'inner' => {'k' => ['s']}}, 'empty' => {}}),
    ] }

- name: to-python-to-ruby
  forge: true
  builtin: true
  manifest: |
    $d = {'s' => "it's \"x\"", 'l' => [1, 2.5, true, false, undef], 'h' => {}}
    notify { 'r': message => [
      to_python($d),
      to_ruby($d),
      to_ruby('#{x} é'),
      to_python(undef),
    ] }

- name: parsejson-parseyaml
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      parsejson('{"a": [1, 2.0, 1e2, null, "\u00e9"], "a2": {}}'),
      parsejson('not json', 'fallback'),
      parsejson('"text"'),
      parsejson('{"a": 1, "a": 2} /* note */'),
      parseyaml("a: 010\nb: [yes, ~, 1_0]\n"),
      parseyaml('a: [', {'d' => 1}),
      parseyaml('just text'),
    ] }

- name: parsehocon
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [parsehocon("a.b = 1\nlist = [x, \"y\"]\nc { d: true }")] }

- name: parsejson-invalid
  forge: true
  builtin: true
  manifest: |
    $settings = parsejson('{"port": eighty}')
  mentions: [eighty]

- name: loadyaml
  forge: true
  builtin: true
  manifest: |
    $dir = get_module_path('m')
    notify { 'r': message => [
      loadyaml("${dir}/files/a.yaml"),
      loadyaml("${dir}/files/absent.yaml", {'d' => 1}),
      loadyaml("${dir}/files/absent.yaml"),
      loadyaml("${dir}/files/broken.yaml", 'fallback'),
    ] }
  files:
    modules/m/files/a.yaml: |
      mode: 0644
      list:
        - on
        - "on"
    modules/m/files/broken.yaml: |
      a: b: c

- name: loadjson-parsepson-metadata
  forge: true
  builtin: true
  manifest: |
    compat::pson()
    notify { 'r': message => [
      loadjson("${get_module_path('m')}/files/a.json"),
      loadjson("${get_module_path('m')}/files/absent.json", []),
      parsepson('{"a": [1, null]}'),
      load_module_metadata('m')['version'],
      load_module_metadata('compat', true),
    ] }
  files:
    modules/compat/lib/puppet/functions/compat/pson.rb: |
      # This stdlib reads JSON through the constant PSON, which Puppet 8 no longer defines.
      require 'json'
      Puppet::Functions.create_function(:'compat::pson') do
        def pson
          Object.const_set(:PSON, JSON) unless Object.const_defined?(:PSON)
          nil
        end
      end
    modules/m/metadata.json: |
      {"name": "example-m", "version": "1.2.3", "author": "example", "license": "MIT", "source": "none", "dependencies": []}
    modules/m/files/a.json: |
      {"n": 1.50, "list": [null]}

- name: module-path-and-glob
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      get_module_path('bare'),
      glob("${get_module_path('bare')}/files/*.{conf,ini}").sort.map |$p| { basename($p) },
    ] }
  files:
    modules/bare/files/b.conf: ''
    modules/bare/files/a.ini: ''
    modules/bare/files/.hidden.conf: ''
    modules/bare/files/c.txt: ''

- name: ensure-resource
  forge: true
  builtin: true
  manifest: |
    user { 'ann': ensure => present, uid => 1 }
    ensure_resource('user', 'ann', {'ensure' => 'present'})
    ensure_resource('user', ['bob', 'cy'], {'ensure' => 'present'})
    ensure_resource('user', 'bob', {'ensure' => 'present'})
    ensure_resource('group', 'staff')
    ensure_resources('user', {'dee' => {'uid' => 4}, 'eve' => undef}, {'shell' => '/bin/sh'})

- name: ensure-resource-conflict
  forge: true
  builtin: true
  manifest: |
    user { 'ann': ensure => present }
    ensure_resource('user', 'ann', {'ensure' => 'absent'})
  mentions: ['User[ann]']

- name: ensure-packages
  forge: true
  builtin: true
  manifest: |
    package { 'git': ensure => installed }
    ensure_packages('git')
    ensure_packages(['curl', 'jq'])
    ensure_packages(['curl'], {'ensure' => 'present'})
    ensure_packages({'rake' => {'provider' => 'gem'}, 'vim' => {'ensure' => 'latest'}}, {'tag' => 'tools'})
    ensure_packages([])

- name: getparam-and-defined-with-params
  forge: true
  builtin: true
  manifest: |
    define conf($port = 80, $flag = true) {}
    conf { 'a': port => 8080, flag => false }
    class svc($name_of = 'x') {}
    include svc
    notify { 'r': message => [
      getparam(Conf['a'], 'port'),
      getparam(Conf['a'], 'flag'),
      getparam(Conf['a'], 'nothing'),
      getparam(Conf['b'], 'port'),
      getparam(Class['svc'], 'name_of'),
      defined_with_params(Conf['a'], {'port' => 8080}),
      defined_with_params(Conf['a'], {'port' => '8080'}),
      defined_with_params('Conf[a]', {}),
    ] }

- name: str2resource-ensure-deferrable-epp
  forge: true
  builtin: true
  manifest: |
    file { '/a': ensure => stdlib::ensure(true, 'directory') }
    service { 's': ensure => stdlib::ensure('absent', 'service'), require => stdlib::str2resource('File[/a]') }
    package { 'p': ensure => stdlib::ensure('present', 'package') }
    file { '/now': content => stdlib::deferrable_epp('m/t.epp', {'v' => 1}) }
    file { '/later': content => stdlib::deferrable_epp('m/t.epp', {'v' => Deferred('upcase', ['x'])}) }
  files:
    modules/m/templates/t.epp: |
      v=<%= $v %>

- name: assert-private-inside-module
  forge: true
  builtin: true
  manifest: |
    include m
  files:
    modules/m/manifests/init.pp: |
      class m { contain m::config }
    modules/m/manifests/config.pp: |
      class m::config {
        assert_private()
        notify { 'configured': }
      }

- name: assert-private-from-outside
  forge: true
  builtin: true
  manifest: |
    include m::config
  files:
    modules/m/manifests/config.pp: |
      class m::config { assert_private() }
  mentions: ['m::config', private]

- name: type-predicates
  forge: true
  manifest: |
    notify { 'r': message => [
      is_a('x', String[2]),
      String(type_of([1, 2])),
      ['a', '1', '1.5', 1, 1.5, true, [], {}].map |$v| { type3x($v) },
      is_function_available('upcase'),
      is_function_available('no_such_function'),
    ] }

- name: legacy-is-functions
  forge: true
  builtin: true
  manifest: |
    function deprecation($key, $message) {}  # Puppet 8 would make stdlib's notices errors
    $values = ['a', '12', '-1.5', '012', 7, 1.5, true, [], {}]
    notify { 'r': message => [
      $values.map |$v| { is_string($v) },
      $values.map |$v| { is_integer($v) },
      $values.map |$v| { is_float($v) },
      $values.map |$v| { is_numeric($v) },
      $values.map |$v| { [is_bool($v), is_array($v), is_hash($v)].index(true) },
    ] }

- name: legacy-is-address-functions
  forge: true
  builtin: true
  manifest: |
    function deprecation($key, $message) {}  # Puppet 8 would make stdlib's notices errors
    notify { 'r': message => [
      ['192.0.2.1', '192.0.2.0/24', '256.0.0.1', '::1'].map |$v| { [is_ip_address($v), is_ipv4_address($v), is_ipv6_address($v)] },
      ['example.test', 'example.test.', '-a.test', '192.0.2.1'].map |$v| { is_domain_name($v) },
      ['a@example.test', 'a@b@c'].map |$v| { is_email_address($v) },
      ['00:1A:2b:3c:4d:5e', '00-1a-2b-3c-4d-5e'].map |$v| { is_mac_address($v) },
      ['/a', 'C:\\a', 'a/b'].map |$v| { is_absolute_path($v) },
    ] }

- name: legacy-validators-accept
  forge: true
  builtin: true
  manifest: |
    function deprecation($key, $message) {}  # Puppet 8 would make stdlib's notices errors
    validate_string('a', undef)
    validate_bool(true, false)
    validate_array([], [1])
    validate_hash({})
    validate_integer('5', 10, 1)
    validate_numeric([1.5, 2], 3)
    validate_re('abc', ['^x', '^a'])
    validate_slength(['ab', 'abc'], 3, 2)
    validate_absolute_path('/a', ['C:/b'])
    validate_ip_address('::1')
    validate_ipv4_address('192.0.2.1')
    validate_ipv6_address('2001:db8::1')
    validate_domain_name('example.test')
    validate_email_address('ops@example.test')
    validate_legacy(String, 'validate_string', 'x')
    notify { 'r': message => [sprintf_hash('%<a>s:%<b>03d', {'a' => 'x', 'b' => 7})] }

- name: validate-re-rejects
  forge: true
  builtin: true
  manifest: |
    function deprecation($key, $message) {}  # Puppet 8 would make stdlib's notices errors
    validate_re('purple', '^(red|green)$', 'colour must be red or green')
  mentions: [colour must be red or green]

- name: validate-cmd-runs-a-program
  forge: true
  builtin: true
  manifest: |
    validate_cmd("needle\n", '/bin/grep -q needle %')
    notify { 'accepted': }

- name: validate-x509-rsa-key-pair
  forge: true
  builtin: true
  manifest: |
    $keys = "${settings::environmentpath}/${environment}/keys"
    validate_x509_rsa_key_pair(file("${keys}/public_key.pkcs7.pem"), file("${keys}/private_key.pkcs7.pem"))
    notify { 'a matching pair': }
  files:
    keys/private_key.pkcs7.pem: |
      -----BEGIN PRIVATE KEY-----
      MIIEvgIBADANBgkqhkiG9w0BAQEFAASCBKgwggSkAgEAAoIBAQDA5H1CE6T8cgiG
      5EIJMFMyfK8l2e7qkml3M5Y0z3wx+U1tr+p8wbej1QW26I57XzfS2SptXlrXsFNF
      9772TFwEF6d4dh3bBCfZF4Bufp+PBR9jb8QeRFuFkZT66oAuRYeJP7PX2IdAipO1
      7SA6X/Swg9vG7CI32g+rc4Qf+/8IoisORXOwSmFR+trPef73nITjuUcC0ElkjKCj
      Rerkqq4dtiQj/A7gIen44N3Nqk4kFB6kLa0sxdu4X//PCO/LMBWgRRmGsSTD4Pe6
      eXGG3wmPq7BPeVnwCkE4vq7J0ShMLAFEkuOx3h+5gYO0TuPTcf0e+zCwu9lO4q46
      5IJ5elz3AgMBAAECggEAFWLf7mJjhv0VAUZaeflVKBesivZO58wO4cFNnzz9Pe8w
      TKqAmuTBeb/QZTdYi3ODAB9wIEsh/aBWQz9/eSr92BL6pZT2+hr2WLqjKd0OehrC
      dacP0p6X78cJ17NbPdtwoQt34u+7YzEExTAYGXtyaNsIaYAxyl56IUi/9pSHx2A+
      NSs4wx6uKwNzMC8SuYzYRcd3ddcYolOAaabiO+eRQAvFx2o30efzI0ITgG/f12xU
      DF2uvTaj/aLbcDgouH4rwKr/hlG5+Dxm2o6Vj1sZnFKLArLpJ4/b8CMp7dn6VZeF
      x0CNFYznWBrEfz5NPUYfjLI+G/Z4YTL7ZZyxNePgaQKBgQDmzkhk7WOzfHLMG31n
      CR/aboaXKvwcOKOFytqm3f5EhQhM4f8daUufkswi2IDwgiD0V6QaSHocZOXlGkgd
      tP/Vxh1SFqQBVzvMDt/WnZsNOI9w/aJBnFUmvuaoE+6ug2igZHvjNuWD/2J4xZJM
      pJSGZrf0VT01tq37G0J8bGLtaQKBgQDV8r7MtpPu1HVoJt/LcqaTDbzAdjAUV3tL
      7fnt2ciQJ1Hr4p8hXQIwGMZgnfYfgKxftBlVWHQUn8zcdGYf2X/q3facuEAAvXKs
      pkI7Z+OKNauC80foD3aGobwAu3dgVSq5QyBkGzwswiTwwUVy80yCQLd+6iy7Dw8s
      qf2n8DLLXwKBgQDeIM+ZmsImfnH5L8e7vxNR5KdRm0PxYS03WWifyeypQyMe4y3k
      v27Rj7U5IAbP8V0H68T6qqAi7ZQ3rtiTBpxlv/p+A14qECtzkykn4pzT14htZRyg
      anWlCXrxbeV7POsX2j1FCpNPOx0pQHQxoP90bi1CUDrNlBfTIIQXPTTkaQKBgAc7
      IBW9KfzNc3ZksfWnV1frA/EhTXiyiDlFvse6L5wnqA4n56byBMvpWnMTg6kG6UyG
      wsBur+WujPb6fCUhbcBbZiVf2NHtlT2elOh7F2apb7WKUWjXdPMR7k+8BkncNwhx
      61tWzE7a9PKqJZXAAVr5ovoIIiDkXmftCuStKppTAoGBAKjwHOhHERlSRRD3PJpD
      2BaQ4tH3nf1qrEG9dZDvReOMbaYLHnzU14mnnFzyeDeZ8Hw64DYluUL67MAniHcp
      jsr4H+EspQIq2XQ5iNXxTjQaOPasOdsszdeRlhB+V9MKf+i7IoSiZW/QaqK79IwL
      g2SPk7/qKRkcSfHrR0fyf5NI
      -----END PRIVATE KEY-----
    keys/public_key.pkcs7.pem: |
      -----BEGIN CERTIFICATE-----
      MIIDJTCCAg2gAwIBAgIULyFaTJMAptrZgjysX6/HMEnr0KkwDQYJKoZIhvcNAQEL
      BQAwITEfMB0GA1UEAwwWdGhyb3dhd2F5LmV4YW1wbGUudGVzdDAgFw0yNjEyMjUx
      MTMxNDFaGA8yMTI2MTIwMTExMzE0MVowITEfMB0GA1UEAwwWdGhyb3dhd2F5LmV4
      YW1wbGUudGVzdDCCASIwDQYJKoZIhvcNAQEBBQADggEPADCCAQoCggEBAMDkfUIT
      pPxyCIbkQgkwUzJ8ryXZ7uqSaXczljTPfDH5TW2v6nzBt6PVBbbojntfN9LZKm1e
      WtewU0X3vvZMXAQXp3h2HdsEJ9kXgG5+n48FH2NvxB5EW4WRlPrqgC5Fh4k/s9fY
      h0CKk7XtIDpf9LCD28bsIjfaD6tzhB/7/wiiKw5Fc7BKYVH62s95/vechOO5RwLQ
      SWSMoKNF6uSqrh22JCP8DuAh6fjg3c2qTiQUHqQtrSzF27hf/88I78swFaBFGYax
      JMPg97p5cYbfCY+rsE95WfAKQTi+rsnRKEwsAUSS47HeH7mBg7RO49Nx/R77MLC7
      2U7irjrkgnl6XPcCAwEAAaNTMFEwHQYDVR0OBBYEFADmU2W8QwaOyvYSnRbShiku
      FBO3MB8GA1UdIwQYMBaAFADmU2W8QwaOyvYSnRbShikuFBO3MA8GA1UdEwEB/wQF
      MAMBAf8wDQYJKoZIhvcNAQELBQADggEBADXqAw+8lyDCKe6aHl/DR+Bc8BFCAKJ6
      RMm+xa9G1XjN+qo1+FEW+1CQ3cFH5Eozrtnqn1SoMva+iMkeMVNE0yqV1EBFnaq6
      wFQRq2UH5PJKBujDCk9XC3b3V0DeAja5RzPRpDrbiwmEVggeQEWwzr6W29TWf8pn
      TThngqQTPEUEjtbIi4pnF3fdmAuU1Wd92muYRSAQ1L3xE43cT1YB3UtPeU8VECHx
      Qk94T4IuOk5N/j5Cl5Dof9ElXvyfu0KkwuRvP8cIEaY0OhcTST5idm7PHgQfxIrS
      ulgSTidEPYcU28N1oqBn5AObhT13vsLH/10IlmJE70DndvFQG5mjGAY=
      -----END CERTIFICATE-----

- name: aliases-paths-and-urls
  forge: true
  manifest: |
    $values = ['/etc/x', '/etc//x', 'etc', 'C:\\x', 'http://example.test', 'HTTPS://example.test/a', 'puppet:///modules/m/f', 'file:///x', 's3://b/k', 'gs://b']
    notify { 'r': message => [[Stdlib::Absolutepath, Stdlib::Unixpath, Stdlib::Windowspath, Stdlib::HTTPUrl, Stdlib::HTTPSUrl, Stdlib::Filesource, Stdlib::ObjectStore].map |$t| { $values.filter |$v| { $v =~ $t } }] }

- name: aliases-addresses
  forge: true
  manifest: |
    $values = ['192.0.2.1', '192.0.2.0/24', '192.0.2.0/255.255.255.0', '192.0.2.256', '2001:db8::1', '2001:db8::/32', '::ffff:192.0.2.1', 'web01', 'a.example.test', 'a_b.test', '00:1a:2b:3c:4d:5e']
    $types = [Stdlib::IP::Address, Stdlib::IP::Address::V4, Stdlib::IP::Address::V4::CIDR, Stdlib::IP::Address::Nosubnet, Stdlib::IP::Address::V6, Stdlib::IP::Address::V6::Nosubnet, Stdlib::Fqdn, Stdlib::Host, Stdlib::MAC]
    notify { 'r': message => [$types.map |$t| { $values.filter |$v| { $v =~ $t } }] }

- name: aliases-ports-and-modes
  forge: true
  manifest: |
    notify { 'r': message => [
      [Stdlib::Port, Stdlib::Port::Privileged, Stdlib::Port::Unprivileged, Stdlib::Port::User, Stdlib::Port::Ephemeral, Stdlib::HttpStatus].map |$t| { [0, 200, 1023, 1024, 49152, 65536, '80'].filter |$v| { $v =~ $t } },
      ['0644', '644', '0999', 'u=rw,go=r', 'a+X', 644, "0644\n"].filter |$v| { $v =~ Stdlib::Filemode },
    ] }

- name: aliases-words
  forge: true
  manifest: |
    $values = ['running', 'file', 'link', 'absent', 'local3', 'YES', 'no', '10G', '1.5m', 'aGk=', 'MFRA====', 'ops@example.test']
    $types = [Stdlib::Ensure::Service, Stdlib::Ensure::File, Stdlib::Ensure::File::Link, Stdlib::Syslogfacility, Stdlib::Yes_no, Stdlib::Datasize, Stdlib::Base64, Stdlib::Base32, Stdlib::Email]
    notify { 'r': message => [
      $types.map |$t| { $values.filter |$v| { $v =~ $t } },
      {'a' => {'k' => 1}} =~ Stdlib::CreateResources,
      ['12', 12, '1.5', 'x'].filter |$v| { $v =~ Stdlib::Compat::Integer },
    ] }

- name: alias-rejects-a-parameter
  forge: true
  manifest: |
    class app(Stdlib::Absolutepath $root) {}
    class { 'app': root => 'srv/app' }
  mentions: [root, 'Stdlib::Absolutepath']

- name: core-wins-over-stdlib
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      length('añb'),
      [dig({'a' => {'b' => 1}}, 'a', 'b'), String(type(1))],
      [sort('ba'), unique('aab'), max(1, 2), round(2.5), size([1]), empty(undef), upcase(['a']), getvar('facts.kernel')],
    ] }

- name: stages-anchor-file-line
  forge: true
  manifest: |
    include stdlib
    class early { notify { 'early': } }
    class { 'early': stage => 'setup' }
    anchor { 'begin': }
    file_line { 'l': path => '/etc/x', line => 'a=1', match => '^a=' }

- name: deprecation-follows-strictness
  forge: true
  builtin: true
  manifest: |
    deprecation('old_option', 'old_option is going away')
    notify { 'still compiled': }
  mentions: [old_option is going away]

- name: functions-leave-arguments-alone
  forge: true
  builtin: true
  manifest: |
    $list = ['b', undef, 'a']
    $map = {'in' => {'x' => 1}, 'gone' => undef}
    notify { 'r': message => [
      [delete($list, 'a'), delete_undef_values($list), concat($list, 'c'), reverse($list), delete_at($list, 0)],
      [deep_merge($map, {'in' => {'y' => 2}}), delete($map, 'in'), delete_undef_values($map)],
      [$list, $map],
    ] }

# to_yaml writes an anchor only where Puppet has kept one object; it copies values that pass through most places.
- name: yaml-literal-in-loop
  forge: true
  builtin: true
  manifest: |
    $jobs = ['web', 'db'].map |$role| { { 'job' => $role, 'ports' => [9100], 'labels' => {} } }
    file { '/etc/scrape.yaml': content => to_yaml($jobs) }

- name: yaml-lambda-default
  forge: true
  builtin: true
  manifest: |
    $users = ['ann', 'bob'].map |$name| { with($name) |$who, $groups = []| { { 'name' => $who, 'groups' => $groups } } }
    file { '/etc/users.yaml': content => to_yaml($users) }

- name: yaml-class-defaults
  forge: true
  builtin: true
  manifest: |
    class app (Array $allow = [], Array $deny = [], Array $peers = $allow) {
      file { '/etc/app.yaml': content => to_yaml({ 'allow' => $allow, 'deny' => $deny, 'peers' => $peers }) }
    }
    include app

- name: yaml-same-variable-through-class-parameters
  forge: true
  builtin: true
  manifest: |
    class app (Array $read, Array $write) {
      file { '/etc/app.yaml': content => to_yaml({ 'read' => $read, 'write' => $write }) }
    }
    $staff = ['ann', 'bob']
    class { 'app': read => $staff, write => $staff }

- name: yaml-hiera-anchor
  forge: true
  builtin: true
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: common, path: common.yaml}]
    data/common.yaml: |
      resolvers: &dns [192.0.2.1, 192.0.2.2]
      network:
        eth0: {dns: *dns}
        eth1: {dns: *dns}
  manifest: |
    file { '/etc/network.yaml': content => to_yaml(lookup('network')) }

- name: yaml-hiera-alias
  forge: true
  builtin: true
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: common, path: common.yaml}]
    data/common.yaml: |
      resolvers: [192.0.2.1, 192.0.2.2]
      network:
        eth0: {dns: "%{alias('resolvers')}"}
        eth1: {dns: "%{alias('resolvers')}"}
  manifest: |
    file { '/etc/network.yaml': content => to_yaml(lookup('network')) }

- name: yaml-after-deep-merge
  forge: true
  builtin: true
  manifest: |
    $base = { 'dns' => ['192.0.2.1'] }
    file { '/etc/network.yaml': content => to_yaml({ 'eth0' => deep_merge($base, { 'mtu' => 1500 }), 'eth1' => deep_merge($base, { 'mtu' => 9000 }) }) }

- name: yaml-of-a-class-parameter-that-repeats-a-hash
  forge: true
  builtin: true
  manifest: |
    class shop(Hash $pools) { file { '/etc/shop/pools.yaml': content => to_yaml($pools) } }
    $limits = {'size' => 4}
    class { 'shop': pools => {'cart' => $limits, 'search' => $limits} }

- name: control-yaml-same-variable-directly
  forge: true
  builtin: true
  manifest: |
    $staff = ['ann', 'bob']
    file { '/etc/acl.yaml': content => to_yaml({ 'read' => $staff, 'write' => $staff }) }

# to_yaml's other options.
- name: to-yaml-ignored-option
  forge: true
  builtin: true
  manifest: |
    file { '/etc/a.yaml': content => to_yaml({ 'a' => [1] }, { 'indent' => 4 }) }

# The site's own copy of a function wins over a built-in one.
- name: own-function-in-a-patched-stdlib-wins
  manifest: |
    notify { stdlib::shell_escape('a b'): }
  files:
    modules/stdlib/lib/puppet/functions/stdlib/shell_escape.rb: |
      Puppet::Functions.create_function(:'stdlib::shell_escape') do
        def shell_escape(word)
          "'#{word}'"
        end
      end

- name: forked-stdlib-function-gives-its-own-result
  manifest: |
    notify { 'tags': message => join_keys_to_values({'zone' => 'a', 'app' => 'shop'}, '=') }
  files:
    modules/stdlib/metadata.json: '{"name": "puppetlabs-stdlib", "version": "9.4.0", "author": "x", "license": "Apache-2.0", "source": "https://git.example.test/stdlib", "summary": "our fork", "dependencies":
      []}'
    modules/stdlib/lib/puppet/parser/functions/join_keys_to_values.rb: |
      # Our fork sorts, so that the order of the data does not restart services.
      Puppet::Parser::Functions.newfunction(:join_keys_to_values, type: :rvalue) do |(table, glue)|
        table.sort.map { |pair| pair.join(glue) }
      end

- name: forked-stdlib-function-takes-another-argument
  manifest: |
    notify { 'json': message => stdlib::to_json({'b' => 1, 'a' => 2}, 'sorted') }
  files:
    modules/stdlib/metadata.json: '{"name": "puppetlabs-stdlib", "version": "9.4.0", "author": "x", "license": "Apache-2.0", "source": "https://git.example.test/stdlib", "summary": "our fork", "dependencies":
      []}'
    modules/stdlib/lib/puppet/functions/stdlib/to_json.rb: |
      Puppet::Functions.create_function(:'stdlib::to_json') do
        def to_json(table, order = nil)
          JSON.generate(order == 'sorted' ? table.sort.to_h : table)
        end
      end

# stdlib 9.7.0 does not write a secret out.
- name: stdlib-9-7-to-json-hides-a-secret
  files:
    modules/stdlib/metadata.json: '{"name": "puppetlabs-stdlib", "version": "9.7.0", "author": "example", "license": "MIT", "source": "https://git.example.test/stdlib", "dependencies": []}'
    modules/stdlib/lib/puppet/functions/stdlib/to_json.rb: |
      # A stand-in. The release 9.7.0 unwraps no secret.
      Puppet::Functions.create_function(:'stdlib::to_json') { define_method(:to_json) { |value| JSON.generate(value) } }
  manifest: |
    file { '/etc/app.json': content => stdlib::to_json({ 'password' => Sensitive('marzipan') }) }

- name: stdlib-9-7-to-json-with-a-secret-is-text
  files:
    modules/stdlib/metadata.json: '{"name": "puppetlabs-stdlib", "version": "9.7.0", "author": "example", "license": "MIT", "source": "https://git.example.test/stdlib", "dependencies": []}'
    modules/stdlib/lib/puppet/functions/stdlib/to_json.rb: |
      # A stand-in. The release 9.7.0 unwraps no secret.
      Puppet::Functions.create_function(:'stdlib::to_json') { define_method(:to_json) { |value| JSON.generate(value) } }
  manifest: |
    file { '/etc/app.json': content => "# managed\n${stdlib::to_json({ 'port' => 80, 'token' => Sensitive('marzipan') })}" }

# Functions are those of the site's release of stdlib.
- name: stdlib-9-has-no-removed-functions
  forge: newer
  manifest: |
    notify { 'v': message => ['validate_string', 'has_key', 'is_array', 'stdlib::pick'].map |$f| { stdlib::has_function($f) } }

# Addresses and domains that the validators take.
- name: email-with-dot-validated
  forge: true
  builtin: true
  manifest: |
    validate_email_address('anna.berg@example.test')
    notify { 'valid': }

- name: stdlib-9-email-addresses
  forge: newer
  builtin: true
  manifest: |
    stdlib::validate_email_address('ops@mail.my-site.example.test', 'root@localhost')
    notify { 'valid': }

- name: stdlib-9-domain-that-ends-in-a-digit
  forge: newer
  builtin: true
  manifest: |
    stdlib::validate_domain_name('db.example.test2')
    notify { 'valid': }

# Parsers take what Ruby's take, and give the default for the rest.
- name: parsejson-unknown-escape
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => parsejson('{"pattern": "web\.example"}') }

- name: parsejson-default-for-parsed-value
  forge: true
  facts:
    app:
      port: 80
  manifest: |
    notify { 'r': message => [parsejson($facts['app'], 'unreadable'), parseyaml(false, 'unreadable')] }

- name: interfaces-by-address-and-network
  forge: true
  builtin: true
  facts:
    interfaces: eth0
    ipaddress_eth0: 192.0.2.7
    network_eth0: 192.0.2.0
    networking: {interfaces: {eth0: {ip: 192.0.2.7, network: 192.0.2.0}}}
  manifest: |
    notify { 'r': message => [
      has_interface_with('eth0'),
      has_interface_with('eth9'),
      has_ip_address('192.0.2.7'),
      has_ip_address('192.0.2.8'),
      has_ip_network('192.0.2.0'),
      has_ip_network('198.51.100.0'),
    ] }

- name: kinds-of-values
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      is_a('a', String),
      is_a(1, String),
      type3x([1]),
      type3x('1.5'),
      String(type_of(1)),
    ] }

- name: is-function-available
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      is_function_available('include'),
      is_function_available('no_such_function'),
    ] }

- name: time-is-now
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [
      time() > 1600000000,
    ] }

- name: functions-new-in-stdlib-9
  forge: newer
  builtin: true
  manifest: |
    notify { 'r': message => [
      stdlib::crc32('abc'),
      stdlib::sha256('abc'),
      stdlib::has_function('include'),
      stdlib::has_function('no_such_function'),
      stdlib::merge({'a' => 1}, {'a' => 2, 'b' => 3}),
    ] }

- name: validate-absolute-path-refuses
  forge: true
  builtin: true
  mentions: [etc/motd]
  manifest: |
    validate_absolute_path('etc/motd')

- name: validate-array-refuses
  forge: true
  builtin: true
  mentions: [plain]
  manifest: |
    validate_array('plain')

- name: validate-bool-refuses
  forge: true
  builtin: true
  mentions: [perhaps]
  manifest: |
    validate_bool('perhaps')

- name: validate-cmd-refuses
  forge: true
  builtin: true
  mentions: [it was refused]
  manifest: |
    validate_cmd('text', '/bin/false', 'it was refused')

- name: validate-domain-name-refuses
  forge: true
  builtin: true
  manifest: |
    validate_domain_name('not a domain')

- name: validate-email-address-refuses
  forge: true
  builtin: true
  manifest: |
    validate_email_address('nobody')

- name: validate-hash-refuses
  forge: true
  builtin: true
  mentions: [plain]
  manifest: |
    validate_hash('plain')

- name: validate-integer-refuses
  forge: true
  builtin: true
  mentions: [11]
  manifest: |
    validate_integer(11, 10)

- name: validate-ip-address-refuses
  forge: true
  builtin: true
  mentions: [192.0.2.300]
  manifest: |
    validate_ip_address('192.0.2.300')

- name: validate-ipv4-address-refuses
  forge: true
  builtin: true
  mentions: ["2001:db8::1"]
  manifest: |
    validate_ipv4_address('2001:db8::1')

- name: validate-ipv6-address-refuses
  forge: true
  builtin: true
  mentions: [192.0.2.1]
  manifest: |
    validate_ipv6_address('192.0.2.1')

- name: validate-legacy-refuses
  forge: true
  builtin: true
  manifest: |
    validate_legacy(Integer, 'validate_integer', 'ten')

- name: validate-numeric-refuses
  forge: true
  builtin: true
  mentions: [1.5]
  manifest: |
    validate_numeric(1.5, 1)

- name: validate-slength-refuses
  forge: true
  builtin: true
  manifest: |
    validate_slength('abcdef', 3)

- name: validate-string-refuses
  forge: true
  builtin: true
  manifest: |
    validate_string(['a'])

- name: validate-x509-rsa-key-pair-refuses
  forge: true
  builtin: true
  mentions: [certificate]
  manifest: |
    validate_x509_rsa_key_pair('no certificate', 'no key')
