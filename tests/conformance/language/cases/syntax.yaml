- name: hash-comments
  manifest: |-
    # a whole line
    $a = 'x # kept' # dropped
    $b = [1, # inside an array
      2]
    notify { 'r': message => [$a, $b, "y#z"] }
    # no newline at the end

- name: block-comments
  manifest: |
    /* several
       lines, with # and ' and " inside */
    $a = 1 /* between */ + /* operands */ 2
    /** stars **/
    notify { 'r': message => [$a, '/* kept */', "/* kept too */"] }

- name: only-comments
  manifest: |
    # nothing here
    /* nor here */

- name: single-quoted-escapes
  manifest: |
    notify { 'r': message => ['a\\b', 'it\'s', 'a\nb', 'a\"b', '$x ${y}', 'end\\', 'C:\dir\file', '\\\\host', ''] }

- name: double-quoted-escapes
  manifest: |
    notify { 'r': message => ["a\nb", "a\tb", "a\rb", "a\sb", "a\\b", "\"q\"", "\'q\'", "\$x", "\${x}", "\\\$", ""] }

- name: unknown-escapes-keep-the-backslash
  manifest: |
    notify { 'r': message => ["\d+\.\w", "\e[0m", "\x41", "\0", "\a\b\f\v", "a\/b", "\{\}"] }

- name: unicode-escapes
  manifest: |
    notify { 'r': message => ["\u00e9", "\u{e9}", "\u{1F600}", "\u20ACuro", "\u{41}\u{42}", '\u00e9', "\u{1F600}".length] }

- name: strings-over-several-lines
  manifest: |
    $a = 'one
      two'
    $b = "one
      two"
    $c = "one\
      two"
    notify { 'r': message => [$a, $b, $c] }

- name: dollar-without-a-name
  manifest: |
    $x = 'v'
    notify { 'r': message => ["cost: 5$", "$ x", "$$x", "a$-b", "^end$|x", "$(date)", "{$x}", "$x$x"] }

- name: unbraced-interpolation-ends-at-the-name
  manifest: |
    $a = 'one'
    $a_b = 'two'
    $list = [7, 8]
    notify { 'r': message => ["$a-b", "$a_b", "$a.b", "$a:b", "$a/b", "$list[0]", "$::a", "$a::"] }

- name: braced-interpolation-forms
  manifest: |
    $a = 'one'
    $list = [7, [8, 9]]
    $h = { 'k' => { 'j' => 'deep' } }
    notify { 'r': message => ["${a}", "${$a}", "${::a}", "${ a }", "${list[0]}", "${$list[1][1]}", "${h['k']['j']}", "${h[k][j]}", "${a.upcase}", "${list.size + 1}"] }

- name: interpolated-expressions
  manifest: |
    $n = 3
    notify { 'r': message => ["${$n + 1}", "${1 + 2}", "${'text'}", "${upcase('a')}", "${[1, 2].join('-')}", "${$n > 2}", "${$n ? { 3 => 'three', default => 'other' }}", "${if $n == 3 { 'y' } else { 'n' }}"] }

- name: interpolation-that-starts-with-a-word
  manifest: |
    $n = 3
    $word = 'abc'
    notify { 'r': message => ["${n == 3}", "${word == 'word'}", "${word.length * 2}", "${word[0] == 'a'}", "${word ? { 'word' => 'bare', default => 'variable' }}"] }

- name: nested-interpolation
  manifest: |
    $k = 'key'
    $h = { 'key_1' => 'found', '}' => 'brace' }
    $n = 1
    notify { 'r': message => ["${h["${k}_${n}"]}", "a${"b${"c${n}"}"}d", "${h['}']}", "${[1, 2].map |$i| { "<${i}>" }.join}", "${{ 'a' => 1 }['a']}"] }

- name: interpolating-every-kind-of-value
  manifest: |
    $u = undef
    $l = [1, 'two', undef, true, [2.5], { 'k' => 'v' }]
    $h = { 'a' => undef, 2 => ['x'], 'e' => {} }
    $d = default
    $re = /a.b/
    notify { 'r': message => ["${u}", "${l}", "${h}", "${d}", "${re}", "${[]}", "${Integer[1, 2]}", "${File['/x']}", "${[Notify['a'], 'it\'s']}"] }

- name: keywords-as-variable-names
  manifest: |
    $type = 'a'
    $class = 'b'
    $default = 'c'
    $node = 'd'
    $if = 'e'
    $function = 'f'
    notify { 'r': message => [$type, $class, $default, "${type}", "${class}", "${node}", "$if", "${function}", "${default}"] }

- name: heredoc-plain
  manifest: |
    $x = 'unused'
    $t = @(END)
      indented $x ${x} \n \\ 'q' "q"
    # not a comment
    END
    notify { 'r': message => [$t] }

