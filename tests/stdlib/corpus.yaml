# The calls that the native functions are compared on.
#
# `functions` lists each function's kinds of call: the pools that its arguments are drawn from, and after | that of its
# block. Some calls get a wrong argument. A pool has Puppet expressions, parted by ¦ or a line end; <name> draws again.
# In place of the list, a function may have `calls` and:
#   before          code that runs first
#   observed        an expression around CALL, for a result that holds chance, the time, a path or a log entry
#   declares        each call needs a catalog of its own
#   reads_facts     each call runs for every node in `facts`
#   only_as_listed  no argument is replaced by a wrong one
#   takes_paths     the arguments differ from run to run, and are not compared
#   count           how many calls to draw

facts:
  - fqdn: web01.example.test
    operatingsystem: Debian
    operatingsystemmajrelease: '12'
    interfaces: eth0,Lo
    ipaddress: 192.0.2.1
    ipaddress_lo: 127.0.0.1
    network_eth0: 192.0.2.0
    macaddress_eth0: '02:00:00:00:00:01'
    os: {name: Debian, release: {major: '12'}}
    list: [a, [b, c], {k: v}]
    dotted.name: {flag: false}
    networking:
      fqdn: web01.example.test
      interfaces:
        eth0: {ip: 192.0.2.1, network: 192.0.2.0, mac: '02:00:00:00:00:01', mtu: 1500}
        lo: {ip: 127.0.0.1}
  - os: {name: Ubuntu, release: {major: '22.04'}}
    networking: {fqdn: DB.example.test, interfaces: {}}
  - {kernel: Linux}

files:
  manifests/site.pp: ''
  modules/m/metadata.json: '{"name": "example-m", "version": "1.2.3", "author": "example", "license": "MIT", "source": "none", "dependencies": []}'
  modules/m/manifests/init.pp: 'class m($p = 1) {}'
  modules/m/manifests/thing.pp: 'define m::thing($p = 1, $q = undef) {}'
  modules/m/manifests/private.pp: 'class m::private { assert_private() }'
  modules/m/manifests/told.pp: 'class m::told { assert_private("go away") }'
  modules/m/manifests/public.pp: 'class m::public { include m::private, m::told }'
  modules/m/files/a.json: '{"a": [1, 2.5, null], "b": {"c": "d"}}'
  modules/m/files/wide.json: '{"é": "\u00e9"}'
  modules/m/files/a.yaml: "a: [1, 0x10, yes, 1_000]\nb: {c: d}\n"
  modules/m/files/alias.yaml: "a: &x {k: 1}\nb: *x\nc: {<<: *x}\n"
  modules/m/files/symbol.yaml: ":a: :b\n"
  modules/m/files/date.yaml: "a: 2020-01-02\n"
  modules/m/files/bad.txt: "{a: ["
  modules/m/files/empty.txt: ''
  modules/m/files/.hidden: 'null'
  modules/bare/manifests/init.pp: 'class bare {}'

