- name: integer-and-float
  manifest: |
    notify { 'integer': message => [5 =~ Integer[1, 5], 6 =~ Integer[1, 5], -1 =~ Integer[0], -1 =~ Integer[default, 0], 1.0 =~ Integer, true =~ Integer, '1' =~ Integer] }
    notify { 'float': message => [1 =~ Float, 0.5 =~ Float[0, 1], 1.5 =~ Float[0.0, 1.0], 1 =~ Numeric, 2.5 =~ Numeric, '1' =~ Numeric, false =~ Numeric] }

- name: string-enum-and-pattern
  manifest: |
    notify { 'string': message => ['' =~ String, '' =~ String[1], 'héé' =~ String[3, 3], undef =~ String, 'abc' =~ String[default, 2]] }
    notify { 'enum': message => ['a' =~ Enum['a', 'b'], 'A' =~ Enum['a'], 'A' =~ Enum['a', true], 'a' =~ Enum[a, b], true =~ Enum['true']] }
    notify { 'pattern': message => ['xay' =~ Pattern[/a/], 'b' =~ Pattern[/a/, '^b$'], 1 =~ Pattern[/1/], "x\nb" =~ Pattern[/^b$/], 'z' =~ Pattern, /a/ =~ Regexp, /a/ =~ Regexp[/b/]] }

- name: boolean-undef-and-default
  manifest: |
    notify { 'r': message => [true =~ Boolean, 'true' =~ Boolean, 1 =~ Boolean, false =~ Boolean[true], false =~ Boolean[false], undef =~ Undef, '' =~ Undef, default =~ Default, undef =~ Any, undef =~ NotUndef, false =~ NotUndef] }

- name: optional-notundef-and-variant
  manifest: |
    notify { 'r': message => [undef =~ Optional[String], 1 =~ Optional[String], 'a' =~ Optional['a'], 'b' =~ Optional['a'], undef =~ NotUndef[Optional[String]], 'a' =~ NotUndef[Optional[String]], 1 =~ Variant[String, Integer], undef =~ Variant[String, Integer], undef =~ Variant[String, Undef], 1 =~ Variant] }

- name: arrays-and-hashes
  manifest: |
    notify { 'array': message => [[] =~ Array[String], [] =~ Array[String, 1], [1, 'a'] =~ Array[Integer], [undef] =~ Array, [undef] =~ Array[String], [1, 2, 3] =~ Array[Any, 1, 2], [[1]] =~ Array[Array[Integer]], 'a' =~ Array] }
    notify { 'hash': message => [{} =~ Hash[String, String], {} =~ Hash[String, Any, 1], { 1 => 1 } =~ Hash[String, Any], { 'a' => undef } =~ Hash[String, String], [] =~ Hash, { 'a' => 1 } =~ Collection[1, 1], 'a' =~ Collection] }

- name: tuples
  manifest: |
    notify { 'r': message => [['a', 1] =~ Tuple[String, Integer], ['a'] =~ Tuple[String, Integer], ['a'] =~ Tuple[String, Optional[Integer]], ['a'] =~ Tuple[String, Integer, 1], ['a', 1, 2] =~ Tuple[String, Integer, 1], ['a', 1, 2, 3] =~ Tuple[String, Integer, 1, 3], ['a', 1, 'b'] =~ Tuple[String, Integer, 1, default], [1] =~ Tuple] }

- name: structs
  manifest: |
    $t = Struct[{ name => String, Optional[port] => Integer, note => Optional[String] }]
    notify { 'r': message => [{ name => 'a' } =~ $t, { name => 'a', port => 1 } =~ $t, { name => 'a', port => undef } =~ $t, { name => 'a', note => undef } =~ $t, { name => 'a', extra => 1 } =~ $t, {} =~ $t, { 'Name' => 'a' } =~ $t] }
    notify { 'required': message => [{} =~ Struct[{ NotUndef[k] => Optional[String] }], { k => undef } =~ Struct[{ NotUndef[k] => Optional[String] }], {} =~ Struct[{ k => Any }]] }