- name: heredoc-margin
  manifest: |
    $t = @(END)
          deeper
        level

      shallower
        | END
    notify { 'r': message => [$t] }

- name: heredoc-trimmed-newline
  manifest: |
    $a = @(END)
      one
      two
      |- END
    $b = @(END)
      one

      -END
    $c = @(END)
      END
    notify { 'r': message => [$a, $b, $c] }

- name: heredoc-interpolated
  manifest: |
    $port = 80
    $h = { 'k' => 'v' }
    $t = @("END")
      listen ${port} $port
        ${h['k']} "quoted" \t \\
      ${port} first on its line
      | END
    notify { 'r': message => [$t] }

- name: heredoc-single-escapes
  manifest: |
    $t = @(END/t)
      a\tb\nc\\d\se
      |- END
    $n = @(END/n)
      a\tb\nc\\d\se
      |- END
    $sr = @(END/sr)
      a\sb\rc\td
      |- END
    $u = @(END/u)
      \u00e9 \u{1F600} \n
      |- END
    notify { 'r': message => [$t, $n, $sr, $u] }

- name: heredoc-dollar-escape
  manifest: |
    $x = 'v'
    $on = @("END"/$)
      \$x \${x} \\$x $x
      |- END
    $off = @("END")
      \$x \${x}
      |- END
    notify { 'r': message => [$on, $off] }

- name: heredoc-line-continuation
  manifest: |
    $t = @(END/L)
      one \
      two \
        three
      four\\
      five
      | END
    notify { 'r': message => [$t] }

- name: heredoc-all-escapes
  manifest: |
    $x = 'v'
    $t = @("END"/)
      \t|\s|\n|\r|\u0041|\$x|$x|\\|\q|\"|\
      joined
      | END
    notify { 'r': message => [$t] }

- name: heredoc-syntax-and-spaced-tag
  manifest: |
    $j = @("THE END":json/t)
      {"a": [1, ${1 + 1}]}
      | THE END
    $y = @( DOC : yaml )
      a: 1
      | DOC
    notify { 'r': message => [$j, $y] }

- name: heredocs-on-one-line
  manifest: |
    notify { 'r': message => [@(A), 'between', @(B).upcase] }
      first
      | A
      second
      |- B
    notify { 'after': }

- name: heredoc-with-bad-json
  mentions: [json]
  manifest: |
    $j = @(END:json)
      {"a": oops}
      | END
    notify { 'r': message => $j }

- name: bare-words
  manifest: |
    notify { 'r': message => [present, with_underscore, with-dash, mod::name, mixedCase, x1, _hidden, present == 'PRESENT', { key => value }] }

- name: integer-literals
  manifest: |
    notify { 'r': message => [0, 42, -7, 0x1F, 0XfF, 0755, 00, -0x10, -010, 9223372036854775807, "${0 + 0644}"] }

- name: float-literals
  manifest: |
    notify { 'r': message => [1.0, 0.5, -2.50, 1e3, 1E3, 1.5e-3, 2e-2, 0.0, 12345.678e2] }

- name: bad-octal-literal
  mentions: [089]
  manifest: |
    $fine = 017
    $bad = 089

- name: regex-or-division
  manifest: |
    $a = 12
    $l = [12]
    notify { 'r': message => [$a / 2 / 3, $a /2/ 3, ($a) / 4 / 1, $l[0] / 3 / 2, 'a/b' =~ /a\/b/, [/x/, /y/].size, 'x y' =~ / /, 100 / 5 /2] }

- name: space-before-bracket-starts-an-array
  manifest: |
    $a = [10, 20]
    $b = $a [1].each |$n| { notify { "n${n}": } }
    $c = $a[1]
    ['x', 'y'].each |$n| { notify { $n: } }
    notify { 'r': message => [$b, $c] }

- name: parenthesis-on-a-new-line
  manifest: |
    $a = present
    (1 + 2).with |$n| { notify { "n${n}": } }
    notify { 'r': message => [$a, upcase ('x')] }

- name: trailing-commas
  manifest: |
    define pair ($a, $b = 2,) { }
    pair { 'p': a => [1, 2,], b => { 'k' => 1, }, ; }
    $s = 1 ? { 1 => 'one', default => 'other', }
    notify { ['x', 'y',]: }
    notify { 'r': message => [$s, max(1, 2,), [5].map |$v,| { $v }, 1 =~ Integer[0, 2,]] }

- name: semicolons-and-no-separators
  manifest: |
    $a = 1; $b = 2 $c = 3
    notify { 'x': } notify { 'y': }; notify{'z':message=>[$a,$b,$c]}

- name: crlf-line-ends
  manifest: "# comment\r\n$a = 'one\r\ntwo'\r\n$t = @(END)\r\n  first\r\n  second\r\n  |- END\r\nnotify { 'r':\r\n  message => [$a, $t],\r\n}\r\n"

