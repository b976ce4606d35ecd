- name: order-content-and-source
  forge: [concat, stdlib]
  files:
    m/files/part: |
      from source
  setup: person ann 41001; echo old >out
  manifest: |
    concat { '/srv/t/out': owner => 'ann', group => 'ann', mode => '0640' }
    Concat::Fragment { target => '/srv/t/out' }
    concat::fragment { 'z': content => "z at the default order\n" }
    concat::fragment { 'a': content => "a at the default order\n" }
    concat::fragment { 'nine': content => "9\n", order => 9 }
    concat::fragment { 'hundred': content => '100, no newline', order => '100' }
    concat::fragment { 'sourced': source => ['puppet:///modules/m/none', 'puppet:///modules/m/part'], order => '01' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      out 0640 ann:ann 'from source\na at the default order\nz at the default order\n100, no newline9\n'

- name: numeric-order-header-and-newlines
  forge: [concat, stdlib]
  setup: echo old | tee gone kept empty >/dev/null
  manifest: |
    concat { 'by name': path => '/srv/t/out', order => numeric, warn => "# managed\n", ensure_newline => true }
    [100, 9, 10].each |$n| { concat::fragment { "f${n}": target => 'by name', content => "${n}", order => $n } }
    concat::fragment { 'by path': target => '/srv/t/out', content => "by path\n", order => 50 }
    concat { '/srv/t/gone': ensure => absent }
    concat { '/srv/t/kept': replace => false }
    concat::fragment { 'unused': target => '/srv/t/kept', content => 'x' }
    concat { ['/srv/t/empty', '/srv/t/new-empty']: }
    concat::fragment { 'orphan': target => '/srv/t/no-such', content => 'x' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      empty 0644 root:root ''
      kept 0644 root:root 'old\n'
      new-empty 0644 root:root ''
      out 0644 root:root '# managed\n9\n10\nby path\n100\n'

- name: notifies-validates-and-survives-purge
  forge: [concat, stdlib]
  setup: mkdir d; touch d/stray; echo 'ok old' >checked
  manifest: |
    exec { 'reload': command => '/usr/bin/mark reload $(cat /srv/t/d/out)', refreshonly => true, subscribe => Concat['/srv/t/d/out'] }
    concat { '/srv/t/d/out': }
    concat::fragment { 'a': target => '/srv/t/d/out', content => "a\n" }
    file { '/srv/t/d': ensure => directory, recurse => true, purge => true }
    concat { '/srv/t/checked': validate_cmd => '/usr/bin/grep -q ^ok %' } -> exec { '/usr/bin/mark after invalid': }
    concat::fragment { 'bad': target => '/srv/t/checked', content => "bad\n" }
  observe: show; log
  expect:
    exits: [6, 4]
    state: |
      checked 0644 root:root 'ok old\n'
      d/ 0755 root:root
      d/out 0644 root:root 'a\n'
      log: reload a

- name: concat-10-plain-file
  files:
    concat/metadata.json: '{"name": "puppetlabs-concat", "version": "10.0.0", "author": "example", "license": "MIT", "source": "https://git.example.test/concat", "dependencies": []}'
    concat/manifests/init.pp: |
      # A stand-in. As concat has since 7.4, it always passes create_empty_file on.
      define concat (Boolean $create_empty_file = true) {
        concat_file { $name: path => $name, create_empty_file => $create_empty_file }
      }
    concat/manifests/fragment.pp: |
      define concat::fragment (String $target, String $content) {
        concat_fragment { $name: target => $target, content => $content, order => '10' }
      }
    concat/lib/puppet/type/concat_fragment.rb: |
      Puppet::Type.newtype(:concat_fragment) { %i[name target content order].each { |word| newparam(word) } }
    concat/lib/puppet/type/concat_file.rb: |
      Puppet::Type.newtype(:concat_file) do
        newparam(:path, namevar: true)
        newparam(:create_empty_file)
        def generate
          text = catalog.resources.select { |part| part.type == :concat_fragment && part[:target] == self[:path] }.map { |part| part[:content] }.join
          wanted = text.empty? && !self[:create_empty_file] ? { ensure: :absent } : { ensure: :file, content: text }
          [Puppet::Type.type(:file).new(path: self[:path], **wanted)]
        end
      end
  manifest: |
    concat { '/srv/t/motd': }
    concat::fragment { 'hello': target => '/srv/t/motd', content => "hello\n" }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      motd 0644 root:root 'hello\n'

- name: every-format
  forge: [concat, stdlib]
  manifest: |
    ['yaml', 'json', 'json-pretty', 'json-array', 'json-array-pretty'].each |$format| {
      concat { "/srv/t/${format}": format => $format }
      concat::fragment {
        default: target => "/srv/t/${format}";
        "${format} a": content => '{"list": [1, 1, true, {"a": 1, "b": 2}], "deep": {"a": {"b": 1}}, "same": 1, "none": null, "word": "yes", "number": "010"}';
        "${format} b": content => '{"list": [1.0, {"b": 2, "a": 1}, "é"], "deep": {"a": {"c": 1.5e+20}}, "same": 1.0, "text": "a\nb\n", "slash": "/\u0001"}';
      }
      concat { "/srv/t/empty-${format}": format => $format }
    }
    concat { '/srv/t/native-yaml': format => yaml, force => true; '/srv/t/arrays': format => json }
    concat::fragment {
      default: target => '/srv/t/native-yaml';
      'one': order => 1, content => "1: on\nmac: 52:54:00:12:34:56\nsize: 1,000\nkept: first\nempty: []\nlong: ${Array(20).map |$n| { 'word' }.join(' ')}\n";
      'two': order => 2, content => "# only a comment\n";
      'three': order => 3, content => "kept: [second]\nempty: [a, a]\n'y': ':a'\ntrue: {}\n";
      'a': target => '/srv/t/arrays', content => '[1, 2]';
      'b': target => '/srv/t/arrays', content => '[2, 3]';
    }
  observe: for file in *; do echo "== $file"; cat $file; echo '$'; done
  expect:
    exits: [2, 0]
    state: |
      == arrays
      [1,2,3]$
      == empty-json
      {}$
      == empty-json-array
      []$
      == empty-json-array-pretty
      [

      ]$
      == empty-json-pretty
      {
      }$
      == empty-yaml
      --- {}
      $
      == json
      {"list":[1,true,{"a":1,"b":2},1.0,"é"],"deep":{"a":{"b":1,"c":1.5e+20}},"same":1,"none":null,"word":"yes","number":"010","text":"a\nb\n","slash":"/\u0001"}$
      == json-array
      [{"list":[1,1,true,{"a":1,"b":2}],"deep":{"a":{"b":1}},"same":1,"none":null,"word":"yes","number":"010"},{"list":[1.0,{"b":2,"a":1},"é"],"deep":{"a":{"c":1.5e+20}},"same":1.0,"text":"a\nb\n","slash":"/\u0001"}]$
      == json-array-pretty
      [
        {
          "list": [
            1,
            1,
            true,
            {
              "a": 1,
              "b": 2
            }
          ],
          "deep": {
            "a": {
              "b": 1
            }
          },
          "same": 1,
          "none": null,
          "word": "yes",
          "number": "010"
        },
        {
          "list": [
            1.0,
            {
              "b": 2,
              "a": 1
            },
            "é"
          ],
          "deep": {
            "a": {
              "c": 1.5e+20
            }
          },
          "same": 1.0,
          "text": "a\nb\n",
          "slash": "/\u0001"
        }
      ]$
      == json-pretty
      {
        "list": [
          1,
          true,
          {
            "a": 1,
            "b": 2
          },
          1.0,
          "é"
        ],
        "deep": {
          "a": {
            "b": 1,
            "c": 1.5e+20
          }
        },
        "same": 1,
        "none": null,
        "word": "yes",
        "number": "010",
        "text": "a\nb\n",
        "slash": "/\u0001"
      }$
      == native-yaml
      ---
      1: true
      mac: 52:54:00:12:34:56
      size: 1000
      kept: first
      empty:
      - a
      - a
      long: word word word word word word word word word word word word word word word word
        word word word word
      "y": ":a"
      true: {}
      $
      == yaml
      ---
      list:
      - 1
      - true
      - a: 1
        b: 2
      - 1.0
      - é
      deep:
        a:
          b: 1
          c: 1.5e+20
      same: 1
      none:
      word: 'yes'
      number: '010'
      text: |
        a
        b
      slash: "/\x01"
      $

- name: every-attribute-of-the-types
  forge: [concat, stdlib]
  setup: person ann 2001; for name in kept backed gone refused; do echo old >$name; done; echo sourced >/srv/part
  never_prints: [hidden-text]
  flags: [--show_diff]
  manifest: |
    concat_file {
      'by title': path => '/srv/t/owned', tag => 'owned', owner => ann, group => 2001, mode => '0640', order => numeric, ensure_newline => true,
        selinux_ignore_defaults => true, seluser => 'a_u', selrole => 'a_r', seltype => 'a_t', selrange => 's0';
      '/srv/t/alpha': order => alpha;
      '/srv/t/kept': replace => false, mode => '0600';
      '/srv/t/backed': backup => '.bak', show_diff => false, validate_cmd => '/bin/grep -q text %';
      '/srv/t/refused': validate_cmd => '/bin/false %';
      '/srv/t/gone': ensure => absent;
      '/srv/t/empty': ;
      '/srv/t/noop': noop => true;
    }
    concat_fragment {
      'title': target => 'by title', content => 'title', order => 100;
      'path': target => '/srv/t/owned', content => '', order => '09';
      'tag': tag => 'owned', source => ['/srv/none', '/srv/part'];
      'lost': target => '/srv/t/none', content => 'lost';
      'kept': target => '/srv/t/kept', content => 'new';
      'backed': target => '/srv/t/backed', content => 'hidden-text';
      'refused': target => '/srv/t/refused', content => 'new';
    }
    ['10', '9', '1_', '1__2', '1', 'B', 'a', ''].each |$order| { concat_fragment { "n${order}": target => '/srv/t/alpha', order => $order, content => "<${order}>" } }
  observe: show
  expect:
    exits: [6, 4]
    state: |
      alpha 0644 root:root '<><1__2><1_><1><10><9><B><a>'
      backed 0644 root:root 'hidden-text'
      backed.bak 0644 root:root 'old\n'
      empty 0644 root:root ''
      kept 0600 root:root 'old\n'
      owned 0640 ann:ann '\nsourced\ntitle\n'
      refused 0644 root:root 'old\n'

- name: one-of-several-tags
  forge: [concat, stdlib]
  manifest: |
    concat_file { '/srv/t/f': tag => ['a', 'b'] }
    concat_fragment { 'one': tag => 'a', content => 'one'; 'both': tag => ['a', 'b'], content => 'both' }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      f 0644 root:root 'both'