- name: scalar-data-and-rich-data
  manifest: |
    [[1], [undef], [/a/], [default], [[1, undef]], [{ 1 => 2 }], [{ 'a' => [1.5] }], [String], [Sensitive('s')], [SemVer('1.0.0')]].each |$i, $w| {
      notify { "v${i}": message => [Scalar, ScalarData, Data, RichData].map |$t| { $w[0] =~ $t } }
    }

- name: types-of-types-and-references
  manifest: |
    notify { 'r': message => [Integer =~ Type, Integer[1, 2] =~ Type[Numeric], String =~ Type[Numeric], 1 =~ Type, File['/a'] =~ Type[File], File['/a'] =~ Type[Resource], File['/a'] =~ Resource, Class['a'] =~ Type[Class], Class['a'] =~ Type[CatalogEntry], File['/a'] =~ Type[Package]] }

- name: iterable-and-iterator
  manifest: |
    notify { 'r': message => [[] =~ Iterable, {} =~ Iterable, 'a' =~ Iterable, 3 =~ Iterable, 1.5 =~ Iterable, Integer[1, 2] =~ Iterable, undef =~ Iterable, [1].reverse_each =~ Iterator, [1] =~ Iterator, [1] =~ Iterable[Integer]] }

- name: assignability-of-scalars
  manifest: |
    notify { 'r': message => [Integer < Numeric, Integer < Integer, Integer <= Integer, Integer[1, 5] < Integer[0, 9], Integer[1, 5] < Integer[2, 9], Numeric > Float, Integer < Float, String < Scalar, Enum['a'] < String[1], Enum['a'] < Enum['a', 'b'], Enum['ab'] < Pattern[/a/], Pattern[/a/] < String, String >= Pattern[/a/], Undef < Data, Any > Undef] }

- name: assignability-of-collections
  manifest: |
    notify { 'r': message => [Array[Integer] < Array[Numeric], Array[Integer, 1] < Array[Integer], Tuple[Integer, Float] < Array[Numeric], Array[Integer] < Tuple[Integer], Array[Integer, 1, 1] <= Tuple[Integer], Struct[{ a => Integer }] < Hash[String, Numeric], Struct[{ a => Integer }] < Struct[{ a => Numeric, Optional[b] => String }], Hash[String, Integer] < Data, Hash[Integer, Integer] < Data, Array < Collection] }

- name: assignability-of-variants
  manifest: |
    notify { 'r': message => [String < Optional[String], Undef < Optional[String], Optional[String] < String, Variant[Integer, Float] <= Numeric, Variant[Integer, String] < Scalar, Integer < Variant[Integer, String], NotUndef[Optional[String]] <= String, File['/a'] < File, File < Resource, Type[Integer] < Type[Numeric], Sensitive[String] < Sensitive] }

- name: equality-of-types
  manifest: |
    notify { 'r': message => [Integer == Integer[default, default], Variant[String, Integer] == Variant[Integer, String], Enum['a', 'b'] == Enum['b', 'a'], Optional[String] == Variant[String, Undef], Array == Array[Any], String == String[0], Integer != Float, String == 'String', Resource['file'] == File] }

- name: string-forms-of-simple-types
  manifest: |
    notify { 'r': message => [[Integer[1], Integer[default, 5], Integer[default, default], Float[1, 2], String[1], String[1, 5], Enum[b, a, b], Pattern[/a\/b/, 'c'], Regexp['x'], Boolean[true], Optional['a'], NotUndef[String], Sensitive[String], Type[Integer], Numeric].map |$t| { "${t}" }] }

- name: string-forms-of-compound-types
  manifest: |
    notify { 'r': message => [[Array[Any], Array[String, 1], Array[String, 0, 3], Hash[String, Any], Hash[String, Integer, 1, 2], Tuple[String, Integer, 1, 4], Struct[{ a => String, Optional[b] => Integer, c => Optional[Float] }], Variant[String, Variant[Integer, String]], Variant[String], Collection[1], Callable[String, 1, 1], Resource['my::type', 't'], Class['A::B']].map |$t| { "${t}" }] }

