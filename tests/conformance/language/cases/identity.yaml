# Which arrays and hashes are one object. to_yaml shows it, by an anchor.
- name: literals
  forge: true
  builtin: true
  manifest: |
    function f(Array $a = [], Hash $h = {'k' => [1]}) { [$a, $h, [], {'n' => {}}] }
    notify { 'loop': message => to_yaml([1, 2].map |$i| { [[], {}, [[1]], {'a' => {'b' => []}}, [$i, []]] }) }
    notify { 'function': message => to_yaml([f(), f()]) }
    notify { 'lambda': message => to_yaml([1, 2].map |$i| { with() |$d = [], *$rest = ['x']| { [$d, $rest] } }) }
    notify { 'epp': message => inline_epp('<%- |$a = [], $b = $a, $c = []| -%><%= to_yaml([$a, $b, $c]) %>') }

- name: operators-and-access
  forge: true
  builtin: true
  manifest: |
    $in = ['x']
    $a = [$in]
    $h = {'k' => $in, 'l' => 1}
    $splat = *$a;
    [$first] = $a
    $results = {
      plus => $a + [], append => $a << $in, minus => $a - [], merge => $h + {}, without => $h - 'l',
      slice => $a[0, 1], empty_slices => [$a[5, 1], $a[5, 1]], item => $a[0], keys => $h['k', 'l'], splat => $splat,
      spread => [*$a], spread_hash => [*$h], first => $first, selector => 1 ? { default => $a }, pairs => $a + $h,
    }
    $results.each |$name, $value| { notify { $name: message => to_yaml([$a, $h, $value]) } }

- name: core-functions
  forge: true
  builtin: true
  manifest: |
    function same($value) { $value }
    $in = ['x']
    $a = [$in]
    $h = {'k' => $in}
    $results = {
      each => $a.each |$x| { notice(1) }, map => $a.map |$x| { $x }, map_hash => $h.map |$x| { $x },
      filter => $a.filter |$x| { true }, filter_hash => $h.filter |$k, $v| { true }, values => $h.values,
      reduce => $a.reduce |$m, $x| { $m }, flatten => [$h].flatten, flat => $in.flatten, sort => $in.sort,
      unique => $a.unique, unique_hash => $h.unique.values, dig => $h.dig('k'), dig_nothing => $h.dig, get => $h.get('k'),
      get_all => $h.get(''), getvar => getvar('h'), getvar_in => getvar('h.k'), with => with($a) |$x| { $x },
      then => $a.then |$x| { $x }, lest => $a.lest || { 1 }, assert => assert_type(Array, $a), own => same($a),
      array => Array($a), wrap => Array($a, true), wrap_hash => Array($h, true), to_array => Array($h), hash => Hash($h),
      from_pairs => Hash([['k', $in]]), tree => Hash([[['p'], $h]], 'tree'), tuple => Tuple($a),
      struct => Struct[{k => Any}].new($h), unwrap => Sensitive($a).unwrap, slice => $a.slice(1),
      group => $a.group_by |$x| { 1 }, partition => $a.partition |$x| { true }, reversed => Array($a.reverse_each),
      call => call('same', $a), default => lookup('none', Any, first, $a), max => max($a),
      regsubst => regsubst($in, 'y', 'z'), upcase => upcase([[1]]), strip => strip($in), nodes => Array($h.tree_each),
    }
    $results.each |$name, $value| { notify { $name: message => to_yaml([$a, $h, $value]) } }

- name: stdlib-functions
  forge: true
  builtin: true
  manifest: |
    $in = ['x']
    $a = [$in, $in]
    $h = {'k' => $in, 'l' => $in}
    $results = {
      pick => pick($a), concat => concat($a, $a), merge => merge($h, {}), merge_one => merge($h),
      deep_merge => deep_merge($h, {}), delete => delete($h, 'z'), any2array => any2array($a),
      facts => [fact('os'), $facts['os']],
    }
    $results.each |$name, $value| { notify { $name: message => to_yaml([$a, $h, $value]) } }

- name: parameters
  forge: true
  builtin: true
  manifest: |
    $in = ['x']
    $h = {'k' => $in, 'l' => $in}
    class c($a, $b = $a, $d = $::h, $secret = undef) { notify { 'c': message => to_yaml([$::h, $a, $a, $b, $d, $secret.unwrap]) } }
    class { 'c': a => $h, secret => Sensitive($h) }
    notify { 'outside': message => to_yaml([$c::a, $c::a, Class['c']['a'], getparam(Class['c'], 'a')]) }
    define d($v, $w = []) { notify { $title: message => to_yaml([$::h, $v, $w, D['one']['v'], D['default1']['v']]) } }
    D { v => $in }
    d { ['one', 'two']: v => $h }
    d { ['default1', 'default2']: }
    d { 'splat': * => {'v' => $h, 'w' => $h} }
    create_resources('d', {'made' => {'v' => $h, 'w' => $h}})
    ensure_resource('d', 'ensured', {'v' => $h, 'w' => $h})

- name: hiera
  forge: true
  builtin: true
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: files, paths: [upper.yaml, lower.yaml]}
        - {name: function, lookup_key: answer}
        - {name: table, data_hash: table}
    functions/answer.pp: |
      function answer($key, $options, $context) {
        if $key in ['answered', 'merged'] { {'own' => [[1]]} } else { $context.not_found }
      }
    functions/table.pp: |
      function table($options, $context) { $list = [1]; return({'tabled' => [$list, $list]}) }
    data/upper.yaml: |
      list: &list [1]
      twice: [*list, *list]
      aliased: ["%{alias('list')}", "%{alias('list')}"]
      aliased_answer: ["%{alias('answered')}", "%{alias('answered')}"]
      merged: {a: *list, b: *list}
      c::a: *list
      c::b: *list
    data/lower.yaml: |
      merged: {c: &other [2], d: *other}
  manifest: |
    ['list', 'twice', 'aliased', 'answered', 'aliased_answer', 'tabled'].each |$key| {
      notify { $key: message => to_yaml([lookup($key), lookup($key)]) }
    }
    ['deep', 'hash'].each |$merge| {
      notify { $merge: message => to_yaml([lookup('merged', Hash, $merge), lookup('merged', Hash, $merge)]) }
    }
    class c($a, $b) { notify { 'c': message => to_yaml([$a, $b, lookup('c::a')]) } }
    include c

- name: facts
  forge: true
  builtin: true
  manifest: |
    notify { 'n': message => to_yaml([$facts['os'], $facts['os'], $facts.dig('os'), $facts.get('os.release'), getvar('facts.os')]) }