pools:
  character: |
    a ¦ b ¦ a ¦ B ¦ z ¦ 0 ¦ 7 ¦ \s ¦ \s ¦ \n ¦ \r ¦ \t ¦ \\ ¦ \" ¦ ' ¦ \$ ¦ ` ¦ # ¦ % ¦ & ¦ < ¦ > ¦ | ¦ ; ¦ : ¦ , ¦ . ¦ - ¦ _
    / ¦ * ¦ ? ¦ ! ¦ @ ¦ = ¦ + ¦ ~ ¦ ^ ¦ ( ¦ ) ¦ [ ¦ ] ¦ { ¦ } ¦ é ¦ ß ¦ 日 ¦ \u{1F600} ¦ \u{301} ¦ \u{1} ¦ \u{7F} ¦ \u{A0}
  characters: <character> ¦ <character><character> ¦ <character><character><character><characters>
  word: |
    'a' ¦ 'b' ¦ 'A' ¦ 'ab' ¦ 'a b' ¦ 'aab' ¦ 'é' ¦ '1' ¦ '' ¦ 'undef'
  text: |
    <word> ¦ <word> ¦ "<characters>" ¦ "<characters>" ¦ "<characters>" ¦ "one\r\ntwo\n" ¦ 'Hello  World' ¦ <numeral>
  numeral: |
    '0' ¦ '1' ¦ '2' ¦ '12' ¦ '-3' ¦ '+4' ¦ '012' ¦ '09' ¦ '0x1F' ¦ '1.5' ¦ '-0.5' ¦ '1.0' ¦ '.5' ¦ '5.' ¦ '1e3' ¦ '1_000'
    ' 5' ¦ "5\n" ¦ '5a' ¦ '-0' ¦ '1.50' ¦ '1.0e-2' ¦ "a\n5"
  integer: 0 ¦ 1 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ 10 ¦ 16 ¦ 255 ¦ -1 ¦ -7
  float: 0.0 ¦ 1.0 ¦ 0.5 ¦ -1.5 ¦ 2.75 ¦ 1e20 ¦ 1.5e-7
  number: <integer> ¦ <integer> ¦ <float> ¦ <numeral>
  boolean: true ¦ false
  scalar: <word> ¦ <word> ¦ <text> ¦ <integer> ¦ <float> ¦ <boolean> ¦ undef
  rich: |
    Sensitive('s') ¦ Sensitive(['s']) ¦ default ¦ /a/ ¦ File['/a'] ¦ Class['m'] ¦ Integer ¦ Integer[1, 2] ¦ Binary('YQ==')
    SemVer('1.2.3') ¦ Timestamp(0) ¦ Timespan(1) ¦ Deferred('f', [1]) ¦ URI('a:b')
  item: <scalar> ¦ <scalar> ¦ <scalar> ¦ <scalar> ¦ <word> ¦ <word> ¦ <word> ¦ <word> ¦ <array> ¦ <hash> ¦ <rich>
  key: <word> ¦ <word> ¦ <word> ¦ <text> ¦ <integer> ¦ <word> ¦ <word> ¦ <word> ¦ <scalar>
  array: |
    [] ¦ [<item>] ¦ [<item>, <item>] ¦ [<item>, <item>, <item>] ¦ <words> ¦ [1, 1.0, '1', true]
  words: |
    [<word>] ¦ [<word>, <word>] ¦ [<word>, <word>, <word>, <word>] ¦ [<text>, <text>]
  hash: |
    {} ¦ {<key> => <item>} ¦ {'a' => <item>, 'b' => <item>} ¦ {'b' => <item>, 'a' => <hash>} ¦ ({<key> => <item>} + {<key> => <item>})
  collection: <array> ¦ <hash>
  any: <scalar> ¦ <scalar> ¦ <array> ¦ <hash> ¦ <rich> ¦ undef
  datum: <scalar> ¦ <scalar> ¦ <awkward> ¦ <awkward> ¦ <text> ¦ <data> ¦ <data>
  data: |
    [] ¦ {} ¦ [<datum>] ¦ [<datum>, <datum>, <datum>] ¦ {'a' => <datum>, 'b c' => <datum>} ¦ {<awkward> => <datum>}
    {<key> => <datum>} ¦ with(<data>) |$x| { [$x, {'k' => $x}, $x] } ¦ [{'a' => <datum>}, {'b' => <datum>}]
    with(<text>) |$x| { [$x, $x] } ¦ [<item>] ¦ with([], {}) |$x, $y| { [$x, $y, $y, $x] }
  awkward: |
    'yes' ¦ 'No' ¦ 'y' ¦ 'n' ¦ 'Y' ¦ 'null' ¦ '~' ¦ 'true' ¦ 'oN' ¦ '<<' ¦ '=' ¦ '12:30' ¦ '1:2:3.5' ¦ '00:1a:2b' ¦ ':a' ¦ '0644'
    '2020-01-02' ¦ '2020-13-45' ¦ '2020-02-31' ¦ '2020-01-02 03:04:05' ¦ '2020-02-31 25:04:05' ¦ '2020-02-31T03:04:05Z' ¦ '1.2.3' ¦ '192.0.2.1' ¦ '1,000' ¦ '1_' ¦ '0b1' ¦ '0o7'
    '.inf' ¦ '.NaN' ¦ '1.' ¦ '1.e+3' ¦ '1e3' ¦ '0x_' ¦ '- a' ¦ 'a: b' ¦ 'a #b' ¦ 'a:' ¦ '---' ¦ '/etc/a' ¦ '"q"' ¦ 'trailing ' ¦ <numeral>
    "a\n" ¦ "a\nb" ¦ "a\nb\n" ¦ "a\n\n" ¦ "a\n\n\n" ¦ " a\nb" ¦ "a \nb" ¦ "\n" ¦ "yes\n" ¦ "a\u{2028}b" ¦ "\u{FEFF}a" ¦ '#{a} #$b'
    Integer[1, 30].map |$n| { "word${n}" }.join(' ') ¦ Integer[1, 70].map |$n| { $n }.join ¦ "/${Integer[1, 40].map |$n| { $n }.join(' ')}"
  yaml_options: |
    {} ¦ {indentation => <integer>} ¦ {indentation => 4} ¦ {line_width => <integer>} ¦ {line_width => 20, indentation => 3}
    {line_width => -1} ¦ {indent => 4} ¦ {header => true} ¦ {canonical => true} ¦ {line_width => <scalar>}
  json_options: |
    {} ¦ {indent => '    '} ¦ {space => '', space_before => ' '} ¦ {object_nl => '', array_nl => ''} ¦ {indent => ''}
    {max_nesting => 1} ¦ {max_nesting => -1} ¦ {max_nesting => 0} ¦ {indent => undef} ¦ {array_nl => ' '} ¦ {object_nl => ''}
  deep: Integer[1, 100].reduce([]) |$inner, $n| { [$inner] } ¦ Integer[1, 99].reduce([]) |$inner, $n| { [$inner] }
  toml: |
    {'a' => <datum>, 'b' => <toml>} ¦ {<text> => <scalar>} ¦ {'t' => [<toml>, <toml>]} ¦ {'z' => 1, 'a' => <words>} ¦ {} ¦ <hash>
  truth: |
    <boolean> ¦ 'true' ¦ 'TRUE' ¦ 'y' ¦ 'No' ¦ 'f' ¦ '0' ¦ '1' ¦ '' ¦ 'undefined' ¦ 'Undef' ¦ 'maybe' ¦ "yes\n" ¦ "x\nyes" ¦ "yes\n\n"
  index: 0 ¦ 1 ¦ 2 ¦ 9 ¦ -1 ¦ -9 ¦ '0' ¦ '1' ¦ '01' ¦ '-1'
  indexes: <index> ¦ '0-1' ¦ '0..2' ¦ '0...2' ¦ '2-1' ¦ '1-9' ¦ [<indexes>, <indexes>]
  pattern: |
    'a' ¦ '^a' ¦ 'b$' ¦ 'a|b' ¦ '.' ¦ '' ¦ '\d+' ¦ '[A-Z]' ¦ '(' ¦ /a/ ¦ 'a.*'
  patterns: <pattern> ¦ <pattern> ¦ [<pattern>, <pattern>] ¦ []
  bound: |
    <integer> ¦ '1' ¦ '10' ¦ '01' ¦ '12' ¦ 'a' ¦ 'e' ¦ 'A' ¦ 'ab' ¦ 'az' ¦ 'bc' ¦ '-2' ¦ '' ¦ 1.5 ¦ 'z'
  host: |
    'host01' ¦ 'host09' ¦ 'host12' ¦ 'host9'
  rack: |
    'a-8' ¦ 'a-1' ¦ 'a.1' ¦ 'b-1' ¦ 'a.9' ¦ 'b.0'
  span: |
    '1..5' ¦ '1...5' ¦ '3-6' ¦ 'a..e' ¦ 'a...e' ¦ 'a-c' ¦ '08..11' ¦ '5..1' ¦ 'x' ¦ 'ax..bb' ¦ "1..3\n"
  size: |
    '4 kB' ¦ '1.5G' ¦ '2M' ¦ '1 TB' ¦ '3P' ¦ '1E' ¦ '10' ¦ '10B' ¦ '1 K' ¦ '1e3k' ¦ '-1k' ¦ '4 KiB' ¦ 'k' ¦ <number>
  path: |
    '/a/b.txt' ¦ '/a/b/' ¦ 'a' ¦ '/' ¦ '//a' ¦ 'a//b' ¦ '.rc' ¦ 'a.tar.gz' ¦ 'a.' ¦ '..' ¦ 'a.b/c' ¦ '' ¦ 'C:\a' ¦ 'c:/' ¦ '\\h\s' ¦ '\\?\c'
    "x\n/a" ¦ <text>
  suffix: |
    '.txt' ¦ '.*' ¦ 'txt' ¦ '.gz' ¦ '' ¦ 'a' ¦ '*'
  address: |
    '192.0.2.1' ¦ '192.0.2.200' ¦ '192.0.2.0/24' ¦ '192.0.2.1/255.255.255.0' ¦ '10.0.0.0/8' ¦ '0.0.0.0/0' ¦ '256.0.0.1' ¦ '1.2.3'
    '01.2.3.4' ¦ '1.2.3.4/33' ¦ '::1' ¦ '2001:db8::1' ¦ '2001:DB8:0:0:1:0:0:1' ¦ '2001:db8::/32' ¦ '[2001:db8::1]' ¦ '::'
    '::ffff:192.0.2.1' ¦ 'fe80::1%eth0' ¦ '1:2:3:4:5:6:7::' ¦ '1:0:3:4:5:6:7:8' ¦ '*' ¦ '' ¦ "192.0.2.1\n" ¦ '1.2.3.4/' ¦ 'a'
  addresses: <address> ¦ [<address>] ¦ [<address>, <address>]
  domain: |
    'example.test' ¦ 'example.test.' ¦ 'a' ¦ '.' ¦ '-a.test' ¦ 'a-.test' ¦ 'a--b.test' ¦ 'db.example.test2' ¦ 'a..test' ¦ 'a_b.test'
    '192.0.2.1' ¦ 'é.test' ¦ "a.test\n" ¦ '' ¦ 'a.test..' ¦ "${Integer[1, 40].map |$n| { $n }.join}.test"
  email: |
    'a@example.test' ¦ 'anna.berg@example.test' ¦ 'a..b@example.test' ¦ '.a@example.test' ¦ 'a.@example.test' ¦ 'root@localhost'
    'ops@mail.my-site.example.test' ¦ 'a@b@c.test' ¦ 'A@EXAMPLE.TEST' ¦ 'a+b@c.test' ¦ "<characters>@example.test" ¦ "a<character>b@example.test"
  mac: |
    '00:1A:2b:3c:4d:5e' ¦ '0:1:2:3:4:5' ¦ '00-1a-2b-3c-4d-5e' ¦ '00:1a:2b:3c:4d' ¦ "x\n00:1a:2b:3c:4d:5e"
  numbers: <number> ¦ <number> ¦ [<number>, <number>] ¦ []
  limit: <integer> ¦ <integer> ¦ <number> ¦ undef
  base: 2 ¦ 8 ¦ 16 ¦ 36 ¦ 37 ¦ 1 ¦ '16'
  secret: <text> ¦ 'password' ¦ Sensitive('password') ¦ undef
  scheme: |
    'md5' ¦ 'SHA-256' ¦ 'sha-512' ¦ 'sha-512' ¦ 'bcrypt' ¦ 'bcrypt-a' ¦ 'bcrypt-y' ¦ 'des'
  salt: |
    'salt' ¦ 'saltsalt.long/salt0123' ¦ Sensitive('pepper') ¦ '04$abcdefghijklmnopqrstuu' ¦ '03$abcdefghijklmnopqrstuu' ¦ 'a b' ¦ '' ¦ "a\nb"
  rounds: 40001 ¦ 40000 ¦ 70000
  action: |
    'encode' ¦ 'decode'
  method: |
    'default' ¦ 'strict' ¦ 'urlsafe'
  encoded: |
    'YQ==' ¦ 'YQ' ¦ 'YR==' ¦ "YWJj\nZGVm\n" ¦ 'w6k=' ¦ '-_-_' ¦ '+/+/' ¦ 'YQ==YQ==' ¦ 'Y' ¦ 'YQ=' ¦ '=YQ==' ¦ <text> ¦ <awkward>
  command_line: |
    'a b' ¦ 'a "b c" d\ e' ¦ "a 'b" ¦ '"a\"b" "\n"' ¦ "'' a" ¦ <text> ¦ "<characters> <characters>"
  xml_place: |
    'text' ¦ 'attr'
  template: |
    '%{a}' ¦ '%<a>s and %<b>5s' ¦ '%{c}' ¦ 'plain' ¦ '%<a>d'
  route: |
    [] ¦ ['a'] ¦ ['a', 'a'] ¦ ['b'] ¦ [0] ¦ ['0'] ¦ [1, 'a'] ¦ [-1] ¦ ['a', 0] ¦ [<scalar>]
  slashed: |
    'a' ¦ 'a/a' ¦ 'b' ¦ '0' ¦ '1/a' ¦ '' ¦ 'a/' ¦ '-1'
  fact_name: |
    'os' ¦ 'os.release.major' ¦ 'os.none.x' ¦ 'list.1.0' ¦ 'list.-1.k' ¦ 'list.x' ¦ 'list.9' ¦ 'os.name.x' ¦ '"dotted.name".flag'
    'dotted.name' ¦ '' ¦ 'os..name' ¦ 'networking.interfaces' ¦ 'list.0x1' ¦ '"dotted.name".flag.x'
  system: |
    'Debian' ¦ 'Ubuntu' ¦ 'debian'
  version: |
    '9' ¦ '12' ¦ '13' ¦ '22.04' ¦ '20.10'
  interface: |
    'eth0' ¦ 'lo' ¦ 'Lo' ¦ 'none'
  property: |
    'ipaddress' ¦ 'ip' ¦ 'network' ¦ 'macaddress' ¦ 'mac' ¦ 'mtu'
  setting: |
    '192.0.2.1' ¦ '127.0.0.1' ¦ '192.0.2.0' ¦ '02:00:00:00:00:01' ¦ 'none' ¦ ''
  json: |
    '{"a": [1, 2.0, 1e2, -0, null, true]}' ¦ '[]' ¦ '{}' ¦ '1' ¦ '"a"' ¦ 'null' ¦ 'false' ¦ '' ¦ ' ' ¦ '{' ¦ '[1,]' ¦ '[NaN]' ¦ '[01]'
    '["é", "\u00e9", "\ud83d\ude00"]' ¦ '["a\.b\/c\n"]' ¦ '[1 /* c */, 2]' ¦ "[1] // c\n" ¦ '[1] // c' ¦ '{"a": 1, "a": 2}' ¦ "[\"a\nb\"]"
    "\u{FEFF}[]" ¦ '[1] x' ¦ '[1.]' ¦ '[2e]' ¦ '[-]' ¦ '{"json_class": "String"}' ¦ '[12345678901234567890123]' ¦ "[\"<characters>\"]"
  yaml: |
    "a: 1\nb: [x, y]\n" ¦ '' ¦ '---' ¦ 'false' ¦ '{a: [' ¦ "a: &x [1]\nb: *x\n" ¦ ':a: :b' ¦ '!!str 1' ¦ "a: 1\n---\nb: 2\n" ¦ "a: 1\na: 2"
    "a: ${<awkward>}" ¦ "- ${<awkward>}" ¦ "${<awkward>}: 1" ¦ <awkward> ¦ <text> ¦ "a: |\n  x\n  y\n" ¦ "<<: {a: 1}\nb: 2" ¦ <json>
  hocon: |
    'a = 1' ¦ 'a.b = x, a.c = [1, 2.5, true]' ¦ '{"a": "b"}' ¦ '' ¦ 'a = ' ¦ "a { b: \"c\" }\n# d\n" ¦ 'a = two words'
  file: |
    "${get_module_path('m')}/files/<file_name>"
  file_name: a.json ¦ wide.json ¦ a.yaml ¦ alias.yaml ¦ symbol.yaml ¦ date.yaml ¦ bad.txt ¦ empty.txt ¦ .hidden ¦ none ¦ .
  files: |
    "${get_module_path('m')}/<wildcard>" ¦ "${get_module_path('m')}/<wildcard>" ¦ [<files>, <files>]
  wildcard: files/* ¦ files/*.json ¦ **/*.pp ¦ files/{b*,a.*} ¦ files/.h* ¦ files/?.yaml ¦ files/[ab]* ¦ none ¦ files/a.json ¦ */
  module: |
    'm' ¦ 'bare' ¦ 'none'
  type: Integer ¦ String ¦ Boolean ¦ Array ¦ Hash ¦ Optional[String] ¦ Any ¦ Array[String] ¦ Numeric ¦ Data
  type_or_name: <type> ¦ <type> ¦ 'String' ¦ 'Variant[Array, Hash]' ¦ 'Nope['
  validator: |
    'validate_string' ¦ 'validate_bool' ¦ 'validate_array' ¦ 'validate_hash' ¦ 'validate_integer' ¦ 'validate_numeric'
    'validate_absolute_path' ¦ 'validate_re' ¦ 'validate_slength' ¦ 'none'
  function_name: |
    'each' ¦ 'fail' ¦ 'pick' ¦ 'stdlib::pick' ¦ 'stdlib::to_json' ¦ 'has_key' ¦ 'none' ¦ 'stdlib::ensure' ¦ 'validate_string'
  command: |
    'true' ¦ 'false' ¦ 'grep -q a' ¦ 'grep -q a % ' ¦ 'test -s'
  merging: |
    |$all, $x| { Hash([[$x, $all.length]]) } ¦ |$all, $k, $v| { Hash([[$k, $v]]) } ¦ |$all, $x| { break() } ¦ |$all, $x| { 1 } ¦ |$x| { $x }
    |$all, $k, $v| { if $all.length > 0 { break() } else { Hash([[$k, 1]]) } } ¦ |*$rest| { $rest } ¦ |$a, $b, $c = 1| { Hash([[$c, 1]]) }
  ranking: |
    |$x| { String($x) } ¦ |$x| { $x } ¦ |$k, $v| { $k } ¦ |$x| { -String($x).length }
  distinct: |
    [3, 1, 22] ¦ ['bb', 'a', 'ccc'] ¦ {'bb' => 1, 'a' => 2} ¦ [] ¦ [1, 'ab']
  declared: |
    package { 'p': ensure => present } ¦ package { 'p': ensure => installed, tag => ['a'] } ¦ package { 'q': name => 'p' }
    notify { 'p': message => 1, require => Notify['q'] } ¦ @notify { 'p': } ¦ m::thing { 'p': p => 1 } ¦ class { 'm': p => 2 }
    file { '/p/': mode => undef }
  resource_type: |
    'package' ¦ 'Package' ¦ 'notify' ¦ 'notify' ¦ 'm::thing' ¦ 'M::Thing' ¦ '@notify' ¦ 'class' ¦ 'none' ¦ 'file'
  title: |
    'p' ¦ 'p' ¦ 'q' ¦ ['p', 'q'] ¦ ['q', ['q', 'r']] ¦ 'm' ¦ '/p' ¦ [] ¦ '' ¦ 'a[b]' ¦ 1
  package: |
    'p' ¦ 'p' ¦ 'r' ¦ ['p', 'r'] ¦ ['r', 'r'] ¦ [] ¦ <instances>
  attributes: |
    {} ¦ {} ¦ {tag => ['a']} ¦ {tag => undef} ¦ {require => Notify['q']} ¦ {message => 1} ¦ {message => 1.0} ¦ {p => 1} ¦ {p => 2}
    {ensure => present} ¦ {name => 'p'} ¦ undef
  package_attributes: |
    {} ¦ {ensure => present} ¦ {ensure => installed} ¦ {ensure => latest} ¦ {ensure => undef} ¦ {tag => ['a']} ¦ {install_options => [/a/]}
  instances: |
    {'p' => <package_attributes>} ¦ {'r' => <package_attributes>, 's' => {}} ¦ {'r' => undef} ¦ {}
  reference: |
    Package['p'] ¦ 'Package[p]' ¦ 'package[p]' ¦ Notify['p'] ¦ 'Notify[p]' ¦ Package ¦ 'Package' ¦ 'Package[]' ¦ M::Thing['p'] ¦ 'M::Thing[p]'
    Class['m'] ¦ 'Class[m]' ¦ File['/p'] ¦ 'None[p]' ¦ "Package['p']" ¦ ''
  parameter: |
    'ensure' ¦ 'tag' ¦ 'name' ¦ 'title' ¦ 'message' ¦ 'require' ¦ 'p' ¦ 'mode' ¦ 'none' ¦ ''
  includer: |
    include m::public ¦ include m::private ¦ include m::told ¦ include m ¦ include m ¦ include bare

