# YAML, JSON and HOCON are read as Ruby reads them.
- name: yaml-numbers
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      v: [0o7, 010, 08, 0x_1f, 0b1_0, 1_000, 1__0, '1,000', 1e3, 1.e+3, 1.0e3, .5, +1, 1:30, -1:30:05, 1:2:3:4, 1.2.3, 0.]

- name: yaml-words
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      v: [y, n, oN, NO, nUll, ~, True, 52:54:00:12:34:56, =]

- name: yaml-tags
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      v: [!!int '12', !!str 12, ! '12', !!float 1, !!float 1e3, !own 12, !!null x, !!bool yes, !own [a], !!pairs [a: 1]]

- name: yaml-float-that-is-none
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      v: !!float abc

- name: yaml-set
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      v: !!set {a, b}

- name: yaml-ordered-map
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      v: !omap [b: 1, a: [2], b: 3]

- name: yaml-merge-keys
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      a: &a {x: 1, y: 1}
      b: &b {y: 2, z: 2}
      l: &l [*a]
      v:
      - {z: 0, <<: [*a, *b], x: 3}
      - {<<: *l}
      - {'<<': *a}
      - {!!str <<: *a}
      - {<<: text}

- name: yaml-symbol-keys
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      v:
        :a: 1
        :"b c": 2
        !ruby/symbol d: 3

- name: yaml-binary
  manifest: |
    notify { 'r': message => [lookup('v'), lookup('v').map |$s| { $s =~ String }, "x${lookup('v')[0]}!"] }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      v: [!binary YWJj, !!binary 'YW Jj ZA', !binary /wD+]

- name: yaml-file-of-false
  manifest: |
    notify { 'r': message => lookup('v', {default_value => none}) }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      false

- name: yaml-second-document
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.yaml, data_hash: yaml_data}]}'
    data/c.yaml: |
      v: 1
      ---
      v: [

- name: json-comments
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.json, data_hash: json_data}]}'
    data/c.json: |
      /* a */ {"v": ["//", "/* b */", 1 /* c
       */, 2] // d
      }

- name: json-escapes
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.json, data_hash: json_data}]}'
    data/c.json: |
      {"v": ["\.\d\a", "\\.", "\/\u00e9\ud83d\ude00", -0, 1E2, 1.0]}

- name: json-not-a-number
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.json, data_hash: json_data}]}'
    data/c.json: |
      {"v": NaN}

- name: json-trailing-comma
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.json, data_hash: json_data}]}'
    data/c.json: |
      {"v": [1,]}

- name: json-open-comment
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.json, data_hash: json_data}]}'
    data/c.json: |
      {"v": 1} /* a

- name: json-repeated-key
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.json, data_hash: json_data}]}'
    data/c.json: |
      {"v": {"a": 1, "b": 2, "a": 3}}

- name: hocon-scalars
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = [10s, 1 k, 010, 08, 1.0, 1.5, 1e3, 1., -, -5, 1.2.3, 10.0.0.1/8, yes, True, true, null, truely, a  b, 1 2, "a" b, 0x1f]

- name: hocon-strings
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = ["a\tb\u00e9", """x
      "y" \n"""", "", /a/b] // c
      # d

- name: hocon-paths
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v { a.b = 1, "a.c" = 2, a.d { e : 3 }
       x y = 4, 1.5 = 5, true = 6 }

- name: hocon-objects-merge
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v { a = 1, b { c = 1, d = 1 } }
      v { e = 2, b { f = 2, c = 2 } }
      v.g = 3

- name: hocon-null-stops-a-merge
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v { a = 1 }
      v = null
      v { b = 2 }

- name: hocon-substitutions
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      n = 1.50
      h { p = ${n} }
      v = [${n}, ${h}, "x"${n} y, ${h.p}, ${?no.such}, a${?no.such}b]

- name: hocon-optional-keeps-earlier
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v { a = 1, a = ${?no.such}, b = ${?no.such} }

- name: hocon-inheritance
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      base { a = 1, b = 2 }
      v = ${base} { b = 3, c = 4 }

- name: hocon-self-reference
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v { p = a, l = [1] }
      v.p = ${v.p}":b"
      v.l = ${v.l} [2]
      v { l += 3, m += 4 }

- name: hocon-later-value-is-seen
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = ${x}
      x = 1
      x = 2

- name: hocon-lists
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = [
       [1] [2]
       {a: 1} {b: 2},
       3
       , 4,
      ]

- name: hocon-braces-at-the-root
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      {
      "v":
       1,
      }

- name: hocon-unresolved
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = ${no.such}

- name: hocon-cycle
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = ${w}
      w = ${v}

- name: hocon-reserved-character
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = http://a:1
      w = a@b

- name: hocon-list-and-text
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = [1] a

- name: hocon-text-and-list
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = a [1]

- name: hocon-two-commas
  manifest: |
    notify { 'r': message => String(lookup('v'), '%p') }
  files:
    hiera.yaml: '{version: 5, hierarchy: [{name: c, path: c.conf, data_hash: hocon_data}]}'
    data/c.conf: |
      v = [1,,2]

- name: json-with-half-a-surrogate-pair
  manifest: |
    notify { lookup('face'): }
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: common, data_hash: json_data, path: common.json}]
    data/common.json: '{"face": "\ud83d"}'