- name: non-ascii-text
  manifest: |
    # café 日本語
    $s = 'naïve 日本語 😀'
    notify { 'Grüße': message => [$s, $s.length, $s[6, 3], $s[-1], "→${s}←"] }

- name: statement-calls
  manifest: |
    class a { } class b { } class c { } class d { contain c }
    @notify { 'v': }
    include a, b
    require d
    realize Notify['v']
    tag 'one', 'two'
    notice 'unseen', 1
    info "also unseen"
    debug 'x'
    warning 'x'
    err 'x'

- name: keywords-as-attributes
  manifest: |
    define thing ($type, $function = 1, $default = 2) { }
    exec { 'e': command => '/bin/true', unless => '/bin/false' }
    thing { 't': type => 'a', function => 'b', default => 'c' }
    notify { 'r': message => [{ type => 1, 'if' => 2, function => 3 }] }

- name: method-chains-over-lines
  manifest: |
    $r = ['b', 'a', 'c']
      .sort
      # a comment in the chain
      .map |$x| { $x.upcase() }
      .join('+')
    notify { 'r': message => [$r, 5.max(7), 'a'.upcase.downcase, (-3).abs, 1.5.floor] }

- name: missing-comma-between-attributes
  mentions: [mode]
  manifest: |
    file { '/etc/motd':
      owner => 'root'
      mode  => '0644',
    }

- name: unclosed-string
  manifest: |
    notify { 'fine': }
    notify { 'r': message => "never closed }

- name: value-with-no-effect
  manifest: |
    $a = 1
    $a + 1
    notify { 'r': }

- name: capitalised-variable
  mentions: [Port]
  manifest: |
    $ok = 1
    $Port = 80

# What cannot be evaluated is an error only when it is reached.
- name: variable-as-resource-type-is-refused-only-when-reached
  manifest: |
    if false {
      $kind = 'file'
      $kind { '/etc/never': }
    }
    notify { 'reached': }

- name: class-collector-in-a-branch-not-taken
  manifest: |
    $staged = false
    if $staged {
      Class <| title == 'shop::repo' |> { stage => 'early' }
    }
    notify { 'went on': }

# A comma may come before the first attribute.
- name: comma-after-the-title
  manifest: |
    file { '/srv/shop':,
      ensure => directory,
    }

- name: comma-first-in-resource-defaults
  manifest: |
    File {
      , owner => 'shop'
      , mode  => '0640'
    }
    file { '/srv/shop/motd': }

# A class's file may also define functions and type aliases.
- name: function-below-its-class
  manifest: |
    include shop::proxy
  files:
    modules/shop/manifests/proxy.pp: |
      class shop::proxy {
        notify { shop::proxy::label('cart'): }
      }
      function shop::proxy::label(String $service) >> String { "${service}-upstream" }

- name: type-alias-beside-its-class
  manifest: |
    class { 'shop': size => 'small' }
  files:
    modules/shop/manifests/init.pp: |
      type Shop::Size = Enum[small, large]
      class shop(Shop::Size $size) {
        notify { "a ${size} shop": }
      }

# Rare forms of the language.
- name: a-lambda-names-two-parameters-alike
  manifest: |
    {'a' => 1}.each |$_, $_| { notify { "last ${_}": } }

- name: a-comma-before-the-first-attribute
  manifest: |
    file { '/a': , mode => '0600'; '/b':, }
    File['/b'] { , owner => 'ann' }
    File <| |> { , group => 'staff' }
    class k ($p) {}
    class { 'k':, p => 1 }

- name: a-function-beside-a-defined-type
  manifest: |
    m::site { 'a': }
    notify { m::site::label('b'): }
  files:
    modules/m/manifests/site.pp: |
      function m::site::label($name) { "site ${name}" }
      define m::site { notify { m::site::label($title): } }

- name: a-function-beside-a-class-that-is-not-loaded
  manifest: |
    notify { m::label(): }
  files:
    modules/m/manifests/init.pp: |
      class m {}
      function m::label() { 'label' }

- name: a-function-beside-a-class-outside-its-namespace
  manifest: |
    include m
  files:
    modules/m/manifests/init.pp: |
      class m {}
      function other::label() { 'label' }

- name: aliases-beside-a-class
  manifest: |
    include m, m::other
  files:
    modules/m/manifests/init.pp: |
      type Tree = Hash[String, Variant[Leaf, Tree]]
      type Leaf = Integer[1]
      class m (Optional[Tree] $tree = {'a' => {'b' => 1}}) {}
    modules/m/manifests/other.pp: |
      class m::other (Array[Leaf] $leaves = [2]) { notify { "zero: ${0 =~ Leaf}": } }

- name: nodes-that-differ-in-a-lookaround
  manifest: |
    node /^(?!db)x/ {}
    node /^(?=db)x/ {}
    node default { notify { 'neither': } }