- name: type-function-on-scalars
  manifest: |
    notify { 'r': message => [[1, -2.5, 'abc', '', true, undef, default, /a/, Integer, File['/a']].map |$v| { "${type($v)}" }] }
    notify { 'generalized': message => [[1, 2.5, 'abc', true, /a/].map |$v| { "${type($v, 'generalized')}" }] }

- name: type-function-on-collections
  manifest: |
    notify { 'detailed': message => ["${type([])}", "${type({})}", "${type({ 'a' => 1, 'b' => 'x' })}"] }
    [[1, 2], [1, 'a'], [1, 2.0], { 1 => 2 }, [[1], [2, 3]]].each |$i, $v| {
      notify { "v${i}": message => ['detailed', 'reduced', 'generalized'].map |$how| { "${type($v, $how)}" } }
    }

- name: aliases
  manifest: |
    type Port = Integer[1, 65535]
    type Ports = Variant[Port, Array[Port, 1]]
    class c (Ports $listen) { }
    class { 'c': listen => [80, 443] }
    notify { 'r': message => [0 =~ Port, [] =~ Ports, Port == Integer[1, 65535], Port < Integer, Port < Ports, "${Port}", "${Array[Port]}", Port('80')] }

- name: aliases-in-conditionals
  manifest: |
    type Ensure = Enum['present', 'absent']
    type Path = Pattern[/\A\/([^\n\/\0]+\/*)*\z/]
    type Source = Variant[Path, Pattern[/\Ahttps?:/]]
    notify { 'r': message => [['present', 'Present', '/etc/a', "/a\nb", 'https://example.test', undef].map |$v| { $v ? { Ensure => 'ensure', Path => 'path', Optional[Source] => 'source', default => 'none' } }] }

- name: recursive-aliases
  manifest: |
    type Tree = Hash[String, Variant[Integer, Tree]]
    type Even = Variant[Undef, Tuple[Odd]]
    type Odd = Tuple[Even]
    notify { 'r': message => [{ a => { b => { c => 1 } } } =~ Tree, { a => { b => 'x' } } =~ Tree, [[undef]] =~ Even] }

- name: autoloaded-aliases
  manifest: |
    class c (Net::Addr::Pair $peer) { }
    class { 'c': peer => ['h', 22] }
    notify { 'r': message => [70000 =~ Net::Port, ['', 1] =~ Net::Addr::Pair] }
  files:
    modules/net/types/port.pp: |
      type Net::Port = Integer[0, 65535]
    modules/net/types/addr/pair.pp: |
      type Net::Addr::Pair = Tuple[String[1], Net::Port]

- name: alias-mismatch
  mentions: [listen, Port]
  manifest: |
    type Port = Integer[1, 65535]
    class c (Port $listen) { }
    class { 'c': listen => 0 }

- name: unknown-type-name
  mentions: [Strng]
  manifest: |
    $v = 'a'
    notify { 'r': message => $v =~ Strng }

- name: new-integer
  manifest: |
    notify { 'r': message => [Integer('42'), Integer('-7'), Integer('0x1F'), Integer('010'), Integer('0b101'), Integer('010', 10), Integer('0xff', 16), Integer('11', 2), Integer(3.9), Integer(-3.9), Integer(true), Integer.new('+5'), Integer('-5', 10, true), Integer({ from => '17', radix => 8 })] }

- name: new-integer-from-text
  mentions: [12abc]
  manifest: |
    $text = '12abc'
    notify { 'r': message => Integer($text) }

- name: new-checks-the-range
  mentions: ['Integer[1', '10]']
  manifest: |
    $text = '11'
    notify { 'r': message => Integer[1, 10]($text) }

- name: new-float-numeric-and-boolean
  manifest: |
    notify { 'float': message => [Float('1.5'), Float('2'), Float(2), Float('1e3'), Float(true), Float('0x10')] }
    notify { 'numeric': message => [Numeric('2'), Numeric('2.0'), Numeric('010'), Numeric(false), Numeric('-1.5', true)] }
    notify { 'boolean': message => [['true', 'YES', 'y', 'False', 'no', 'N', 0, 2, 0.0, false].map |$v| { Boolean($v) }] }

- name: new-array-and-hash
  manifest: |
    notify { 'array': message => [Array([1]), Array({ a => 1 }), Array('ab'), Array(3), Array('ab', true), Array([1], true), Array({ a => 1 }, true), Array(Integer[2, 4]), Array([1, 2].reverse_each)] }
    notify { 'hash': message => [Hash([['a', 1], ['b', 2]]), Hash(['a', 1, 'b', 2]), Hash([]), Hash([['a', 1], ['a', 2]]), Struct[{ a => Integer }]([['a', 1]]), Tuple[Integer, Integer]([1, 2])] }

- name: new-string-defaults
  manifest: |
    notify { 'r': message => [String(1), String(1.5), String(1e20), String(true), String(undef), String(default), String(/a/), String('x'), String([1, 'a', undef, 2.5]), String({ 'a' => ['b'], 1 => {} }), String(Integer[1])] }

- name: integer-formats
  manifest: |
    notify { 'r': message => [['%d', '%5d', '%-5d', '%05d', '%+d', '%x', '%#X', '%o', '%#o', '%b', '%#010b', '%.2f', '%e', '%s', '%p', '%c'].map |$f| { String(75, $f) }] }
    notify { 'negative': message => [['%d', '%05d', '%x', '%+x', '%b'].map |$f| { String(-75, $f) }] }

- name: float-and-boolean-formats
  manifest: |
    notify { 'float': message => [['%f', '%.1f', '%8.3f', '%e', '%.2E', '%g', '%d', '%s', '%p'].map |$f| { String(1234.5678, $f) }] }
    notify { 'boolean': message => [['%t', '%T', '%y', '%Y', '%#y', '%d', '%s'].map |$f| { String(false, $f) }] }
    notify { 'undef': message => [['%s', '%p', '%n', '%u', '%d', '%v'].map |$f| { String(undef, $f) }] }

- name: string-formats
  manifest: |
    notify { 'r': message => [['%s', '%p', '%10s', '%-10s', '%.3s', '%u', '%d', '%c', '%C', '%t'].map |$f| { String('ab::Cd ', $f) }] }
    notify { 'quoted': message => [String("it's", '%p'), String("a\nb", '%p'), String('a\b', '%p'), String('$x', '%#p')] }

- name: collection-formats
  manifest: |
    $a = [1, 'a', [2]]
    $h = { 'k' => [1], 'j' => { 'i' => 'x' } }
    notify { 'array': message => [String($a, '%(a'), String($a, '% a'), String($a, '%#a'), String([10, 11], { Array => { format => '%<a', separator => ';', string_formats => { Integer => '%x' } } })] }
    notify { 'hash': message => [String($h, '%h'), String($h, '%#h'), String($h, '%a'), String({ 'k' => 1 }, { Hash => { format => '% h', separator2 => '=' } })] }

- name: semver
  manifest: |
    $v = SemVer('1.10.0')
    notify { 'r': message => [$v > SemVer('1.9.0'), SemVer('1.0.0-rc.1') < SemVer('1.0.0'), SemVer('1.0.0-rc.10') > SemVer('1.0.0-rc.9'), $v == SemVer(1, 10, 0), "${SemVer(1, 2, 3, 'beta', 'b7')}", $v =~ SemVer['>=1.0.0 <2.0.0'], '1.10.0' =~ SemVer] }

- name: semver-ranges
  manifest: |
    $v = SemVer('1.4.2')
    notify { 'r': message => [['1.x', '~1.4.0', '~1.3', '^1.2.0', '>1.4.2', '1.0.0 - 1.4.2', '<1.0.0 || >=1.4.0', '*'].map |$r| { $v in SemVerRange($r) }] }
    notify { 'operators': message => [$v =~ SemVerRange('1.x'), '1.4.2' =~ SemVerRange('2.x'), "${SemVerRange('>=1.0.0 <2.0.0')}"] }

- name: timestamps
  manifest: |
    $t = Timestamp('2020-02-28T23:30:00 UTC')
    notify { 'r': message => ["${t}", "${Timestamp(0)}", "${Timestamp('2020-01-02')}", "${Timestamp('02/01/2020', '%d/%m/%Y')}", "${Timestamp('2020-01-01T02:00:00+02:00')}", Integer($t), "${$t + Timespan({ hours => 1 })}", "${$t - Timestamp('2020-02-27')}", $t > Timestamp('2020-01-01'), $t =~ Timestamp['2020-01-01', '2021-01-01']] }

- name: timespans
  manifest: |
    $s = Timespan('1-02:03:04')
    notify { 'r': message => ["${s}", "${Timespan(90)}", "${Timespan(1.5)}", "${Timespan(0, 1, 30, 0)}", "${Timespan('05:30', '%M:%S')}", Integer($s), "${$s * 2}", "${$s - Timespan(4)}", Timespan(60) == Timespan({ minutes => 1 }), $s > Timespan(3600), $s.strftime('%H:%M')] }

- name: binary
  manifest: |
    $b = Binary('aGVsbG8=')
    notify { 'r': message => ["${b}", String($b, '%s'), String(Binary('héllo', '%s')), "${Binary([104, 105])}", $b == Binary('hello', '%s'), $b.length, Array(Binary('aGk=')), $b =~ Binary, $b =~ String] }

- name: uri
  manifest: |
    $u = URI('https://ann@www.example.test:8443/a/b?q=1#top')
    notify { 'r': message => [$u.scheme, $u.userinfo, $u.host, $u.port, $u.path, $u.query, $u.fragment, "${u}", URI('http://example.test').port, "${$u + URI('../c')}", "${URI({ scheme => 'http', host => 'example.test', path => '/x' })}", $u =~ URI[{ scheme => 'https' }]] }

- name: rich-values-in-the-catalog
  manifest: |
    notify { 'regexp': message => /a\/b/ }
    notify { 'default': message => default }
    notify { 'semver': message => [SemVer('1.2.3'), SemVerRange('1.x')] }
    notify { 'time': message => [Timestamp('2020-01-02T03:04:05.5 UTC'), Timespan(61)] }
    notify { 'uri': message => URI('https://example.test/a') }
    file { '/b': content => Binary('AAEC/w==') }

- name: types-in-the-catalog
  manifest: |
    notify { 'plain': message => Integer[1, 2] }
    notify { 'nested': message => { 'k' => [Optional[String], Struct[{ a => Enum[x] }]] } }
    notify { 'sized': message => [String, Array[String[1], 1]] }

- name: hashes-with-other-keys-in-the-catalog
  manifest: |
    notify { 'integer': message => { 1 => 'a', 'b' => 2 } }
    notify { 'nested': message => [{ 'k' => { true => undef, [1] => 2.5 } }] }

- name: repeated-values-in-the-catalog
  manifest: |
    $list = ['a long enough string to be worth sharing', { 'k' => 1 }]
    $v = SemVer('1.0.0')
    notify { 'r': message => [$list, $list, { 'again' => $list }, $v, $v] }

- name: sensitive-values
  manifest: |
    $s = Sensitive('hunter2')
    notify { 'r': message => ["${s}", String($s), $s.unwrap, $s.unwrap |$p| { $p.length }, $s =~ Sensitive[String], $s =~ Sensitive[Integer], $s =~ String, $s == Sensitive('hunter2'), $s == 'hunter2', "${[$s]}"] }

- name: sensitive-in-the-catalog
  manifest: |
    class db (Sensitive[String] $password) { user { 'db': password => $password, comment => "is ${password}" } }
    class { 'db': password => Sensitive('hunter2') }
    notify { 'nested': message => [Sensitive('a'), { 'k' => Sensitive(1) }] }
    notify { 'whole': message => Sensitive({ 'k' => ['v'] }) }

- name: plain-string-for-sensitive
  mentions: [password, Sensitive]
  manifest: |
    class db (Sensitive[String] $password) { }
    class { 'db': password => 'plain' }

- name: deferred-in-the-catalog
  manifest: |
    notify { 'simple': message => Deferred('upcase', ['a']) }
    notify { 'no-arguments': message => Deferred('not::known') }
    notify { 'nested': message => { 'k' => Deferred('join', [[Deferred('upcase', ['a']), Sensitive('s')], '-']) } }
    file { '/f': content => Sensitive(Deferred('sprintf', ['%d', 1])) }

- name: deferred-as-a-value
  manifest: |
    $d = Deferred('upcase', ['a'])
    notify { 'r': message => [$d =~ Deferred, $d =~ String, $d.name, $d.arguments, "${d}", $d == Deferred('upcase', ['a']), $d.call] }

- name: deferred-for-a-typed-parameter
  manifest: |
    define d (Variant[String, Deferred] $either, String $text) { notify { 'r': message => [$either, $text] } }
    d { 'x': either => Deferred('upcase', ['a']), text => Deferred('downcase', ['B']) }

- name: deferred-with-the-wrong-return-type
  mentions: [text, String]
  manifest: |
    function answer() >> Integer { 42 }
    define d (String $text) { }
    d { 'x': text => Deferred('answer', []) }

- name: object-types
  manifest: |
    type Point = Object[{ attributes => { x => Integer, y => { type => Integer, value => 0 } } }]
    $p = Point(1, 2)
    notify { 'r': message => [$p.x, Point(5).y, Point({ x => 3 }).x, $p == Point(1, 2), $p =~ Point, "${p}"] }

# Puppet drops the bounds inside Sensitive[...].
- name: sensitive-empty-password
  manifest: |
    class db (Sensitive[String[1]] $password) { notify { 'declared': } }
    class { 'db': password => Sensitive('') }

- name: sensitive-short-key-from-hiera
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: common, path: common.yaml}]
    data/common.yaml: |
      lookup_options:
        api::key: {convert_to: Sensitive}
      api::key: changeme
  manifest: |
    class api (Variant[String[32], Sensitive[String[32]]] $key) { notify { 'declared': } }
    include api

- name: sensitive-match-takes-other-branch
  manifest: |
    $token = Sensitive('')
    notify { 'auth': message => $token ? { Sensitive[String[1]] => 'token', default => 'anonymous' } }

# A conversion to Optional[T] leaves undef alone.
- name: optional-conversion-of-undef
  manifest: |
    $port = undef
    notify { 'r': message => [Optional[Integer]($port), Optional[Integer]('80')] }

- name: optional-convert-to-in-hiera
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: common, path: common.yaml}]
    data/common.yaml: |
      lookup_options:
        token: {convert_to: 'Optional[Sensitive]'}
      token: ~
  manifest: |
    notify { 'r': message => [lookup('token') =~ Undef] }

- name: control-convert-to-of-null
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: common, path: common.yaml}]
    data/common.yaml: |
      lookup_options:
        proxy::password: {convert_to: Sensitive}
      proxy::password: ~
  manifest: |
    class proxy ($password = undef) { notify { 'auth': message => $password ? { undef => 'none', default => 'basic' } } }
    include proxy

# Type(...) makes a type.
- name: type-from-string
  manifest: |
    $wanted = Type('Integer[1, 10]')
    notify { 'r': message => [5 =~ $wanted, 50 =~ $wanted] }

- name: type-called-on-a-type
  manifest: |
    notify { 'v': message => [type(['a']) =~ Type(Array), type('a') =~ Type(Array)] }

# A time equals its number of seconds.
- name: timespan-equals-number
  manifest: |
    $wait = Timespan(0)
    notify { 'r': message => [$wait == 0, $wait != 0, $wait >= 0, Timestamp(86400) == 86400] }

# `new` gives back a value that is already of the type.
- name: new-of-a-variant
  manifest: |
    notify { 'port': message => Variant[Integer, Enum[auto]].new('auto') }
