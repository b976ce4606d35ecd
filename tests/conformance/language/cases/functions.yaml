- name: sprintf-integers
  manifest: |
    notify { 'r': message => [
      sprintf('%d|%5d|%-5d|%05d|%+d|% d', 42, 42, 42, 42, 42, 42),
      sprintf('%x|%X|%#x|%o|%#o|%b|%08b|%#b', 255, 255, 255, 8, 8, 5, 5, 5),
      sprintf('%.3d|%i|%u', 7, 7, 7),
    ] }

- name: sprintf-negative-in-other-bases
  manifest: |
    notify { 'r': message => [
      sprintf('%x', -255),
      sprintf('%+x', -255),
      sprintf('%b', -5),
      sprintf('%o', -8),
      sprintf('%08b', -5),
    ] }

- name: sprintf-floats
  manifest: |
    notify { 'r': message => [
      sprintf('%f|%.2f|%8.3f|%-8.1f|%08.2f', 3.14159, 3.14159, 3.14159, 3.14159, 3.14159),
      sprintf('%e|%.2E|%g|%g|%G', 12345.678, 12345.678, 1234567.0, 0.00001234, 0.00000001),
      sprintf('%.0f %.1f %.2f', 1.5, 0.25, 2),
    ] }

- name: sprintf-coerces-arguments
  manifest: |
    notify { 'r': message => [
      sprintf('%d', '42'),
      sprintf('%d', '0x1f'),
      sprintf('%d', '010'),
      sprintf('%d', 3.99),
      sprintf('%.1f', '2.55'),
      sprintf('%04o', '0644'),
    ] }

- name: sprintf-strings-and-collections
  manifest: |
    notify { 'r': message => [
      sprintf('%s|%10s|%-10s|%.3s|%%', 'abcde', 'abcde', 'abcde', 'abcde'),
      sprintf('%s %s %s', [1, 'a'], {'k' => 'v'}, true),
      sprintf('%p %p', 'quoted', 1.0),
      sprintf('%c%c', 65, 'x'),
      sprintf('%5s|', 'äö'),
    ] }

- name: sprintf-positional-and-named
  manifest: |
    notify { 'r': message => [
      sprintf('%2$s %1$s %2$s', 'a', 'b'),
      sprintf('%*d|%-*d|', 5, 1, 4, 2),
      sprintf('%<port>05d %<host>s', {'host' => 'db', 'port' => 80}),
      sprintf('%{host}:%{port}', {'host' => 'db', 'port' => 80}),
      sprintf('%s', 'used', 'spare'),
    ] }

- name: sprintf-too-few-arguments
  manifest: |
    notify { 'r': message => [sprintf('%s and %s', 'one')] }
  mentions: [argument]

- name: regsubst-basics
  manifest: |
    notify { 'r': message => [
      regsubst('a.b.c', '\.', '-'),
      regsubst('a.b.c', '\.', '-', 'G'),
      regsubst('192.0.2.10', '^(\d+)\.(\d+)\.(\d+)\.(\d+)$', '\4.\3.\2.\1'),
      regsubst('abc', 'x', 'y'),
      regsubst(['one', 'two', 'six'], /o/, '0'),
    ] }

- name: regsubst-flags
  manifest: |
    notify { 'r': message => [
      regsubst('Hello HELLO', 'hello', 'bye', 'GI'),
      regsubst("a\nb", 'a.b', 'X'),
      regsubst("a\nb", 'a.b', 'X', 'M'),
      regsubst('ab12', '[a-z]+ # letters', '_', 'E'),
      regsubst("one\ntwo\n", '^', '# ', 'G'),
      regsubst("one\ntwo\n", '$', ';', 'G'),
    ] }

- name: regsubst-replacement-escapes
  manifest: |
    notify { 'r': message => [
      regsubst('abc', 'b', '[\0]'),
      regsubst('abc', 'b', '[\&]'),
      regsubst('abc', 'b', '[\`]'),
      regsubst('abc', 'b', "[\\']"),
      regsubst('abc', 'b', '\\\\'),
      regsubst('abc', '(b)', '$1\2\n'),
      regsubst('k=v', '(?<key>\w)=(?<val>\w)', '\k<val>=\k<key>'),
      regsubst('ab', '(a)', '\10'),
    ] }

