# Values that cross to Ruby code and back.
- name: a-symbol-stays-a-symbol
  manifest: |
    $s = m::f()
    notify { 'r': message => ["${s}", $s == 'abc', $s =~ String, String(type($s)), m::g($s), $s] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          :abc
        end
      end
    modules/m/lib/puppet/functions/m/g.rb: |
      Puppet::Functions.create_function(:'m::g') do
        def g(value) value.inspect end
      end

- name: symbol-keys-are-not-strings
  manifest: |
    $h = m::f()
    notify { 'r': message => [$h['a'], $h.keys.map |$k| { "${k}" }, m::g($h)] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          { a: 1 }
        end
      end
    modules/m/lib/puppet/functions/m/g.rb: |
      Puppet::Functions.create_function(:'m::g') do
        def g(table) table[:a] end
      end

- name: undef-symbol-from-a-legacy-function
  manifest: |
    notify { 'r': message => [f() == [undef, {'a' => undef}]] }
  files:
    modules/m/lib/puppet/parser/functions/f.rb: |
      Puppet::Parser::Functions.newfunction(:f, type: :rvalue) do |arguments|
        [:undef, { 'a' => :undef }]
      end

- name: an-object-comes-back-as-itself
  manifest: |
    $ip = m::f()
    notify { 'r': message => ["${ip}", $ip =~ String, $ip =~ Runtime['ruby', 'IPAddr'], m::g($ip)] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          IPAddr.new('192.0.2.0/24')
        end
      end
    modules/m/lib/puppet/functions/m/g.rb: |
      Puppet::Functions.create_function(:'m::g') do
        def g(net) net.include?('192.0.2.7') end
      end

- name: an-object-in-a-catalog
  manifest: |
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          Pathname.new('/a/b')
        end
      end

- name: a-result-that-is-one-of-the-arguments
  manifest: |
    $a = ['x']
    file { '/a': content => m::g([$a, m::f($a), m::f(['x'])]) }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(list)
          list
        end
      end
    modules/m/lib/puppet/functions/m/g.rb: |
      Puppet::Functions.create_function(:'m::g') do
        def g(value) value.to_yaml end
      end

- name: a-list-that-grows-between-calls
  manifest: |
    $first = m::f(1)
    $second = m::f(2)
    notify { 'r': message => [$first, $second] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(item)
          (@seen ||= []) << item
        end
      end

- name: a-change-reaches-every-holder
  manifest: |
    $a = [3, 1, 2]
    $b = {'inner' => $a}
    m::f($b)
    notify { 'r': message => [$a, $b] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(table)
          table['inner'].sort!
        end
      end

- name: a-part-taken-out-and-changed
  manifest: |
    $a = {'options' => {'x' => 1}}
    $taken = m::f($a)
    notify { 'r': message => [$taken, $a] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(table)
          table.delete('options').merge!('y' => 2)
        end
      end

- name: a-hash-put-in-another-order
  manifest: |
    $a = {'x' => 1, 'y' => 2}
    m::f($a)
    notify { 'r': message => [$a.keys] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(table)
          table['x'] = table.delete('x')
          nil
        end
      end

- name: a-legacy-function-changes-only-its-copy
  manifest: |
    $a = [1, 2]
    notify { 'r': message => [f($a), $a] }
  files:
    modules/m/lib/puppet/parser/functions/f.rb: |
      Puppet::Parser::Functions.newfunction(:f, type: :rvalue) do |arguments|
        arguments[0].pop
      end

- name: a-string-changed-in-place
  manifest: |
    $n = 1
    $a = "web${n}"
    $b = "web${n}"
    m::f($a)
    notify { 'r': message => [$a, $b] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(text)
          text.upcase!
        end
      end

- name: a-change-before-a-rescued-failure
  manifest: |
    $a = [1]
    notify { 'r': message => [m::g($a), $a] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(list)
          list << 2
          raise IOError, 'no'
        end
      end
    modules/m/lib/puppet/functions/m/g.rb: |
      Puppet::Functions.create_function(:'m::g') do
        def g(list)
          call_function('m::f', list)
        rescue IOError => e
          e.message
        end
      end

- name: a-variable-changed-through-the-scope
  manifest: |
    $a = [2, 1]
    f()
    notify { 'r': message => [$a] }
  files:
    modules/m/lib/puppet/parser/functions/f.rb: |
      Puppet::Parser::Functions.newfunction(:f, type: :rvalue) do |arguments|
        lookupvar('a').sort!
      end

- name: a-template-changes-what-others-hold
  manifest: |
    $a = [1, 2]
    $b = {'list' => $a}
    notify { 'r': message => [inline_template('<% @b["list"].shift %>'), $a] }

- name: a-looked-up-value-is-a-copy
  manifest: |
    m::f(lookup('list'))
    notify { 'r': message => [lookup('list')] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(list)
          list.clear
        end
      end
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      list: [1, 2]

- name: binary-strings
  manifest: |
    notify { 'r': message => [m::f()] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          ['text'.b, "\xFF\x01".b, ['00ff'].pack('H*'), Base64.decode64('aGk='), Digest::MD5.hexdigest('a'), ['hi'].pack('m0')]
        end
      end

- name: binary-strings-in-other-text
  manifest: |
    $b = m::f()
    file { '/a': content => "x${b[0]}" }
    file { '/b': content => "x${b[1]}" }
    file { '/c': content => Sensitive($b[1]) }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f()
          ['text'.b, "\xFF\x01".b]
        end
      end

- name: times
  manifest: |
    notify { 'r': message => [m::f(Timestamp('2031-05-06T07:08:09.5Z'), Timespan({'hours' => 26, 'seconds' => 5}))] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(at, span)
          [at.to_i, at.to_f, at.to_s, at.to_time.year, at + 60, at - at, at.format('%Y'), span.days, span.hours, span.total_hours,
           span.to_s, span * 2, span > 5, at.to_json, at.class.name]
        end
      end

- name: versions
  manifest: |
    notify { 'r': message => [m::f(SemVer('1.2.3-rc1'), SemVerRange('>=1.0.0'))] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(version, range)
          other = SemanticPuppet::Version.parse('1.10.0')
          [version.minor, version.prerelease, version < other, other, range.include?(other), range.to_s, other.next(:major).to_s,
           SemanticPuppet::Version.valid?('1.2')]
        end
      end

- name: uris-and-regexps
  manifest: |
    notify { 'r': message => [m::f(URI('https://example.test:8/a?b'), /a.c/)] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(uri, pattern)
          [uri.host, uri.port, uri + '/z', pattern.match?('abc'), /x/i]
        end
      end

- name: objects-and-deferred-values
  manifest: |
    notify { 'r': message => [m::f(Error('went wrong', 'my/kind'), Deferred('join', [['a']]))] }
  files:
    modules/m/lib/puppet/functions/m/f.rb: |
      Puppet::Functions.create_function(:'m::f') do
        def f(error, later)
          [error.msg, error.kind, later.name, later.arguments, later.to_s, later._pcore_type.name]
        end
      end

- name: a-secret-as-yaml
  manifest: |
    $s = {'a' => Sensitive('x')}
    notify { 'r': message => [inline_template('<%= @s.to_yaml %><%= @s.to_json %>')] }

- name: decoded-base64-is-binary
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [base64('decode', 'aGVsbG8='), "${base64('decode', 'aGVsbG8=')}!", base64('decode', 'aGVsbG8=') == 'hello'] }
