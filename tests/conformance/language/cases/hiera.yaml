- name: first-level-wins
  manifest: |
    notify { 'r': message => [['a', 'b', 'c'].map |$k| { lookup($k) }] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "nodes/%{trusted.certname}.yaml"
        - name: level 2
          path: "os/%{facts.os.family}.yaml"
        - name: level 3
          path: "common.yaml"
    data/nodes/web01.example.test.yaml: |
      a: node
    data/os/Debian.yaml: |
      a: os
      b: os
    data/common.yaml: |
      a: common
      b: common
      c: common

- name: no-hiera-yaml-means-no-data
  manifest: |
    notify { 'r': message => [lookup('a', undef, undef, 'not found')] }
  files:
    data/common.yaml: |
      a: from common

- name: version-only-config
  manifest: |
    notify { 'r': message => [lookup('a', undef, undef, 'not found')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      a: from common

- name: paths-in-order
  manifest: |
    notify { 'r': message => [lookup('k', Array, 'unique')] }
  files:
    hiera.yaml: |
      version: 5
      defaults: {datadir: hieradata, data_hash: yaml_data}
      hierarchy:
        - name: platform
          paths:
            - "%{facts.os.name}-%{facts.os.release.major}.yaml"
            - "absent.yaml"
            - "%{facts.os.name}.yaml"
        - name: elsewhere
          datadir: other/%{facts.kernel}
          path: common.yaml
    hieradata/Debian-12.yaml: |
      k: release
    hieradata/Debian.yaml: |
      k: name
    other/Linux/common.yaml: |
      k: elsewhere

- name: glob-order
  manifest: |
    notify { 'r': message => [lookup('k', Array, 'unique')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: parts, glob: "parts/*.yaml"}
    data/parts/b.yaml: |
      k: b
    data/parts/10.yaml: |
      k: ten
    data/parts/9.yaml: |
      k: nine
    data/parts/Z.yaml: |
      k: Z
    data/parts/.hidden.yaml: |
      k: hidden
    data/parts/c.yml: |
      k: yml
    data/parts/sub/d.yaml: |
      k: sub

- name: globs-braces-and-recursion
  manifest: |
    notify { 'r': message => [lookup('k', Array, 'unique')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: many
          globs: ["%{facts.kernel}/{z,a}.yaml", "deep/**/*.yaml"]
    data/Linux/a.yaml: |
      k: a
    data/Linux/z.yaml: |
      k: z
    data/deep/one/two/x.yaml: |
      k: x
    data/deep/a.yaml: |
      k: top

- name: mapped-paths
  facts: {roles: [web, absent, db]}
  manifest: |
    notify { 'r': message => [lookup('k', Array, 'unique')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: roles, mapped_paths: [facts.roles, role, "roles/%{role}.yaml"]}
        - {name: unset, mapped_paths: [facts.nothing, x, "roles/%{x}.yaml"]}
        - {name: scalar, mapped_paths: [facts.kernel, x, "roles/%{x}.yaml"]}
    data/roles/db.yaml: |
      k: db
    data/roles/web.yaml: |
      k: web
    data/roles/Linux.yaml: |
      k: linux

- name: path-with-unset-fact
  manifest: |
    notify { 'r': message => [lookup('k', Array, 'unique')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "role/%{facts.role}.yaml"
        - name: level 2
          path: "%{facts.site}/x.yaml"
        - name: level 3
          path: "common.yaml"
    data/role/.yaml: |
      k: empty name
    data/common.yaml: |
      k: common

- name: path-with-unset-variable
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "role/%{::role}.yaml"
        - name: level 2
          path: "role/%{tier}.yaml"
        - name: level 3
          path: "common.yaml"
    data/common.yaml: |
      k: common

- name: hierarchy-follows-variables
  manifest: |
    $before = lookup('k')
    $role = 'web'
    class inner { $role = 'db'  notify { 'inner': message => lookup('k') } }
    include inner
    notify { 'r': message => [
      $before,
      lookup('k'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "%{role}.yaml"
        - name: level 2
          path: "common.yaml"
    data/web.yaml: |
      k: web
    data/db.yaml: |
      k: db
    data/common.yaml: |
      k: common

- name: json-backend
  manifest: |
    notify { 'r': message => [['n', 'h', 'nothing', 's'].map |$k| { lookup($k) }] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: json, data_hash: json_data, path: common.json}
    data/common.json: |
      {"n": [1, 1.0, 1e3, -0.5], "h": {"on": "yes", "k": "%{facts.kernel}"}, "nothing": null, "s": "\u00e9\ud83d\ude00\/"}

- name: hocon-backend
  manifest: |
    notify { 'r': message => [[lookup('app::port'), lookup('db')]] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: hocon, data_hash: hocon_data, path: common.conf}
    data/common.conf: |
      "app::port" = 8080
      db { host: db.example.test, pool.size = 5 }

- name: config-with-two-location-keys
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: confused level, path: a.yaml, glob: "*.yaml"}
  mentions: [confused level]

- name: module-layer-below-environment
  manifest: |
    include m
    notify { 'r': message => [lookup('m::list', Array, 'unique')] }
  files:
    modules/m/hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "%{facts.os.family}.yaml"
        - name: level 2
          path: "common.yaml"
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "common.yaml"
    data/common.yaml: |
      m::a: environment
      m::list: [environment]
    modules/m/data/Debian.yaml: |
      m::a: module os
      m::b: module os
    modules/m/data/common.yaml: |
      m::b: module
      m::c: module
      m::list: [module]
    modules/m/manifests/init.pp: |
      class m($a, $b, $c = 'code', $d = 'code') {}

- name: module-data-stays-in-its-namespace
  manifest: |
    notify { 'r': message => [['m::own', 'other::key', 'bare', 'm'].map |$k| { lookup($k, undef, undef, 'not found') }] }
  files:
    modules/m/hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "common.yaml"
    modules/m/data/common.yaml: |
      m::own: found
      other::key: leaked
      bare: leaked
      m: leaked

- name: module-without-hiera-yaml
  manifest: |
    notify { 'r': message => [lookup('m::k', undef, undef, 'not found')] }
  files:
    modules/m/data/common.yaml: |
      m::k: found

- name: default-hierarchy
  manifest: |
    notify { 'r': message => [
      lookup('m::only_default'),
      lookup('m::both', Hash, 'deep'),
      lookup('m::merged'),
      lookup('m::layered', Array, 'unique'),
    ] }
  files:
    modules/m/hiera.yaml: |
      version: 5
      hierarchy:
        - {name: common, path: common.yaml}
      default_hierarchy:
        - {name: os defaults, path: "defaults/%{facts.kernel}.yaml"}
        - {name: defaults, path: defaults/all.yaml}
    modules/m/data/common.yaml: |
      m::both: {regular: 1}
    modules/m/data/defaults/Linux.yaml: |
      m::merged: {linux: 1}
      m::layered: [linux]
    modules/m/data/defaults/all.yaml: |
      lookup_options:
        m::merged: {merge: hash}
      m::only_default: default
      m::both: {default: 1}
      m::merged: {all: 1}
      m::layered: [all]

- name: default-hierarchy-outside-a-module
  manifest: |
    notify { 'r': message => [lookup('k', undef, undef, 1)] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy: []
      default_hierarchy:
        - {name: defaults, path: d.yaml}
  mentions: [default_hierarchy]

- name: automatic-lookup-precedence
  manifest: |
    class a($given = 'code', $data = 'code', $neither = 'code', $undef_given = 'code', $derived = "${data}!") {}
    define d($p = 'code') {}
    class { 'a': given => 'declared', undef_given => undef }
    d { 'x': }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      a::given: hiera
      a::data: hiera
      a::undef_given: hiera
      a::not_a_parameter: ignored
      d::p: hiera

- name: automatic-lookup-of-null
  manifest: |
    class a($with_default = 'code', Optional[String] $without_default, $flag = true, $text = 'code') {
      notify { 'r': message => [$with_default, $without_default, $flag, $text] }
    }
    include a
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      a::with_default: ~
      a::without_default: ~
      a::flag: false
      a::text: ''

- name: automatic-lookup-wrong-type
  manifest: |
    class a(String $mode) {}
    include a
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      a::mode: 0644
  mentions: [mode, String]

- name: lookup-argument-forms
  manifest: |
    notify { 'r': message => [
      lookup('a', Integer),
      lookup('none', String, 'first', 'default'),
      lookup('none', {'default_value' => [1]}),
      lookup({'name' => 'a', 'value_type' => Numeric}),
      lookup(['none', 'b', 'a']),
      lookup('none') |$key| { "no ${key}" },
      lookup(['x', 'y']) |$keys| { $keys },
      lookup('none', undef, undef, undef),
      'a'.lookup,
    ] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      a: 1
      b: 2

- name: lookup-override-and-default-values-hash
  manifest: |
    notify { 'r': message => [
      lookup('a', {'override' => {'a' => 'override'}}),
      lookup('x', {'default_values_hash' => {'x' => 'from hash'}, 'default_value' => 'plain'}),
      lookup('a', {'default_values_hash' => {'a' => 'from hash'}}),
      lookup('text', {'override' => {'kernel' => 'Other'}}),
      lookup(['x', 'a'], {'default_values_hash' => {'x' => 'from hash'}}),
    ] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      a: data
      text: "on %{kernel}"

- name: lookup-missing-key
  manifest: |
    $v = lookup('profile::absent_key')
  mentions: ['profile::absent_key']

- name: lookup-wrong-type
  manifest: |
    $v = lookup('port', Integer)
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      port: '80'
  mentions: [Integer, String]

- name: null-is-found
  manifest: |
    notify { 'r': message => [
      lookup('k', undef, undef, 'default'),
      lookup('blank', undef, undef, 'default'),
      lookup(['k', 'other']),
      lookup('k', Any, 'unique'),
      lookup('h', Any, 'deep'),
      lookup('h', Any, 'hash'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      k: ~
      blank:
      h: {x: ~, y: ~}
    data/b.yaml: |
      k: lower
      other: other
      h: {x: 1}

- name: unique-merge
  manifest: |
    notify { 'r': message => [
      lookup('k', Any, 'unique'),
      lookup('single', Any, 'unique'),
      lookup('repeats', Any, 'unique'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
        - name: level 3
          path: "c.yaml"
    data/a.yaml: |
      k: [b, [c, [a]]]
      single: one
    data/b.yaml: |
      k: a
      repeats: [x, x, [y]]
    data/c.yaml: |
      k: [A, 1, '1', b, {h: 1}]

- name: hash-merge
  manifest: |
    $h = lookup('k', Hash, 'hash')
    notify { 'r': message => [
      $h,
      $h.keys,
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
        - name: level 3
          path: "c.yaml"
    data/a.yaml: |
      k: {top: 1, shared: {a: 1}}
    data/b.yaml: |
      k: {middle: 2, list: [b]}
    data/c.yaml: |
      k: {shared: {c: 3}, list: [c], bottom: 3}

- name: hash-merge-of-a-list
  manifest: |
    $v = lookup('k', Any, 'hash')
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      k: {a: 1}
    data/b.yaml: |
      k: [b]
  mentions: [Hash]

- name: deep-merge
  manifest: |
    $h = lookup('k', Hash, 'deep')
    notify { 'r': message => [
      $h,
      $h.keys,
      $h['nested'].keys,
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
        - name: level 3
          path: "c.yaml"
    data/a.yaml: |
      k: {top: 1, nested: {z: a, list: [a, shared]}}
    data/b.yaml: |
      k: {nested: {y: b, z: b, list: [b, b]}}
    data/c.yaml: |
      k: {bottom: 3, nested: {x: c, list: [shared, c]}}

- name: deep-merge-of-unlike-values
  manifest: |
    notify { 'r': message => [['k', 'list', 'text'].map |$key| { lookup($key, Any, 'deep') }] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      k: {hash_over_text: {a: 1}, text_over_hash: a, list_over_text: [a], text_over_list: a, empty_list: [], empty_hash: {}, hash_over_list: {a: 1}}
      list: [a, c]
      text: a
    data/b.yaml: |
      k: {hash_over_text: b, text_over_hash: {b: 1}, list_over_text: b, text_over_list: [b], empty_list: [b], empty_hash: {b: 1}, hash_over_list: [b]}
      list: [c, b]
      text: b

- name: deep-merge-knockout
  manifest: |
    notify { 'r': message => [
      lookup('k', Hash, {'strategy' => 'deep', 'knockout_prefix' => '--'}),
      lookup('k', Hash, 'deep')['list'],
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      k:
        list: [--b, d, --absent]
        text: '--'
        cleared: ['--', new]
        --key: ~
    data/b.yaml: |
      k:
        list: [a, b, c]
        text: lower
        cleared: [old]
        key: lower

- name: knockout-across-three-levels
  manifest: |
    notify { 'r': message => [
      lookup('k', Array, {'strategy' => 'deep', 'knockout_prefix' => '!'}),
      lookup('alone', Array, {'strategy' => 'deep', 'knockout_prefix' => '!'}),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
        - name: level 3
          path: "c.yaml"
    data/a.yaml: |
      k: ['!b', '!c', a]
      alone: ['!x', y]
    data/b.yaml: |
      k: [b, '!d']
    data/c.yaml: |
      k: [c, d, e]

- name: deep-merge-sorted-arrays
  manifest: |
    notify { 'r': message => [lookup('k', Hash, {'strategy' => 'deep', 'sort_merged_arrays' => true})] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      k: {both: [m, B, a], numbers: [10, 1], only_top: [z, a]}
    data/b.yaml: |
      k: {both: [z, a], numbers: [9], only_bottom: [z, a]}

- name: deep-merge-hash-arrays
  manifest: |
    notify { 'r': message => [
      lookup('k', Array, {'strategy' => 'deep', 'merge_hash_arrays' => true}),
      lookup('k', Array, 'deep'),
      lookup('mixed', Array, {'strategy' => 'deep', 'merge_hash_arrays' => true}),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      k: [{name: top, a: 1}, {b: 2}, {extra: 3}]
      mixed: [{a: 1}, text]
    data/b.yaml: |
      k: [{name: bottom, c: 3}, {d: 4}]
      mixed: [{b: 2}]

- name: merged-value-leaves-data-alone
  manifest: |
    notify { 'r': message => [
      lookup('k', Hash, 'deep'),
      lookup('k'),
      lookup('base'),
      lookup('k', Hash, 'hash'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      k: {in: {list: [a]}}
    data/b.yaml: |
      base: &base {in: {list: [b], b: 1}}
      k: *base

- name: lookup-options-merge
  manifest: |
    class a($list, $conf) {}
    include a
    notify { 'r': message => [
      lookup('a::list'),
      lookup('a::list', Any, 'first'),
      lookup('a::conf.x'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      a::list: [1]
      a::conf: {x: {p: 1}}
    data/b.yaml: |
      lookup_options:
        a::list: {merge: unique}
        a::conf:
          merge: {strategy: deep}
      a::list: [2]
      a::conf: {x: {q: 2}}

- name: lookup-options-regexes
  manifest: |
    notify { 'r': message => [['p::a::list', 'p::b::list', 'p::exact', 'q::list'].map |$k| { lookup($k) }] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      p::a::list: [1]
      p::b::list: [1]
      p::exact: [1]
      q::list: [1]
    data/b.yaml: |
      lookup_options:
        '^p::a::': {merge: deep}
        '^p::.*': {merge: unique}
        p::exact: {merge: first}
        'q::.*': {merge: unique}
      p::a::list: [2]
      p::b::list: [2]
      p::exact: [2]
      q::list: [2]

- name: lookup-options-from-several-levels
  manifest: |
    notify { 'r': message => [['m::a', 'm::b', 'm::c'].map |$k| { lookup($k) }] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    modules/m/hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "common.yaml"
    data/a.yaml: |
      lookup_options:
        m::a: {merge: first}
      m::a: [top]
      m::b: [top]
      m::c: [top]
    data/b.yaml: |
      lookup_options:
        m::a: {merge: unique}
        m::b: {merge: deep}
    modules/m/data/common.yaml: |
      lookup_options:
        m::b: {merge: first}
        m::c: {merge: unique}
      m::a: [module]
      m::b: [module]
      m::c: [module]

- name: lookup-options-convert-to
  manifest: |
    class db(Sensitive[String] $password) { file { '/pw': content => $password } }
    include db
    notify { 'r': message => [[lookup('number'), lookup('wrapped'), lookup('octal'), String(lookup('version', SemVer))]] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      lookup_options:
        db::password: {convert_to: Sensitive}
        number: {convert_to: Integer}
        wrapped: {convert_to: [Array, true]}
        octal: {convert_to: [String, '%04o']}
        version: {convert_to: SemVer}
      db::password: hunter2
      number: '0x10'
      wrapped: {a: 1}
      octal: 0644
      version: 1.2.3

- name: convert-to-fails
  manifest: |
    $v = lookup('workers')
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      lookup_options:
        workers: {convert_to: Integer}
      workers: several
  mentions: [several, Integer]

- name: lookup-options-is-not-a-key
  manifest: |
    notify { 'r': message => [lookup('lookup_options', undef, undef, 'not found')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      lookup_options:
        k: {merge: deep}

- name: interpolate-variables
  manifest: |
    $mine = 'top'
    class c { $v = 'class' }
    include c
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k:
        - "%{facts.os.release.major} %{::kernel} %{kernel} %{trusted.certname} %{environment}"
        - "%{mine} %{c::v} %{scope('mine')} %{ mine }"
        - "%{facts.processors.models.0} %{facts.load_averages.'1m'} %{facts.is_virtual}"
        - "%{facts.processors.count}"
        - "[%{facts.absent}] [%{facts.os.absent.deeper}] [%{}] [%{::}]"

- name: interpolate-unset-variable
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k: "[%{nowhere}]"
  mentions: [nowhere]

- name: interpolate-collections-as-text
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      list: [a, 1, ~]
      map: {a: {b: 1.0}}
      k: ["%{facts.processors.models}", "%{lookup('list')}", "%{lookup('map')}"]

- name: interpolate-lookup-and-hiera
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      host: "db.%{facts.domain}"
      port: 5432
      nothing: ~
      conf: {users: [ann]}
      k:
        - "%{lookup('host')}:%{hiera('port')}"
        - '%{lookup("port")}'
        - "[%{lookup('absent')}][%{lookup('nothing')}]"
        - "%{lookup('conf.users.0')}"

- name: interpolate-alias
  manifest: |
    notify { 'r': message => [
      lookup('k'),
      lookup('same.a'),
    ] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      map: {a: [1, true]}
      number: 5
      nothing: ~
      same: "%{alias('map')}"
      k: ["%{alias('map')}", "%{alias('number')}", "%{alias('map.a.1')}", "%{alias('nothing')}", "%{alias('absent')}"]

- name: alias-inside-text
  manifest: |
    $v = lookup('k')
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      list: [a]
      k: "items: %{alias('list')}"
  mentions: [alias]

- name: interpolate-literal
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      escaped: "%{literal('%')}{HTTP_HOST}"
      k:
        - "%{literal('%')}{REQUEST_URI}"
        - "100% %h %%{facts.kernel} %{unclosed"
        - "%{literal('text')}"
        - "$kernel ${kernel}"

- name: interpolate-hash-keys
  manifest: |
    notify { 'r': message => [
      lookup('k'),
      lookup('%{facts.kernel}', undef, undef, 'kept as written'),
      lookup('Linux', undef, undef, 'not found'),
    ] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k:
        "%{facts.hostname}": {"%{lookup('word')}": ["%{facts.kernel}"]}
      word: inner
      "%{facts.kernel}": top-level key

- name: interpolated-text-is-interpolated-again
  facts: {tricky: '%{facts.kernel}'}
  manifest: |
    notify { 'r': message => [
      lookup('from_fact'),
      lookup('from_lookup'),
      lookup('from_alias'),
    ] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      escaped: "%{literal('%')}{facts.kernel}"
      from_fact: "%{facts.tricky}"
      from_lookup: "%{lookup('escaped')}"
      from_alias: "%{alias('escaped')}"

- name: interpolation-loop
  manifest: |
    $v = lookup('first_key')
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      first_key: "%{lookup('second_key')}"
      second_key: "%{lookup('first_key')}"
  mentions: [first_key]

- name: function-in-hierarchy-path
  manifest: |
    $v = lookup('k')
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "%{lookup('role')}.yaml"
        - name: level 2
          path: "common.yaml"
    data/common.yaml: |
      role: web
      k: 1
  mentions: [hiera.yaml]

- name: interpolation-uses-whole-hierarchy
  manifest: |
    notify { 'r': message => [
      lookup('url'),
      lookup('all'),
      lookup('merged', Any, 'unique'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      host: top
      list: [a]
      merged: ["%{alias('list')}"]
    data/b.yaml: |
      lookup_options:
        list: {merge: unique}
      host: bottom
      list: [b]
      url: "https://%{lookup('host')}/"
      all: "%{alias('list')}"
      merged: [c, "%{lookup('host')}", top]

- name: dotted-keys
  manifest: |
    notify { 'r': message => [
      lookup('conf.db.hosts.1'),
      lookup('conf.db.absent', undef, undef, 'default'),
      lookup('conf.db.hosts.9', undef, undef, 'default'),
      lookup('"a.b"'),
      lookup('a.b'),
      lookup("conf.'x.y'.z"),
      lookup('conf.80'),
      lookup('conf."443"'),
    ] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      conf:
        db: {hosts: [h0, h1]}
        x.y: {z: quoted}
        80: integer key
        '443': text key
      a.b: dotted name
      a: {b: nested}

- name: dotted-key-stops-at-first-root
  manifest: |
    notify { 'r': message => [
      lookup('conf.low', undef, undef, 'not found'),
      lookup('conf.low', undef, 'hash', 'not found'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      conf: {high: 1}
    data/b.yaml: |
      conf: {low: 2}

- name: dotted-key-into-text
  manifest: |
    notify { 'r': message => [lookup('conf.name.first', undef, undef, 'default')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      conf: {name: plain}
  mentions: [conf.name.first]

- name: keys-are-exact
  manifest: |
    notify { 'r': message => [['Key', 'key', 'KEY', 'with space', 'with-dash', '::key', 'ü'].map |$k| { lookup($k, undef, undef, 'not found') }] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      Key: upper
      key: lower
      with space: space
      with-dash: dash
      ü: umlaut

- name: classic-functions
  manifest: |
    notify { 'r': message => [
      hiera('list'),
      hiera('absent', 'default'),
      hiera('absent') |$k| { "no ${k}" },
      hiera_array('list'),
      hiera_array('absent', []),
      hiera_hash('map'),
      hiera('map.inner.a'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      list: [a]
      map: {inner: {a: 1}}
    data/b.yaml: |
      list: [b, a]
      map: {inner: {b: 2}, other: 1}

- name: classic-functions-and-newer-features
  manifest: |
    notify { 'r': message => [
      hiera('list'),
      hiera('m::k', 'module data unseen'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    modules/m/hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "common.yaml"
    data/a.yaml: |
      lookup_options:
        list: {merge: unique}
      list: [a]
    data/b.yaml: |
      list: [b]
    modules/m/data/common.yaml: |
      m::k: module data

- name: hiera-include
  manifest: |
    class one($p = 0) {}
    class two {}
    class three {}
    class fallback {}
    hiera_include('classes')
    hiera_include('absent', ['fallback'])
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "a.yaml"
        - name: level 2
          path: "b.yaml"
    data/a.yaml: |
      classes: [two, one]
    data/b.yaml: |
      classes: three
      one::p: 1

- name: classes-from-lookup
  manifest: |
    class a { notify { 'a': } }
    class b { notify { 'b': } }
    lookup('classes', Array[String], 'unique').include
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "%{facts.os.family}.yaml"
        - name: level 2
          path: "common.yaml"
    data/Debian.yaml: |
      classes: [b]
    data/common.yaml: |
      classes: [a, b]

- name: eyaml-values
  manifest: |
    notify { 'r': message => [['plain', 'secret', 'folded', 'nested', 'embedded', 'number'].map |$k| { lookup($k) }] }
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
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: secrets
          lookup_key: eyaml_lookup_key
          path: secrets.eyaml
          options:
            pkcs7_private_key: "%{settings::environmentpath}/%{environment}/keys/private_key.pkcs7.pem"
            pkcs7_public_key: "%{settings::environmentpath}/%{environment}/keys/public_key.pkcs7.pem"
    data/secrets.eyaml: |
      plain: "not secret on %{facts.kernel}"
      secret: ENC[PKCS7,MIIBrQYJKoZIhvcNAQcDoIIBnjCCAZoCAQAxggFVMIIBUQIBADA5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAKba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBADwqfwUS5RVIklK3OCpcGQXcTkiU9TebYyVR50KPkBR0/EuTcehecLNiKBa8JePjoLoPp1fh0dIsNANxwPV5Cj+05GJSIwuMxFlmm24EPBcE6iC+B5irX40dfyd+rbZt/MnFKd5dPDD4ZAgpvWvXcMjY5OzOuLuVmv666tSM4J0N5dD9og8Zg9hcd84/u32kvpUewP42wgBSc5tsTx8kLkME7AYyc2glrfiOT9qhkt65SKvYLsOboLuF57wa0THEG5DHMxBuHfXgv3ejC9Nr9BaAnqo8S7oDMxjc6o+KU4yDDSAwjUhIIjlXWW9/zeG9zi6I+JGth4HnskxtcSTnwa4wPAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKgQQJsgtrnZWbb6OU3xYwMG0c4AQA0cDE26rIBJx9c9A9y9O4Q==]
      folded: >
        ENC[PKCS7,MIIBvQYJKoZIhvcNAQcDoIIBrjCCAaoCAQAxggFVMIIBUQIBAD
        A5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAK
        ba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBACMYS2RUS84CsVlt46
        6Dyr3kVphCVsdFZM3v/bpMktwHjI7ZQpouPqX2Wn4ZncXCKW3uNmc9xOi3/t
        Gg6/uxiUKVueReaXHTBEhXm2oWGGhXd0eLE62ESREE7YfGoiTnRuy26FCC3g
        OPjQgn1BM+oMQZ2PEKG9MLf5n+MeFuKo19tjLvOyCsZV79oauXPespGnwTNS
        /d2RVmPxw8ZdX2NlEpsaceuG6UvJGK2UBhiJn644DSuYNP6nP7Bdx79WIFnb
        QAKUNvidHp4DGiRzhrGR+t1qXWj0LUm1ltDhP0oSQWtieeU+XzFHDnkfgeSR
        uKleP9AeEGNexm44QL8u5k0yUwTAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKg
        QQVfGGySvkANQLCM7Wr3TxjoAgob+pvK0MysIsfeojGM8D2doPLfT2zBERGd
        Q0EJVGnK8=]
      nested:
        list:
          - 5
          - ENC[PKCS7,MIIBrQYJKoZIhvcNAQcDoIIBnjCCAZoCAQAxggFVMIIBUQIBADA5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAKba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBAIIqiuYVj4ffOoVTyhHN15E/48/VFsab+tVBqdCY/aHMSwOAOQavC4hoNp12bcwE4yySSrEM6WK36y/XkN/Cm0s/DLbJ3Ipdf60DGIlZDX6aO6L2X3doGoRUTcvnSSzD4Vfpc3rVCLuQlhkj3lG6d8MpK+T+acsQahqKIsMwCKoqFSY+hl/ehz4wv7X+j3WusDR/UrUoEJwl21ufm6gYWv73OQtoHtpKyknW45xAXpqU78LQ0KJp/fFO8QKFV1BB8e3e0rSFkQCki2RyqwaHRZqPZJAwxaIVZ38RfOQjcHTHBs1fLOzrMIqYFTZ9Xm703NcE77KjVEW8kRZJZ+9hbEMwPAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKgQQs0J592m/qOm1e1HzVNfia4AQMwW/XYMQrRitY9J2ubtMnw==]
      embedded: "user:ENC[PKCS7,MIIBrQYJKoZIhvcNAQcDoIIBnjCCAZoCAQAxggFVMIIBUQIBADA5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAKba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBAJ1LZTPFb4PGp7bg/Hgq7J9koAbX/U6n+KFtZEAzdOihkxTOTnsFj3hxkN279duz4qEU2GneOcBnQh5CxKuC13PkAuzqM6F2RoJfT4AtZ24jJvPkVS674oq3ZHj/1xaGlCbwuTbnMfkoWzxNQyNHmyqMeWw3sKxhutKvAyHcc8JkD6PyzRHlKjgo84K1K1nfEGTPZtohpj13ar7QSxmdWIIJlarDNSeOYv7rXBj6n7P6ezr2TPwDCJxkckv+NLPLudEA8OK55XKeHIGZFGkWFEal1+9KAh27TD45GZ3cMkSPfyF936W6pykvJOYpvyvgTXVcFXsz8aByC1ABEln9jv8wPAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKgQQjW4TTCEMs5DKcAlVB1PMb4AQsMiweJ4R8WSXFVYfunA+8A==]@%{facts.hostname}"
      number: ENC[PKCS7,MIIBrQYJKoZIhvcNAQcDoIIBnjCCAZoCAQAxggFVMIIBUQIBADA5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAKba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBACRV0qY2kJMSuubnpG4dwL9Ufqx3QeZsA+ZDML8DaCnI2FKGUeqOmR8qWJtWVf9306MV9mA4aGa5td4exjQcqPfUnEDXhEoMmjyukBkB8fNLbKLxbnlILB0vHducvsThBxcxb/kUuGxp2eEucKezN0ZyWuvpoR+HW8HAQc5whZ6R6aeIOPoGYC75wNab8uHyP3lOKkYszTRdnxkQZ4FQCrvTXEMMk2rKtay7JQ1rUisV3//XRZfpfc8O9HQpshx2cva6gha8V3+kBOmH/Qjwb86q0kjoqwY1ijN6Ofwo3YfX58U02Q7rmqYxnbXMDHIXApTMN0NnHUjFc6oL4Zl33ckwPAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKgQQr5lOZ9xEjpm7R6F4ofwTl4AQHAt3CgEadLgystwQVobjNw==]

- name: eyaml-merged-and-sensitive
  manifest: |
    class db(Sensitive $password, Hash $users) { file { '/pw': content => $password } }
    include db
    notify { 'r': message => [lookup('dsn')] }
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
    hiera.yaml: |
      version: 5
      defaults:
        lookup_key: eyaml_lookup_key
        options:
          pkcs7_private_key: "%{settings::environmentpath}/production/keys/private_key.pkcs7.pem"
          pkcs7_public_key: "%{settings::environmentpath}/production/keys/public_key.pkcs7.pem"
      hierarchy:
        - {name: all, paths: [absent.yaml, secrets.yaml, common.yaml]}
    data/secrets.yaml: |
      db::password: ENC[PKCS7,MIIBrQYJKoZIhvcNAQcDoIIBnjCCAZoCAQAxggFVMIIBUQIBADA5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAKba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBAAIpCl0f+0Cpuo37WvfhPwEu3Z+HQrx1GvBG6BUAeIh+CHyGMmjBkQem4il97+EJGQ8YjGgctvh9dYDETkXyzBdzluSM6TivQQ8j2d3lh6dBI2Bsfus79gktHGbOMVEQrsCgJAjwmsmzJXom965oFcPbJIyr5IW17yP9e2XG9Xgac2WDrIxcC0D1hbgxeMfIQD/04dTsXaYg8gxvjKVygdbhOb8q2rMqD6VIhMvJYs0/UWUb13egusQsldXz8XOj+Yw00Z4bWsJt7axp+28QzncK5lhfKJr57SBXr6gguOLqYkLSkpijOmaBw9RkOhu8/E9YIuO5UvFEQzrvv1Ws1IUwPAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKgQQtHxY/ZLgbZvR6cvd2YD5Z4AQ95vAQDZtSH1EXAsFa//dBg==]
      raw: ENC[PKCS7,MIIBvQYJKoZIhvcNAQcDoIIBrjCCAaoCAQAxggFVMIIBUQIBADA5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAKba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBAElrNJ43F4NZ7+N6/X96GVvnJxHZFMoLqtvK3Rqs+WiBw4bs3mYcwWcOxCfi/djKhdp18Ai0l/7Qr7wwfLaBtfQKzW+f792ldtVJdzpaVH3XaSXmFigwsSH04vhRJfu1IHnWHIDCm/wOIcMwUdIQDWOAnJyVJUxAK8CLml+EgJfZ+2yJ0rj1FxCRVr1ZlPAYwfmnzo+Iz9+FZ6WsY5xygeWB8XIIt+AFSuWU+xq/qvI2erMzcUn0JcOE5XfEA6yq6JfjTKx2ERSa5xJzcY6k1YodU0w0DBjwAnw55DFOYMhNA0oUngNyFAc/GCjzIuNtr4Ef/k5L3stjtGFNA1QLCpcwTAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKgQQfbf3jon6nnwFjgzFv/g2hIAgfLrUTJTW/l31POQpiflQAxZC9gxdZdaHCgfRWed4ltU=]
      db::users:
        app:
          password: ENC[PKCS7,MIIBrQYJKoZIhvcNAQcDoIIBnjCCAZoCAQAxggFVMIIBUQIBADA5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAKba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBACZLvUM98T3QsA2s2rsV7oohfttlpOdzEj9ctUFuQldua5mCraeoUr8PXICt48NdOMqE9ieL2/3OzWtsZipuHhupB9aufvEzZk3hpfQaY/KiErZzVpGoGZEnEQVnb3PQP6eospl4R7alb6IYQ4C+nFHu9ouadrKim7Ze4i5hWsFjHN1wd2rqEVXeZTKfuuC4+79MTGF545or693IOBFXv/fBltd8/nLCr+VlqBH7frJPK+cfig3CIlUGIMvztiMy2Ski2YBX+H4VxWC0XOx1hW7aqdznjNsUhk7mKP5SFNxXKN1IvaNNZ9ET71m2uxy6hhV3QOxAqv6PqA9AiHik4PQwPAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKgQQYahYFrMUJ2RUy0BYC/kyGIAQZnX8rP7dIgUQiG48XFyOsg==]
    data/common.yaml: |
      lookup_options:
        db::password: {convert_to: Sensitive}
        db::users: {merge: deep}
      db::users: {app: {grant: all}}
      dsn: "secret %{lookup('raw')}"

- name: eyaml-without-its-key
  manifest: |
    $v = lookup('db_password')
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: secrets
          lookup_key: eyaml_lookup_key
          path: secrets.eyaml
          options: {pkcs7_private_key: /nonexistent/private.pem, pkcs7_public_key: /nonexistent/public.pem}
    data/secrets.eyaml: |
      db_password: ENC[PKCS7,MIIBrQYJKoZIhvcNAQcDoIIBnjCCAZoCAQAxggFVMIIBUQIBADA5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAKba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBAL45yUWCTLigmOclA5wfYBNckPnKIi6MR3t2W2OgCyZItdPbwJXwfWtsrbdRtZkJGVVZGw18v2Rq9o54L2DE5XUO6MIbHcQTz/DeBUhuTZjw6WNz06sq2eqXFPJ+kxu9zy0bxl7X1rz4Ii9t9aR1AzPYtdrh70XNsa23lLSwW1Hpmt7Pf7YyX+kj5DGX7nPHdCcOKsvsJVZxh9v7Bpdzh+irlIK2qUHiLf2FWe7UMdgFS3ayTb5t+phQKGdEYp8bd//1Pg06BEu8xMGLDaQu8KEn+97Ybh5pQIuGwVB2yDCrRssYyYrMRehkjZ5oMKUxOp+KbUy9avTqKceXodvFK90wPAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKgQQdunh93i0RZ3m1rJ6izi1oIAQeocXhqREKguajKAjO6Th2g==]
  mentions: [db_password]

- name: eyaml-decrypts-only-what-is-asked
  manifest: |
    notify { 'r': message => [lookup('plain')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: secrets
          lookup_key: eyaml_lookup_key
          path: secrets.eyaml
          options: {pkcs7_private_key: /nonexistent/private.pem, pkcs7_public_key: /nonexistent/public.pem}
    data/secrets.eyaml: |
      secret: ENC[PKCS7,MIIBrQYJKoZIhvcNAQcDoIIBnjCCAZoCAQAxggFVMIIBUQIBADA5MCExHzAdBgNVBAMMFnRocm93YXdheS5leGFtcGxlLnRlc3QCFC8hWkyTAKba2YI8rF+vxzBJ69CpMA0GCSqGSIb3DQEBAQUABIIBAL45yUWCTLigmOclA5wfYBNckPnKIi6MR3t2W2OgCyZItdPbwJXwfWtsrbdRtZkJGVVZGw18v2Rq9o54L2DE5XUO6MIbHcQTz/DeBUhuTZjw6WNz06sq2eqXFPJ+kxu9zy0bxl7X1rz4Ii9t9aR1AzPYtdrh70XNsa23lLSwW1Hpmt7Pf7YyX+kj5DGX7nPHdCcOKsvsJVZxh9v7Bpdzh+irlIK2qUHiLf2FWe7UMdgFS3ayTb5t+phQKGdEYp8bd//1Pg06BEu8xMGLDaQu8KEn+97Ybh5pQIuGwVB2yDCrRssYyYrMRehkjZ5oMKUxOp+KbUy9avTqKceXodvFK90wPAYJKoZIhvcNAQcBMB0GCWCGSAFlAwQBKgQQdunh93i0RZ3m1rJ6izi1oIAQeocXhqREKguajKAjO6Th2g==]
      plain: readable

- name: backend-data-hash-in-puppet
  manifest: |
    notify { 'r': message => [[lookup('a'), lookup('path'), lookup('b', undef, undef, 'not found')]] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: computed
          data_hash: m::data
          options: {greeting: "hello %{facts.hostname}"}
    modules/m/functions/data.pp: |
      function m::data(Hash $options, Puppet::LookupContext $context) {
        { 'a' => "${options['greeting']} on %{facts.kernel}", 'path' => $options['path'] }
      }

- name: backend-lookup-key-in-puppet
  manifest: |
    notify { 'r': message => [['env::x', 'env::raw', 'other'].map |$k| { lookup($k) }] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: computed, lookup_key: m::key}
        - {name: common, path: common.yaml}
    data/common.yaml: |
      other: from yaml
    modules/m/functions/key.pp: |
      function m::key(Variant[String, Numeric] $key, Hash $options, Puppet::LookupContext $context) {
        case $key {
          'env::x': { $context.interpolate("${context.environment_name} %{facts.kernel}") }
          'env::raw': { '%{facts.kernel}' }
          default: { $context.not_found }
        }
      }

- name: backend-data-hash-in-ruby
  manifest: |
    notify { 'r': message => [lookup('colour', Array, 'unique')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: properties
          data_hash: m::properties
          paths: [a.properties, absent.properties, b.properties]
          options: {separator: '='}
    data/a.properties: |
      colour=red
    data/b.properties: |
      colour=blue on %{facts.kernel}
    modules/m/lib/puppet/functions/m/properties.rb: |
      Puppet::Functions.create_function(:'m::properties') do
        dispatch :read do
          param 'Hash', :options
          param 'Puppet::LookupContext', :context
        end
        def read(options, context)
          context.cached_file_data(options['path']) do |text|
            text.lines.to_h { |line| line.chomp.split(options['separator'], 2) }
          end
        end
      end

- name: backend-data-dig-in-ruby
  manifest: |
    notify { 'r': message => [
      lookup('tree.a.0'),
      lookup('tree', Array, 'unique'),
      lookup('other', undef, undef, 'not found'),
    ] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: remote, data_dig: m::walk, uris: ["store://%{facts.hostname}", "store://all"]}
    modules/m/lib/puppet/functions/m/walk.rb: |
      Puppet::Functions.create_function(:'m::walk') do
        def walk(segments, options, context)
          context.not_found unless segments.first == 'tree'
          "#{options['uri']} #{segments.inspect}"
        end
      end

- name: backend-unknown
  manifest: |
    $v = lookup('k')
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: level, data_hash: no_such_backend}
  mentions: [no_such_backend]

- name: files-without-data
  manifest: |
    notify { 'r': message => [lookup('k', Array, 'unique')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "empty.yaml"
        - name: level 2
          path: "marker.yaml"
        - name: level 3
          path: "comments.yaml"
        - name: level 4
          path: "braces.yaml"
        - name: level 5
          path: "blank.yaml"
        - name: level 6
          path: "common.yaml"
    data/empty.yaml: ''
    data/marker.yaml: |
      ---
    data/comments.yaml: |
      # nothing here yet
      # k: old
    data/braces.yaml: |
      --- {}
    data/blank.yaml: "\n  \n\n"
    data/common.yaml: |
      k: found

- name: file-holding-a-list
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "list.yaml"
        - name: level 2
          path: "common.yaml"
    data/list.yaml: |
      - k
    data/common.yaml: |
      k: found
  mentions: [list.yaml]

- name: file-with-byte-order-mark
  manifest: |
    notify { 'r': message => [lookup('first')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: "\uFEFFfirst: 1\n"

- name: file-with-crlf
  manifest: |
    notify { 'r': message => [['plain', 'literal', 'folded', 'list'].map |$k| { lookup($k) }] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: "---\r\nplain: text\r\nliteral: |\r\n  one\r\n  two\r\nfolded: >\r\n  one\r\n  two\r\nlist:\r\n  - 1\r\n"

- name: anchors-and-merge-keys
  manifest: |
    notify { 'r': message => [['copy', 'after', 'before', 'several', 'lists'].map |$k| { String(lookup($k)) }] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      base: &base {a: 1, b: {x: 1}}
      more: &more {a: 2, c: 3}
      list: &list [1]
      copy: *base
      after:
        <<: *base
        b: {y: 2}
      before:
        a: own
        <<: *base
      several:
        <<: [*base, *more]
      lists: [*list, *list]

- name: duplicate-keys
  manifest: |
    notify { 'r': message => [[lookup('k'), String(lookup('map'))]] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k: first
      map: {a: 1, b: 2, a: 3}
      k: second

- name: several-documents
  manifest: |
    notify { 'r': message => [[lookup('a'), lookup('b', undef, undef, 'not found')]] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      ---
      a: 1
      ---
      a: 2
      b: 2

- name: scalars-integers
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k:
        - 0644
        - 0o644
        - 089
        - 0x1F
        - 0b101
        - 1_000
        - 1,000
        - 80,443
        - +12
        - -0
        - 00
        - 9223372036854775807

- name: scalars-floats
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k:
        - 1e3
        - 1.0e3
        - 1.0e+3
        - 1.10
        - .5
        - 1.
        - -.5
        - 1,000.5
        - 1_0.5
        - 1.2.3
        - 010.5
        - .

- name: scalars-with-colons
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k:
        - 12:30:45
        - 12:30
        - 22:22
        - 8080:80
        - 08:30
        - 1:30.5
        - 00:11:22:33:44:55
        - 2001:db8::1
        - -1:30

- name: scalars-booleans-and-null
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k:
        words: [yes, no, on, off, y, n, Y, N, true, false]
        cased: [Yes, NO, On, OFF, TRUE, False, yEs, oN, tRuE]
        nulls: [~, null, Null, NULL, nUll, nil, undef, None, '', '~']
        quoted: ['yes', "off", 'null']
        signs: [=, '=', a=b]

- name: scalars-as-hash-keys
  manifest: |
    notify { 'r': message => [
      lookup('k').keys,
      lookup('on', undef, undef, 'not found'),
    ] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k: {'on': a, n: b, 80: c, 1.5: d, '81': e, 0644: f, y: g}
      "on": quoted

- name: unquoted-date
  manifest: |
    $v = lookup('expiry')
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      expiry: 2030-01-31
  mentions: [common.yaml]

- name: text-that-resembles-dates
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k: ['2030-01-31', 2030-01, 20300131, 2030/01/31, 31-01-2030, !!str 2030-01-31, 2030-13-45]

- name: symbol-keys
  manifest: |
    notify { 'r': message => [
      lookup('old_style', undef, undef, 'not found'),
      lookup('plain'),
    ] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      :old_style: value
      plain: ':quoted'

- name: unquoted-symbol-value
  manifest: |
    $listen = lookup('k')
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k:
        - 127.0.0.1
        - ::1
  mentions: [common.yaml]

- name: explicit-tags
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k: [!!str 0644, !!str yes, !!float 1, !!int '12', !binary aGk=, !custom text]

- name: block-and-quoted-text
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k:
        - |+
          kept

        - >-
          folded
          text

          paragraph
            indented
        - plain
          continued # comment
        - 'it''s \n'
        - "tab\t\u00e9\x41\e \
          joined"
        - a#b
        - "ü ☃"

- name: yaml-syntax-error
  manifest: |
    $v = lookup('k')
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: "k: 1\nother:\n\t- tab indented\n"
  mentions: [common.yaml]

- name: broken-file-below-the-answer
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "good.yaml"
        - name: level 2
          path: "broken.yaml"
    data/good.yaml: |
      k: 1
    data/broken.yaml: |
      k: [unclosed
  mentions: [broken.yaml]

- name: unquoted-boolean-key
  manifest: |
    $v = lookup('switches')
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      switches: {on: start, off: stop}
  mentions: [common.yaml, switches]

- name: file-with-mark-before-a-comment
  manifest: |
    notify { 'r': message => [[lookup('first'), lookup('second')]] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: "\uFEFF# saved by an editor that adds a mark\n---\nfirst: 1\nsecond: 2\n"

- name: unusable-value-under-another-key
  manifest: |
    notify { 'r': message => [lookup('k')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      k: fine
      other: :symbol

- name: lookup-in-parameter-defaults
  manifest: |
    define vhost($port = lookup('default_port'), $root = lookup("roots.${title}", String, 'first', '/srv')) {}
    class a($port = lookup('default_port')) {}
    vhost { 'www': ; 'other': port => 1 }
    include a
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      default_port: 80
      a::port: 8080
      roots: {www: /var/www}

# Puppet 4's ways to give an environment or a module its data.
- name: environment-data-function
  files:
    environment.conf: |
      environment_data_provider = function
    lib/puppet/functions/environment/data.rb: |
      Puppet::Functions.create_function(:'environment::data') do
        def data = { 'sshd::root_login' => 'no' }
      end
  manifest: |
    class sshd (String $root_login = 'yes') { file { '/etc/sshd.conf': content => "PermitRootLogin ${root_login}\n" } }
    include sshd

- name: module-data-hiera-without-config
  files:
    modules/sshd/metadata.json: '{"name": "example-sshd", "version": "1.0.0", "author": "example", "license": "MIT", "source": "https://git.example.test/sshd", "dependencies": [], "data_provider": "hiera"}'
    modules/sshd/data/common.yaml: |
      sshd::root_login: 'no'
    modules/sshd/manifests/init.pp: |
      class sshd (String $root_login = 'yes') { file { '/etc/sshd.conf': content => "PermitRootLogin ${root_login}\n" } }
  manifest: include sshd

# Empty lookup_options in one layer do not spoil another's.
- name: empty-lookup-options-in-module
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: common, path: common.yaml}]
    data/common.yaml: |
      lookup_options:
        ntp::servers: {merge: unique}
    modules/ntp/hiera.yaml: |
      version: 5
      hierarchy: [{name: common, path: common.yaml}]
    modules/ntp/data/common.yaml: |
      lookup_options:
      #  ntp::servers: {merge: first}
      ntp::servers: [time.example.test]
    modules/ntp/manifests/init.pp: |
      class ntp (Array $servers) { notify { 'servers': message => $servers } }
  manifest: include ntp

# An entry of lookup_options that has the wrong shape does not affect other keys.
- name: lookup-options-entry-that-is-text
  manifest: |
    class app ($port = 0) { notify { "port ${port}": } }
    include app
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      lookup_options:
        users::all: deep
      app::port: 8080

# The variable of mapped_paths, dotted, beside a fact of the same name.
- name: mapped-paths-name-taken-by-fact
  facts:
    team: ops
    teams:
      ops: lead
      web: member
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: teams
          mapped_paths: [facts.teams, team, "teams/%{team.0}.yaml"]
    data/teams/ops.yaml: |
      groups: [wheel]
    data/teams/web.yaml: |
      groups: [www]
  manifest: |
    notify { 'groups': message => lookup('groups', Array, 'unique') }

- name: control-mapped-paths-name-taken-by-hash
  facts:
    site:
      name: hq
    sites:
    - name: east
    - name: west
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: sites
          mapped_paths: [facts.sites, site, "sites/%{site.name}.yaml"]
    data/sites/hq.yaml: |
      peers: [hq]
    data/sites/east.yaml: |
      peers: [east]
    data/sites/west.yaml: |
      peers: [west]
  manifest: |
    notify { 'peers': message => lookup('peers', Array, 'unique') }

- name: control-mapped-paths-undotted
  facts:
    roles: [web, cache]
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - name: roles
          mapped_paths: [facts.roles, role, "roles/%{role}.yaml"]
    data/roles/web.yaml: |
      ports: [443]
    data/roles/cache.yaml: |
      ports: [6379]
  manifest: |
    $role = 'web'
    notify { 'ports': message => lookup('ports', Array, 'unique') }

# The types that Puppet's manual gives for backends.
- name: backend-lookup-key-types
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: computed, lookup_key: site::computed}]
    modules/site/functions/computed.pp: |
      function site::computed(Puppet::LookupKey $key, Hash $options, Puppet::LookupContext $context) >> Puppet::LookupValue {
        if $key == 'region' { 'north' } else { $context.not_found }
      }
  manifest: |
    notify { 'region': message => lookup('region') }

# cached_file_data runs its block once for a file.
- name: cached-file-data-parses-once
  manifest: |
    notify { 'parses': message => ['a', 'b', 'c'].map |$key| { lookup($key) } }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
        - {name: words, lookup_key: 'tools::words', path: words.txt}
    data/words.txt: |
      a b c
    modules/tools/lib/puppet/functions/tools/words.rb: |
      Puppet::Functions.create_function(:'tools::words') do
        def words(key, options, context)
          known = context.cached_file_data(options['path']) { |text| @parses = @parses.to_i + 1; text.split }
          known.include?(key) ? "#{key} after #{@parses} parse(s)" : context.not_found
        end
      end

# YAML's !binary is a String.
- name: hiera-binary-is-text-in-a-string
  manifest: |
    class vault (String $token) { file { '/etc/vault.conf': content => "token=${token}\n" } }
    include vault
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      vault::token: !binary |-
        czNjcmV0LXRva2Vu

# YAML's !!omap is a Hash.
- name: hiera-ordered-map-is-a-hash
  manifest: |
    lookup('steps').each |$name, $order| { notify { "${name}=${order}": } }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      steps: !!omap
      - fetch: 1
      - build: 2

# Invalid YAML with unusual line ends gives an error, not a crash.
- name: yaml-error-with-cr-line-ends
  mentions: [common.yaml]
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: common, path: common.yaml}]
    data/common.yaml: "a: 1\rb: 2\rc: [3\rd: 4\r"
  manifest: |
    notify { 'r': message => lookup('a') }

# JSON data is read as Ruby reads it.
- name: hiera-json-with-comments
  manifest: |
    notify { 'r': message => [lookup('workers')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
      - {name: common, path: common.json, data_hash: json_data}
    data/common.json: |
      {
        // one for each core
        "workers": 4 /* was 2 */
      }

- name: hiera-json-unknown-escape
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: common, data_hash: json_data, path: common.json}]
    data/common.json: '{"pattern": "web\.example", "port": 80}'
  manifest: |
    notify { 'r': message => lookup('port') }

# HOCON data is read as Ruby reads it.
- name: hocon-durations-stay-text
  manifest: |
    notify { 'r': message => [lookup('timeouts')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
      - {name: common, path: common.conf, data_hash: hocon_data}
    data/common.conf: |
      timeouts {
        connect = 45s
        rotate = [1d, 12h]
        idle = 15 minutes
      }

- name: hocon-append-and-literals
  manifest: |
    notify { 'r': message => [lookup('ports'), lookup('mode'), lookup('flag')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
      - {name: common, path: common.conf, data_hash: hocon_data}
    data/common.conf: |
      ports = [80]
      ports += 443
      mode = 0640
      flag = TRUE

- name: own-backends-call-the-built-in-ones
  manifest: |
    notify { 'r': message => ['yaml', 'json', 'hocon', 'eyaml'].map |$key| { lookup($key) } }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
      - {name: YAML, path: a.yaml, data_hash: 'environment::yaml'}
      - {name: JSON, path: a.json, data_hash: 'environment::json'}
      - {name: HOCON, path: a.conf, data_hash: 'environment::hocon'}
      - {name: eyaml, path: a.eyaml, lookup_key: 'environment::eyaml'}
    functions/environment/yaml.pp: function environment::yaml($options, $context) { yaml_data($options, $context) }
    functions/environment/json.pp: function environment::json($options, $context) { json_data($options, $context) }
    functions/environment/hocon.pp: function environment::hocon($options, $context) { hocon_data($options, $context) }
    functions/environment/eyaml.pp: |
      function environment::eyaml($key, $options, $context) { eyaml_lookup_key($key, $options, $context) }
    data/a.yaml: 'yaml: one'
    data/a.json: '{"json": "two"}'
    data/a.conf: hocon = three
    data/a.eyaml: 'eyaml: four'