- name: regsubst-hash-replacement
  manifest: |
    notify { 'r': message => [
      regsubst('cat hat bat', /[chb]at/, {'cat' => 'dog', 'hat' => 'cap'}, 'G'),
      regsubst('a<b>', '[<>]', {'<' => '&lt;', '>' => '&gt;'}, 'G'),
    ] }

- name: regsubst-ruby-dialect
  manifest: |
    notify { 'r': message => [
      regsubst('zz0fAg', '\h+', '#'),
      regsubst('ab 12', '[[:alpha:]]+[[:space:]]', ''),
      regsubst("end\n", 'd\Z', 'D'),
      regsubst("end\n", 'd\z', 'D'),
      regsubst('größe', '\w', '.', 'G'),
      regsubst('größe', '\p{L}', '.', 'G'),
      regsubst('abcde', '[a-z&&[^aeiou]]', '-', 'G'),
      regsubst('abc', 'x*', '-', 'G'),
      regsubst('aB', 'a(?i)b', 'ok'),
    ] }

- name: regsubst-invalid-pattern
  manifest: |
    notify { 'r': message => [regsubst('abc', '(unclosed', 'x')] }
  mentions: [(unclosed]

- name: split-basics
  manifest: |
    notify { 'r': message => [
      split('a,b,c', ','),
      split('a,b,,c,,', ','),
      split(',a', ','),
      split('', ','),
      split('abc', ''),
      split('a.b', '.'),
      split('a.b', '[.]'),
      split('a|b', '|'),
    ] }

- name: split-regexps-and-space
  manifest: |
    notify { 'r': message => [
      split(' a  b ', ' '),
      split(' a  b ', /\s+/),
      split('a1b22c', /(\d+)/),
      split("x\ny\n", "\n"),
      split('a:b;c', Regexp['[:;]']),
      split('camelCaseWord', /(?=[A-Z])/),
    ] }

- name: versioncmp-pairs
  manifest: |
    $pairs = [['1.2', '1.10'], ['1.0', '1.0.0'], ['1.0a', '1.0b'], ['1.0-1', '1.0.1'], ['1.01', '1.1'], ['2.0rc1', '2.0'],
      ['1.0A', '1.0a'], ['', '0'], ['10', '9'], ['1.0~rc1', '1.0'], ['1:2.0', '3.0'], ['1.a', '1.1'], ['20.04', '20.4'], ['1.09', '1.010']]
    notify { 'r': message => [$pairs.map |$p| { versioncmp($p[0], $p[1]) }] }

- name: versioncmp-ignoring-trailing-zeroes
  manifest: |
    notify { 'r': message => [
      versioncmp('1.0', '1.0.0', true),
      versioncmp('1.0', '1.0.0', false),
      versioncmp('10', '10.0.1', true),
      versioncmp('1.2.0', '1.10', true),
    ] }

- name: versioncmp-needs-strings
  manifest: |
    notify { 'r': message => [versioncmp(12, '11')] }
  mentions: [versioncmp, String]

- name: dig-paths
  manifest: |
    $d = {'a' => {'b' => [10, {'c' => 'deep'}], 'n' => undef, 'f' => false}, 1 => 'one'}
    notify { 'r': message => [
      $d.dig('a', 'b', 1, 'c'),
      $d.dig('a', 'b', -2),
      $d.dig('a', 'missing', 'x'),
      $d.dig('a', 'n', 'x'),
      $d.dig('a', 'f'),
      $d.dig(1),
      dig(undef, 'a'),
      $d.dig('a', undef),
    ] }

- name: dig-into-a-scalar
  manifest: |
    notify { 'r': message => [{'port' => 80}.dig('port', 'number')] }
  mentions: [port]

- name: get-navigation
  manifest: |
    $d = {'a' => {'b' => [10, 20]}, 'x.y' => {'z' => 1}, '0' => 'text key', 'f' => false}
    notify { 'r': message => [
      $d.get('a.b.1'),
      $d.get('a.c', 'fallback'),
      $d.get('"x.y".z'),
      $d.get("'0'"),
      $d.get('0'),
      $d.get('f', true),
      $d.get('').length,
      get(undef, 'a', 'none'),
    ] }

- name: get-error-block
  manifest: |
    $d = {'a' => [1, 2], 's' => 'text'}
    notify { 'r': message => [
      $d.get('a.name') |$error| { $error.issue_code },
      $d.get('s.x.y', 'default') |$error| { 'handled' },
      $d.get('a.5', 'default') |$error| { 'handled' },
    ] }

- name: getvar-forms
  manifest: |
    class conf { $ports = {'http' => [80, 8080]} }
    include conf
    $local = 'here'
    notify { 'r': message => [
      getvar('facts.os.release.major'),
      getvar('conf::ports.http.1'),
      getvar('::local'),
      getvar('nothing'),
      getvar('nothing.below', 'fallback'),
      getvar('facts.load_averages."1m"'),
      getvar('absent::variable', 5),
    ] }

- name: defined-types-and-classes
  manifest: |
    class present {}
    class declared {}
    define thing {}
    include declared
    notify { 'r': message => [
      defined('present'),
      defined(Class['present']),
      defined(Class['declared']),
      defined(Type[Class['present']]),
      defined('thing'),
      defined('file'),
      defined(File),
      defined('nowhere'),
      defined('nowhere', 'thing'),
      defined('auto::loaded'),
    ] }
  files:
    modules/auto/manifests/loaded.pp: |
      class auto::loaded {}

- name: defined-follows-evaluation-order
  manifest: |
    $before = defined(File['/a'])
    file { '/a': }
    @user { 'virtual': }
    file { 'titled': path => '/by/path' }
    $nothing = undef
    notify { 'r': message => [
      $before,
      defined(File['/a']),
      defined(User['virtual']),
      defined(File['/by/path']),
      defined('$before'),
      defined('$nothing'),
      defined('$unassigned'),
      defined('$::kernel'),
    ] }

- name: create-resources-with-defaults
  manifest: |
    create_resources('user', {
      'ann' => {'uid' => 1001, 'groups' => ['a', 'b']},
      'bob' => {'uid' => 1002, 'shell' => '/bin/zsh', 'require' => 'User[ann]'},
      'cy'  => {'shell' => undef},
    }, {'shell' => '/bin/bash', 'ensure' => 'present'})
    create_resources('file', {})

- name: create-resources-virtual-exported-class
  manifest: |
    class app($port = 1) { notify { "port ${port}": } }
    define site($root) { file { $root: } }
    create_resources('class', {'app' => {'port' => 8080}})
    create_resources('site', {'www' => {'root' => '/srv/www'}})
    create_resources('@user', {'kept' => {}, 'dropped' => {}})
    create_resources('@@file', {'/shared' => {'tag' => 'pool'}})
    realize(User['kept'])

- name: create-resources-unknown-type
  manifest: |
    create_resources('no_such_type', {'x' => {}})
  mentions: [no_such_type]

- name: with-then-lest
  manifest: |
    notify { 'r': message => [
      with(1, 2) |$a, $b| { $a + $b },
      with() || { 'no arguments' },
      with(1, 2, 3) |$first, *$rest| { $rest },
      with(1) |$a, $b = 5| { [$a, $b] },
      undef.then |$x| { 'ran' },
      false.then |$x| { 'ran' },
      undef.lest || { 'other' },
      false.lest || { 'other' },
    ] }

- name: assert-type-passes-and-block
  manifest: |
    notify { 'r': message => [
      assert_type(Integer[1, 10], 5),
      assert_type('Array[String]', ['a']),
      assert_type(Optional[String], undef),
      assert_type(String[1], '') |$expected, $actual| { "${expected} / ${actual}" },
      assert_type(Hash, [1, 'a']) |$expected, $actual| { String($actual) },
    ] }

- name: assert-type-fails
  manifest: |
    $port = assert_type(Integer[1, 1024], 8080)
  mentions: ['1024', '8080']

- name: tree-each-orders
  manifest: |
    $t = [1, [2, 3], {'k' => [4]}, 5]
    notify { 'r': message => [
      Array($t.tree_each),
      $t.tree_each({'include_containers' => false}).map |$e| { $e },
      $t.tree_each({'order' => 'breadth_first', 'include_containers' => false}).map |$e| { $e[1] },
      $t.tree_each({'include_values' => false, 'include_root' => false}).map |$e| { $e[0] },
    ] }

- name: tree-each-block-and-rebuild
  manifest: |
    $t = {'a' => {'b' => 1, 'secret' => 2}, 'c' => [3, 4]}
    $t.tree_each({'include_containers' => false}) |$path, $value| { notify { $path.join('/'): message => $value } }
    notify { 'r': message => [Hash($t.tree_each({'include_containers' => false}).filter |$e| { $e[0][-1] != 'secret' }, 'tree')] }

- name: scanf-conversions
  manifest: |
    notify { 'r': message => [
      '42'.scanf('%d'),
      '0x1f 017 12'.scanf('%i %i %i'),
      'ff 17'.scanf('%x %o'),
      '3.5kg'.scanf('%f%s'),
      'abc'.scanf('%d'),
      '12 x'.scanf('%d %d'),
      '20240131'.scanf('%4d%2d%2d'),
      '7'.scanf('%d') |$r| { $r[0] * 2 },
    ] }

- name: strftime-timestamp
  manifest: |
    $t = Timestamp('2021-03-07T04:05:06.123456789 UTC')
    notify { 'r': message => [
      $t.strftime('%Y-%m-%d %H:%M:%S'),
      $t.strftime('%a %A %b %B %e %j %y %C'),
      $t.strftime('%-d/%-m %I:%M %p %P %l|%k'),
      $t.strftime('%s %L %N %6N'),
      $t.strftime('%F %T %D %R %z %:z %Z %%'),
      $t.strftime('%U %W %V %G %u %w %^b %10Y %_m'),
    ] }

- name: strftime-zones-and-timespan
  manifest: |
    $t = Timestamp('2020-12-31T23:30:00 UTC')
    $s = Timespan({'days' => 1, 'hours' => 2, 'minutes' => 3, 'seconds' => 4})
    notify { 'r': message => [
      $t.strftime('%F %T %z', '+02:00'),
      $t.strftime('%F %T %z', '-0530'),
      $s.strftime('%D-%H:%M:%S'),
      $s.strftime('%H:%M'),
      $s.strftime('%M minutes'),
      $s.strftime('%S'),
    ] }

- name: file-and-find-file
  manifest: |
    notify { 'r': message => [
      file('m/motd'),
      file('m/absent', 'm/sub/second.txt'),
      find_file('m/absent', 'm/motd'),
      find_file(['m/absent', 'nomodule/x']),
      find_file('m/sub'),
      file(find_file('m/motd')),
      file('m/windows.txt'),
    ] }
  files:
    modules/m/files/motd: |
      Grüße <%= not a template %> ${nor_this}
    modules/m/files/sub/second.txt: second
    modules/m/files/windows.txt: "one\r\ntwo\r\n"

- name: file-missing
  manifest: |
    notify { 'r': message => [file('m/absent.conf')] }
  files:
    modules/m/files/other: |
      x
  mentions: [m/absent.conf]

- name: binary-file-content
  manifest: |
    file { '/logo': content => binary_file('m/logo.bin') }
    notify { 'r': message => [
      String(binary_file('m/logo.bin'), '%B'),
      binary_file('m/logo.bin').length,
      String(binary_file('m/text'), '%s'),
    ] }
  files:
    modules/m/files/logo.bin: !!binary |
      iVBORw0KGgoA/xD+
    modules/m/files/text: |
      plain

- name: find-template-and-module-directory
  manifest: |
    notify { 'r': message => [
      find_template('m/absent.epp', 'm/a.epp'),
      find_template('m/absent.epp'),
      epp(find_template(['m/a.epp'])),
      module_directory('m'),
      module_directory('absent', 'm'),
      module_directory('absent'),
    ] }
  files:
    modules/m/templates/a.epp: |
      <%= 1 + 1 %>

- name: fqdn-rand-values
  manifest: |
    notify { 'r': message => [
      fqdn_rand(60),
      fqdn_rand(60, 'backup'),
      fqdn_rand(24, 'backup'),
      fqdn_rand('30'),
      fqdn_rand(1),
      fqdn_rand(1000, 7),
      fqdn_rand(60, ''),
    ] }

- name: fqdn-rand-wide-ranges
  manifest: |
    notify { 'r': message => [[2, 3, 64, 65, 256, 257, 65536, 2147483647, 4294967296, 4294967297, 1000000000000000].map |$max| { fqdn_rand($max, 'wide') }] }

- name: fqdn-rand-downcase
  facts: {fqdn: DB02.Example.Test, networking: {fqdn: DB02.Example.Test}}
  manifest: |
    notify { 'r': message => [
      fqdn_rand(100000),
      fqdn_rand(100000, 'seed'),
      fqdn_rand(100000, 'seed', false),
      fqdn_rand(100000, 'seed', true),
      fqdn_rand(100000, undef, true),
    ] }

- name: fqdn-rand-without-legacy-fact
  facts: {fqdn: legacy.example.test, networking: {fqdn: structured.example.test}}
  manifest: |
    notify { 'r': message => [fqdn_rand(100000, 'which fact')] }

- name: digests
  manifest: |
    notify { 'r': message => [
      md5('abc'),
      sha1('abc'),
      sha256('abc'),
      digest('abc'),
      md5(''),
      sha256('grüße'),
    ] }

- name: shellquote-words
  manifest: |
    notify { 'r': message => [
      shellquote('plain', 'two words', ''),
      shellquote('a$b', 'it\'s', 'say "hi"'),
      shellquote('it\'s $HOME', 'back\\slash', 'bang!'),
      shellquote(['--opt=a,b', '/x/y.z'], '@%_+:'),
      shellquote('a*b', "line\nbreak", 'é'),
    ] }

- name: generate-runs-a-program
  manifest: |
    notify { 'r': message => [
      generate('/bin/echo', 'one', 'two words'),
      generate('/bin/sh', '-c', 'printf %s "$0"', '$unexpanded'),
    ] }

- name: case-conversions
  manifest: |
    notify { 'r': message => [
      'hello wORLD'.capitalize,
      'straße é'.upcase,
      'ÀB'.downcase,
      'snake_case_name'.camelcase,
      'with__Double_ and space'.camelcase,
      ['a', ['b'], 1].upcase,
      {'k' => 'v'}.upcase,
      5.downcase,
    ] }

- name: strip-chomp-chop
  manifest: |
    notify { 'r': message => [
      " \t a b \n".strip,
      '  a '.lstrip,
      "  a \r\n".rstrip,
      "\u00a0a\u00a0".strip,
      "a\n\n".chomp,
      "a\r\n".chomp,
      "a\r".chomp,
      "ab\r\n".chop,
      'ab'.chop,
      ''.chop,
      [' a ', 'b '].strip,
    ] }

- name: rounding
  manifest: |
    notify { 'r': message => [
      [2.5, 3.5, -2.5, 0.49, 7].map |$n| { round($n) },
      [2.1, -2.1, 3].map |$n| { [ceiling($n), floor($n)] },
      abs(-3),
      abs(-0.5),
    ] }

- name: numeric-strings-in-math
  manifest: |
    notify { 'r': message => [
      abs('-4'),
      ceiling('2.2'),
      floor('2.8'),
      max('10', '9'),
      min('10', 9),
    ] }

- name: min-max
  manifest: |
    notify { 'r': message => [
      max(1, 2.5, 2),
      min([3, 1, 2]),
      max('apple', 'Banana'),
      min('apple', 'Banana'),
      max(1, 1.0),
      max('aaa', 'b') |$a, $b| { compare($a.length, $b.length) },
      String(max(SemVer('1.10.0'), SemVer('1.9.0'))),
    ] }

- name: compare-values
  manifest: |
    notify { 'r': message => [
      compare(1, 2.0),
      compare('a', 'A'),
      compare('a', 'A', false),
      compare('B', 'a', true),
      compare(SemVer('1.0.0'), SemVer('1.0.0-rc1')),
      compare(Timespan(60), 30),
    ] }

- name: sort-forms
  manifest: |
    notify { 'r': message => [
      [3, 1.5, 2].sort,
      ['b', 'A', 'a', 'B', '10', '9'].sort,
      'hello'.sort,
      ['b', 'C', 'a'].sort |$x, $y| { compare($x, $y) },
      [[2, 'a'], [1, 'z'], [1, 'b']].sort,
      [].sort,
    ] }

- name: unique-forms
  manifest: |
    notify { 'r': message => [
      [1, 2, 1, 1.0, '1'].unique,
      ['a', 'A', 'a'].unique,
      ['a', 'A', 'b'].unique |$x| { $x.downcase },
      'mississippi'.unique,
      [[1], [1], {'a' => 1}, {'a' => 1}, undef, undef].unique,
      String({'a' => 1, 'b' => 1, 'c' => 2}.unique),
    ] }

- name: join-and-flatten
  manifest: |
    notify { 'r': message => [
      [1, 'a', 2.0, true].join(','),
      ['a', 'b'].join,
      [1, [2, [3]], []].join('-'),
      ['a', undef, 'b'].join(','),
      [{'k' => 'v', 'n' => [1, undef]}].join,
      flatten([1, [2, [3, [undef]]]], 4, {'a' => [5]}),
      flatten('x'),
      flatten(),
    ] }

- name: size-empty-keys-values
  manifest: |
    notify { 'r': message => [
      ['añb'.length, [1, [2, 3]].size, {'a' => 1}.length],
      ['', ' ', [], {}, [undef], undef, 0].map |$v| { empty($v) },
      {'z' => 1, 'a' => [2]}.keys,
      {'z' => 1, 'a' => [2]}.values,
      Sensitive('').empty,
    ] }

- name: index-forms
  manifest: |
    notify { 'r': message => [
      ['a', 'b', 'a'].index('a'),
      ['a'].index('A'),
      'hello'.index('ll'),
      'hello'.index(/l+o/),
      {'x' => 1, 'y' => 2}.index(2),
      [5, 6, 7].index |$v| { $v > 5 },
      {'x' => 1, 'y' => 2}.index |$k, $v| { $v > 5 },
    ] }

- name: match-forms
  manifest: |
    notify { 'r': message => [
      'web01'.match(/([a-z]+)(\d+)/),
      'web01'.match('\d'),
      'web'.match(/\d/),
      'ac'.match(/(a)(b)?(c)/),
      ['a1', 'bb'].match(/\d/),
      'xyz'.match(Pattern[/q/, /y(z)/]),
      "a\nb".match(/^b$/),
    ] }

- name: each-map-filter-shapes
  manifest: |
    notify { 'r': message => [
      ['a', 'b'].map |$i, $v| { "${i}${v}" },
      {'a' => 1}.map |$pair| { $pair },
      {'a' => 1, 'b' => 2}.filter |$k, $v| { $v > 1 },
      'abc'.map |$c| { $c.upcase },
      3.map |$n| { $n },
      Integer[2, 4].map |$i, $n| { [$i, $n] },
      Enum['b', 'a'].map |$e| { $e },
      [1, 2].each |$v| { 'ignored' },
      [0, '', undef, false, []].filter |$v| { $v },
    ] }

- name: reduce-any-all
  manifest: |
    notify { 'r': message => [
      [1, 2, 3].reduce |$m, $v| { $m + $v },
      [].reduce |$m, $v| { 1 },
      [].reduce('start') |$m, $v| { 1 },
      {'a' => 1, 'b' => 2}.reduce({}) |$m, $p| { $m + {$p[1] => $p[0]} }.keys,
      {'a' => 1, 'b' => 2}.reduce |$m, $p| { [$m, $p] },
      [[].all |$v| { false }, [].any |$v| { true }],
      {'a' => 1}.any |$k, $v| { $v == 1 },
      [5, 6].all |$i, $v| { $v - $i == 5 },
    ] }

- name: slice-step-reverse-each
  manifest: |
    notify { 'r': message => [
      [1, 2, 3, 4, 5].slice(2),
      {'a' => 1, 'b' => 2, 'c' => 3}.slice(2),
      'abc'.slice(2),
      Integer[0, 59].step(15).map |$n| { $n },
      [1, 2, 3].reverse_each.map |$n| { $n },
      Array(Integer[1, 9].reverse_each.step(4)),
    ] }
    [1, 2, 3].slice(2) |$a, $b| { notify { "pair ${a}": message => [$a, $b] } }

- name: group-by-and-partition
  manifest: |
    notify { 'r': message => [
      ['apple', 'avocado', 'beet'].group_by |$w| { $w[0] },
      {'a' => 1, 'b' => 2, 'c' => 3}.group_by |$k, $v| { String($v % 2) },
      ['x', 'y', 'z'].group_by |$i, $v| { String($i < 2) },
      [1, 2, 3, 4].partition |$n| { $n > 2 },
      {'a' => '', 'b' => 'x'}.partition |$k, $v| { $v.empty },
    ] }

- name: break-next-return
  manifest: |
    function first_even($list) {
      $list.each |$n| { if $n % 2 == 0 { return($n) } }
      'none'
    }
    notify { 'r': message => [
      first_even([1, 4, 6]),
      first_even([1]),
      [1, 2, 3].map |$n| { if $n == 3 { break() } $n },
      [1, 2, 3].map |$n| { if $n == 2 { next('skipped') } $n },
      [1, 2].map |$n| { next() },
      [1, 2, 3].reduce |$m, $n| { if $n == 3 { break() } $m + $n },
    ] }

- name: type-inference
  manifest: |
    notify { 'r': message => [
      [1, 'a', 1.5, true, undef, /x/, default].map |$v| { String(type($v)) },
      String(type([1, 'a'])),
      String(type([1, 2], 'reduced')),
      String(type([1, 2], 'generalized')),
      String(type({'a' => 1})),
      String(type({'a' => 1}, 'generalized')),
      String(type(String)),
    ] }

- name: new-and-convert-to
  manifest: |
    notify { 'r': message => [
      Integer.new('0x10'),
      Integer('11', 2),
      '017'.convert_to(Integer),
      '017'.convert_to(Integer, 10),
      'a'.convert_to(Array, true),
      [['a', 1]].convert_to(Hash),
      'yes'.convert_to(Boolean),
      5.convert_to(String, '%03d') |$s| { "<${s}>" },
      new(Float, '1.5'),
    ] }

- name: call-by-name
  manifest: |
    function twice($x) { $x * 2 }
    notify { 'r': message => [
      call('upcase', 'a'),
      call('twice', 4),
      call('map', [1, 2]) |$n| { $n + 1 },
      'join'.call([1, 2], '+'),
      Deferred('join', [['a', 'b'], '-']).call,
    ] }

- name: unwrap-sensitive
  manifest: |
    $s = Sensitive('hunter2')
    notify { 'r': message => [
      $s.unwrap,
      $s.unwrap |$v| { $v.length },
      unwrap('not wrapped'),
      "${s}",
      Sensitive({'k' => 1}).unwrap['k'],
    ] }

- name: tag-and-tagged
  manifest: |
    class role {
      tag('blue', 'Edge::Site')
      notify { 'inside': message => [tagged('blue'), tagged('role'), tagged('blue', 'red'), tagged('site')] }
    }
    include role
    notify { 'r': message => [tagged('blue')] }

- name: include-require-contain-results
  manifest: |
    class a {}
    class b {}
    class c {}
    class outer {
      $included = include(['a'], '::b')
      require b
      contain Class['c']
      notify { 'r': message => String($included) }
    }
    include outer

- name: realize-missing
  manifest: |
    @user { 'ann': }
    realize(User['ann'], User['zed'])
  mentions: [zed]

- name: logging-functions-return-undef
  manifest: |
    notify { 'r': message => [[debug('d'), info('i'), notice('n', 1, [2]), warning('w'), err('e'), alert('a'), crit('c'), emerg('m')]] }

- name: fail-joins-arguments
  manifest: |
    if $facts['os']['family'] != 'RedHat' {
      fail('unsupported family', $facts['os']['family'])
    }
  mentions: [unsupported family Debian]

- name: unknown-function
  manifest: |
    $x = 1
    $y = no_such_function($x)
  mentions: [no_such_function]

- name: annotate-object
  manifest: |
    type Note = Object[{parent => Annotation, attributes => {'text' => String}}]
    type Host = Object[{attributes => {'name' => String}}]
    $h = Host('a')
    notify { 'r': message => [
      Note.annotate($h) == undef,
      Note.annotate($h) || { {'text' => 'first'} }.text,
      Note.annotate($h).text,
    ] }

- name: import-is-discontinued
  manifest: |
    import 'nodes/*.pp'
  mentions: [import]

- name: sprintf-of-undef-and-references
  manifest: |
    notify { 'r': message => [
      sprintf('[%s]', undef),
      sprintf('%s', [undef, 1.0]),
      sprintf('%s', File['/a']),
      sprintf('%s', Sensitive('x')),
      sprintf('%5.1s|%-6s|', true, 1.5),
    ] }

- name: hash-functions-keep-order
  manifest: |
    $h = {'z' => 1, 'a' => 2, 'm' => 3}
    notify { 'r': message => [
      $h.filter |$k, $v| { $v != 2 }.keys,
      $h.upcase.keys,
      Hash($h.map |$k, $v| { [$v, $k] }.reverse_each.map |$p| { $p }).values,
      $h.group_by |$k, $v| { $v % 2 }.keys,
    ] }

# slice spreads a slice over a block that has only a splat parameter.
- name: splat-slice
  manifest: |
    ['a', 1, 'b', 2].slice(2) |*$pair| { notify { "pair ${pair[0]}": message => $pair } }

# Arguments that Puppet's own functions take.
- name: sprintf-percent-at-line-end
  manifest: |
    file { '/etc/limits': content => sprintf("name = %s\nusage = 90%\n", 'cache') }

- name: match-array-of-patterns
  manifest: |
    notify { 'r': message => 'db07'.match([/^web(\d+)/, /^db(\d+)/]) }

- name: strip-array-with-undef
  manifest: |
    notify { 'r': message => [' a ', undef].strip }

- name: get-error-code
  manifest: |
    notify { 'r': message => get({ 'a' => 'text' }, 'a.b') |$error| { [$error.kind, $error.issue_code, $error.details] } }

# Rare arguments of Puppet's own functions and types.
- name: slice-over-blocks-with-defaults
  manifest: |
    $parts = [1, 2, 3].slice(2) |$a, $b = 9| { notify { "${a} ${b}": } }
    notify { 'r': message => [$parts] }

- name: group-by-and-partition-give-one-argument-if-they-can
  manifest: |
    notify { 'r': message => [['a', 'b'].group_by |*$x| { String($x) }, ['a', undef].partition |$x, $y = 7| { $y }] }

- name: match-takes-lists-and-variants
  manifest: |
    notify { 'r': message => ['b1'.match([/a/, ['b(\d)']]), 'b'.match(Variant[Pattern[/a/], Regexp[/b/]]), 'c'.match([]), ['a', 'b'].match([/b/])] }

- name: undef-among-strings
  manifest: |
    notify { 'r': message => [[' a', undef].lstrip, ['a_b', undef].camelcase, ["a\n", undef].chomp, ['a', undef].capitalize, ['a', undef] =~ Iterable[String]] }

- name: the-error-that-get-gives
  manifest: |
    notify { 'r': message => [get({'a' => [1]}, 'a.b') |$e| { [$e.issue_code, String($e.details)] },
      getvar('facts.kernel.x') |$e| { [$e.issue_code, String($e.details)] }] }

- name: percent-signs-that-are-text
  manifest: |
    notify { 'r': message => [sprintf("%d%\n%%", 5)] }

- name: new-gives-back-what-is-of-the-type
  manifest: |
    notify { 'r': message => [Optional[String](undef), Any.new(1), Regexp(/a/), Integer(1) |$n| { $n + 1 }, 1.convert_to(Integer) |$n| { $n + 1 }, Init[String].new('a')] }

- name: new-types
  manifest: |
    notify { 'r': message => [String(Type('Array[String]')), String(Type[Numeric].new('Integer')), String(Type(Integer))] }

- name: a-new-type-that-does-not-fit
  manifest: |
    notify { 'r': message => [Type[Numeric].new('String')] }

- name: sensitive-forgets-its-bounds
  manifest: |
    notify { 'r': message => [String(Sensitive[Integer[1, 2]]), String(Sensitive[Array[String[1], 1]]), Sensitive(0) =~ Sensitive[Integer[1]], Sensitive('c') =~ Sensitive[Enum[a, b]],
      Sensitive('c') =~ Sensitive[Pattern[/a/]]] }

- name: times-equal-numbers
  manifest: |
    notify { 'r': message => [90 == Timespan(90), Timespan(90) in [90], 90 ? { Timespan(90) => 1, default => 0 }, Timespan(1) == Timestamp(1), [Timespan(1.5)] == [1.5]] }

- name: types-of-mixed-values
  manifest: |
    notify { 'r': message => [String(type(['a', undef], generalized)), String(type(Integer[1, 3], generalized)), 'a' =~ Optional, undef =~ Optional] }

- name: with-a-block-without-parameters
  manifest: |
    notify { 'r': message => [with(1) || { 2 }] }

- name: undef-for-an-undeclared-template-parameter
  manifest: |
    $b = 'outer'
    notify { 'r': message => [inline_epp('<%- |$a = 1| -%><%= $a %><%= $b %>', {'a' => undef, 'b' => undef})] }

- name: nulls-among-the-facts
  facts:
    nothing: null
    list:
    - null
    - a: null
  manifest: |
    notify { 'r': message => [$facts['nothing'], $nothing, $facts['list'], $facts['nothing'] =~ String] }

- name: defined-with-a-space
  manifest: |
    $a = false
    notify { 'r': message => [inline_template('<%= (defined? (@a) and @a) %>|<%= defined? (@a) && @a %>|<%= defined?(@a) && @a %>|<%= !defined? (@b) || 5 %>|<%= defined? @b ? 1 : 2 %>')] }

- name: the-remainder-of-a-timespan-is-a-number
  manifest: |
    notify { 'seconds': message => [Timespan(90.5) % 60, Timespan(-10) % 60] }