functions:
  any2array pick pick_default: [any, any any, scalar scalar any, '']
  concat: [array any, array array, array any any]
  union intersection difference: [array array, words words, array array array]
  member: [array item, words word, words words]
  count: [array, array item, words word, hash, text word]
  delete: [array item, words word, words words, hash key, hash words, text word, text words]
  delete_at: [array index, words index]
  delete_regex: [words patterns, hash patterns, array pattern]
  grep reject: [words pattern, array pattern]
  reverse: [array, text]
  shuffle: {calls: [words, text], observed: 'with(CALL) |$x| { $x.sort }', only_as_listed: true}
  fqdn_rotate: {calls: [array, text, words word, words integer word, words array], reads_facts: true, count: 60}
  prefix suffix: [collection, collection text, words word]
  zip: [array array, array array truth]
  values_at: [array indexes, words indexes]
  range: [span, bound bound, bound bound integer, host host, host host number, rack rack]
  hash: [array, words]
  sort_by: [distinct | ranking]
  has_key: [hash key, hash any]
  merge: [hash hash, hash, hash hash hash, '', collection | merging, integer | merging]
  deep_merge: [hash hash, hash hash hash]
  delete_undef_values nested_values: [collection, hash]
  delete_values: [hash item]
  join_keys_to_values: [hash word]
  dig44: [collection route, collection route any]
  try_get_value: [collection slashed, collection slashed any, collection slashed any word]
  fact: {calls: [fact_name], reads_facts: true, count: 80}
  os_version_gte: {calls: [system version], reads_facts: true, count: 60}
  has_interface_with: {calls: [interface, property setting], reads_facts: true, count: 80}
  has_ip_address has_ip_network: {calls: [setting], reads_facts: true, count: 40}
  str2bool bool2num: [truth]
  num2bool any2bool: [number, truth, any]
  bool2str: [boolean, boolean text text]
  clamp: [integer integer integer, number number number, numbers numbers]
  convert_base: [number base]
  to_bytes: [size]
  seeded_rand: [integer text, number word]
  seeded_rand_string: [integer text, integer word text]
  fqdn_rand_string: {calls: [integer, number text, integer word item, integer word word word], reads_facts: true, count: 50}
  fqdn_uuid: [text]
  time: {calls: ['', system], observed: 'abs(CALL - Integer(Timestamp().strftime("%s"))) < 60', count: 30}
  pw_hash: [secret scheme salt]
  str2saltedpbkdf2: {calls: [secret salt rounds], count: 60}
  str2saltedsha512: {calls: [text], observed: 'CALL =~ /\A\h{136}\z/', count: 30}
  sha256 crc32: [scalar, text, rich]
  swapcase regexpescape uriescape: [text, array]
  squeeze: [text, words, text word, text text]
  dos2unix unix2dos shell_escape batch_escape powershell_escape: [text, text, any]
  shell_join: [words, array]
  shell_split: [command_line]
  start_with end_with: [text word, word words]
  basename: [path, path suffix]
  dirname extname is_absolute_path: [path]
  sprintf_hash: [template hash]
  xml_encode: [text, text xml_place]
  base64: [action encoded, action encoded method]
  enclose_ipv6: [addresses]
  ip_in_range: [address addresses]
  is_array is_hash is_bool is_string is_integer is_float is_numeric type3x type_of: [any, number, numeral]
  is_a: [any type]
  is_domain_name validate_domain_name: [domain, domain domain]
  is_email_address validate_email_address: [email, email, email email]
  is_mac_address: [mac]
  is_ip_address is_ipv4_address is_ipv6_address validate_ip_address validate_ipv4_address validate_ipv6_address: [address]
  validate_array validate_hash validate_bool validate_string: [any, collection, boolean, text, any any]
  validate_absolute_path: [path, path path, words]
  validate_integer validate_numeric: [numbers, numbers limit, numbers limit limit]
  validate_slength: [text limit, words limit, text limit limit]
  validate_re: [text patterns, word patterns text]
  validate_legacy: {calls: [type_or_name validator any, type validator number, type validator text pattern], observed: 'with(CALL) |$entry| { 1 }', count: 400}
  validate_cmd: {calls: [word command, word command text], only_as_listed: true, count: 20}
  deprecation: {calls: [word text, word text boolean], observed: 'with(CALL) |$entry| { 1 }'}
  has_function: [function_name]
  to_json: [data, datum, any, data, data, deep]
  to_json_pretty: [data, data boolean, data boolean json_options, data boolean json_options, deep]
  to_yaml: {calls: [data, data, datum, data yaml_options], count: 600}
  to_python to_ruby: [data, datum, any]
  to_toml: [toml]
  parsejson: [json, json any]
  parseyaml: {calls: [yaml, yaml any], count: 400}
  parsehocon: {calls: [hocon, hocon any], count: 40}
  loadjson loadyaml: {calls: [file, file scalar], only_as_listed: true, takes_paths: true}
  get_module_path: {calls: [module], observed: 'CALL.split("/")[-3, 3]', count: 30}
  load_module_metadata: {calls: [module, module any], count: 40}
  glob: {calls: [files], only_as_listed: true, takes_paths: true, observed: 'CALL.regsubst(".*/modules/", "")', count: 60}
  # Its calls are in the classes.
  assert_private: {calls: [''], before: <includer>, observed: '1', declares: true, count: 20}
  defined_with_params: {calls: [reference, reference attributes], before: <declared>, declares: true, count: 120}
  getparam: {calls: [reference parameter], before: <declared>, declares: true, count: 100}
  str2resource: {calls: [reference], before: <declared>, declares: true}
  ensure_resource: {calls: [resource_type title, resource_type title attributes], before: <declared>, declares: true, count: 120}
  ensure_resources: {calls: [resource_type instances, resource_type instances attributes], before: <declared>, declares: true}
  ensure_packages: {calls: [package, package package_attributes], before: <declared>, declares: true}
