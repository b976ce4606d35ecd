- name: instance-variables
  manifest: |
    $name_of = 'app'
    $port = 8080
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <%= @name_of %>:<%= @port %> on <%= @kernel %> <%= @facts['os']['release']['major'] %> <%= @trusted['certname'] %> [<%= @unset %>]

- name: variables-of-the-calling-scope
  manifest: |
    $where = 'top'
    class parent { $inherited = 'parent' }
    class other { $hidden = 'other' }
    class m($param = 'p') inherits parent {
      $where = 'class'
      include other
      ['item'].each |$x| { notify { 'r': message => template('m/t.erb') } }
    }
    include m
  files:
    modules/m/templates/t.erb: |
      <%= @where %> <%= @param %> <%= @inherited %> <%= @x %> <%= @title %> [<%= @hidden %>]

- name: scope-access
  manifest: |
    $where = 'top'
    class conf { $port = 80 }
    class m {
      $where = 'class'
      include conf
      notify { 'r': message => template('m/t.erb') }
    }
    include m
  files:
    modules/m/templates/t.erb: |
      <%= scope['where'] %> <%= scope['::where'] %> <%= scope['conf::port'] %> <%= scope.lookupvar('::conf::port') %> <%= scope['facts']['kernel'] %>
      <%= scope.exist?('where') %> <%= scope.include?('nothing') %> <%= scope.to_hash['where'] %>

- name: scope-lookup-of-unknown-variable
  manifest: |
    notify { 'r': message => [inline_template('[<%= scope.lookupvar("not_set_anywhere") %>]')] }
  mentions: [not_set_anywhere]

- name: has-variable-and-defined
  manifest: |
    $set = 'x'
    $nothing = undef
    notify { 'r': message => [
      inline_template('<%= has_variable?("set") %> <%= has_variable?("unset") %> <%= has_variable?("nothing") %>'),
      inline_template('<%= defined?(@set).inspect %> <%= defined?(@unset).inspect %> <%= defined?(@nothing).inspect %>'),
      inline_template('<%= @nothing.nil? %> <%= @nothing == :undef %> <%= scope["nothing"].inspect %>'),
    ] }

- name: variable-without-at-sign
  manifest: |
    $server_name = 'x'
    notify { 'r': message => [inline_template('<%= server_name %>')] }
  mentions: [server_name]

- name: trim-right
  manifest: |
    notify { 'r': message => [
      inline_template("a<% -%>\nb"),
      inline_template("a<% -%> \nb"),
      inline_template("a<% -%>\n\nb"),
      inline_template("<%= 1 -%>\n<%= 2 %>\n<% 3 %>\n"),
      inline_template("a<% -%>b"),
    ] }

- name: trim-left
  manifest: |
    notify { 'r': message => [
      inline_template("a\n  \t<%- 1 %>b"),
      inline_template("a  <%- 1 %>b"),
      inline_template("<% 1 %>  <%- 1 %>b"),
      inline_template("  <%- 1 -%>\nb"),
    ] }

- name: comments-and-literal-tags
  manifest: |
    notify { 'r': message => [
      inline_template("a<%# hidden %>b<%# two\nlines -%>\nc"),
      inline_template("a<% # code comment\n%>b"),
      inline_template('<%% not code %> <%%= x %%>'),
      inline_template("% not a code line\n100% %> alone"),
      inline_template('<%= "50%%>" %>'),
    ] }

- name: crlf-template
  manifest: |
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: "<% [1, 2].each do |n| -%>\r\nline <%= n %>\r\n<% end -%>\r\nend\r\n"

- name: text-passes-through
  manifest: |
    $v = 'größe'
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      #{@v} ${v} \n \\ "double" 'single' → <%= @v %> <%= @v.length %> <%= @v.upcase %>

- name: byte-order-mark
  manifest: |
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: "\uFEFFtext <%= 1 %>\n"

- name: how-scalars-print
  manifest: |
    $values = [1, -0.5, 1.0, 1e14, 1e20, 0.0001, 0.00001, true, undef, 'a"b', 0x10]
    notify { 'r': message => [
      inline_template('<% @values.each do |v| %><%= v %>|<% end %>'),
      inline_template('<%= @values.map(&:inspect).join("|") %>'),
      inline_template('<%= :sym %> <%= 1..3 %> <%= /a.b/i %> <%= 2**70 %>'),
    ] }

- name: how-collections-print
  manifest: |
    $list = ['a', 1, [undef, 2.0], {}]
    $map = {'k' => 'v', 1 => {'n' => undef, 'l' => []}}
    notify { 'r': message => [
      inline_template('<%= @list %>'),
      inline_template('<%= @map %>'),
      inline_template('<%= "#{@list[2]} #{@map.keys}" %>'),
      inline_template('<%= @list.join(",") %>'),
      inline_template('<%= {a: 1, "b" => :c} %>'),
    ] }

- name: inspect-escapes
  manifest: |
    $s = "tab\t nl\n quote\" back\\ hash#{x} #\$y #a é \u001b \u0001 '"
    notify { 'r': message => [
      inline_template('<%= @s.inspect %>'),
      inline_template('<%= [@s] %>'),
    ] }

- name: puppet-values-in-templates
  manifest: |
    $ref = File['/a']
    $secret = Sensitive('hunter2')
    $pattern = /^a+$/
    $kind = Integer[1, 2]
    $fallback = default
    notify { 'r': message => [
      inline_template('<%= @ref %> <%= @kind %> <%= @pattern.source %> <%= "aa" =~ @pattern %> <%= @fallback %>'),
      inline_template('<%= @secret %> <%= @secret.unwrap %>'),
    ] }

- name: truthiness
  manifest: |
    $values = ['', 0, [], {}, 'false', false, undef]
    notify { 'r': message => [
      inline_template('<% @values.each do |v| %><%= v ? "T" : "F" %><% end %>'),
      inline_template('<%= @values[0] || "x" %>|<%= @values[6] || "x" %>|<%= @values[1] && "y" %>|<%= !@values[2] %>|<%= (@values[5] or "z") %>'),
    ] }

- name: conditionals
  manifest: |
    ['http', 'HTTP', 'ftp', undef].each |$i, $proto| { notify { "r${i}": message => template('m/t.erb') } }
  files:
    modules/m/templates/t.erb: |
      <% if @proto == 'http' -%>
      plain
      <% elsif @proto and not @proto.empty? and @proto != 'ftp' then -%>
      other
      <% else -%>
      none
      <% end -%>
      <% unless @proto.nil? %>set<% else %>unset<% end %>
      <%= 'first' if @i == 0 %><%= 'later' unless @i < 2 %>

- name: case-expression
  manifest: |
    ['a', 7, 50, [1], true, undef, 'web1', {}].each |$i, $v| { notify { "r${i}": message => template('m/t.erb') } }
  files:
    modules/m/templates/t.erb: |
      <% case @v
         when 'a', 'b' -%>
      letter
      <% when 1..9 -%>
      digit
      <% when Integer -%>
      number
      <% when Array, Hash -%>
      collection
      <% when true, nil -%>
      flag
      <% when /^web(\d)/ -%>
      web <%= $1 %>
      <% end -%>

- name: comparisons-and-arithmetic
  manifest: |
    $n = 7
    $text = '7'
    notify { 'r': message => [
      inline_template('<%= @n == @text %> <%= @n == 7.0 %> <%= @n.eql?(7.0) %> <%= @n <=> 9 %> <%= "a" < "B" %> <%= 1 == true %>'),
      inline_template('<%= @n / 2 %> <%= -@n / 2 %> <%= -@n % 3 %> <%= @n / 2.0 %> <%= @n ** 2 %> <%= @text * 2 %> <%= 1 << 4 %>'),
      inline_template('<%= 2.5.round %> <%= 2.675.round(2) %> <%= 7.9.to_i %> <%= 7.1.ceil %> <%= [@n, 3].min %> <%= @n.to_s(2) %> <%= 1234.round(-2) %>'),
    ] }

- name: string-plus-integer
  manifest: |
    $port = 80
    notify { 'r': message => [template('m/listen.erb')] }
  files:
    modules/m/templates/listen.erb: |
      listen <%= 'host:' + @port %>
  mentions: [listen.erb]

- name: loops-over-arrays
  manifest: |
    $list = ['a', 'b', 'c']
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <% @list.each { |x| %><%= x %>,<% } %>
      <% @list.each_with_index do |x, i| %><%= i %>=<%= x %><%= ' ' unless i == @list.size - 1 %><% end %>
      <% @list.each_index do |i| %><%= i %><% end %>
      <% for x in @list %><%= x %><% end %> <%= x %>
      <% 2.times do |i| %><%= i %><% end %> <% (1..3).each do |i| %><%= i %><% end %> <% 1.upto(2) do |i| %><%= i %><% end %>
      <% @list.each_slice(2) do |a, b| %>[<%= a %><%= b %>]<% end %>

- name: loops-over-hashes
  manifest: |
    $map = {'b' => 2, 'a' => 3, 'C' => 1}
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <% @map.each do |k, v| %><%= k %><%= v %> <% end %>
      <% @map.each_pair do |k, v| %><%= k %><% end %>
      <% @map.sort.each do |k, v| %><%= k %><% end %>
      <% @map.keys.sort.each do |k| %><%= @map[k] %><% end %>
      <% @map.sort_by { |k, v| -v }.each do |k, _| %><%= k %><% end %>
      <% @map.each do |pair| %><%= pair %><% end %>
      <% @map.each_with_index do |(k, v), i| %><%= i %><%= k %><% end %>
      <% @map.sort.map do |k, v| %><%= k %><% end %>

- name: next-break-and-locals
  manifest: |
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <% total = 0; seen = [] -%>
      <% (1..9).each do |n|
           next if n == 2
           break if n > 4
           total += n
           seen << n * 2 -%>
      <%= n %>
      <% end -%>
      <% label ||= 'sum'; first, *rest = seen -%>
      <% while total > 5 do total -= 2 end -%>
      <%= label %> <%= total %> <%= first %> <%= rest %>

- name: string-interpolation
  manifest: |
    $host = 'db'
    $ports = [1, 2]
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <%= "#{@host}:#{@ports.first + 1}" %> <%= '#{@host}\n\'' %> <%= "a\tb\\ \#{x} #@host" %>
      <%= "#{@ports.map { |p| "#{@host}-#{p}" }.join(', ')} [#{@unset}]" %>
      <%= '%-5s|%03d' % [@host, 7] %> <%= format('%.2f', 1) %> <%= %w[a b].join('/') %> <%= 'a' 'b' + "c" %>

- name: string-methods
  manifest: |
    $s = ' Hello, World '
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <%= @s.strip.downcase %>|<%= @s.upcase %>|<%= @s.strip.capitalize %>|<%= @s.lstrip %>|<%= @s.reverse %>
      <%= @s.split %> <%= @s.split(',') %> <%= 'a,b,,'.split(',') %> <%= 'a=b=c'.split('=', 2) %> <%= 'a.b'.split('.') %>
      <%= @s.include?('World') %> <%= @s.start_with?('x', ' H') %> <%= @s.end_with?('d') %> <%= @s.index('o') %> <%= @s.empty? %>
      <%= @s[1] %> <%= @s[1, 3] %> <%= @s[1..-3] %> <%= @s[99].inspect %> <%= @s[/W\w+/] %>
      <%= 'ab'.ljust(4, '.') %><%= 'ab'.rjust(4) %><%= 'ab'.center(5, '*') %> <%= 'a-b'.tr('a-b', 'XY') %> <%= 'hello'.delete('l') %> <%= "x\n".chomp %>

- name: string-to-number
  manifest: |
    notify { 'r': message => [
      inline_template('<%= ["12abc", "abc", " 7", "010", "0x1f", "1_000", "3.9", "-4", ""].map(&:to_i) %>'),
      inline_template('<%= ["1.5x", "1e3", ".5", "x"].map(&:to_f) %> <%= Integer("010") %> <%= "ff".to_i(16) %> <%= nil.to_i %>'),
    ] }

- name: regexps-and-substitution
  manifest: |
    $s = 'web01.example.test'
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <%= @s.sub('.', '_') %> <%= @s.gsub('.', '_') %> <%= @s.gsub(/(\w+)\./, '<\1>') %> <%= @s.gsub(/\d+/) { |d| d.to_i + 1 } %>
      <%= @s =~ /\d/ %> <%= (@s =~ /x{3}/).inspect %> <%= @s !~ /db/ %> <%= @s.match(/^([a-z]+)(\d+)/)[2] %> <%= $1 %> <%= @s.match?(/TEST/i) %>
      <%= @s.scan(/e./) %> <%= Regexp.escape(@s) %> <%= "a\nb".gsub(/^/, '> ') %> <%= @s.match(%r{(?<tld>\w+)\z})[:tld] %>

- name: array-methods
  manifest: |
    $a = ['b', 'a', undef, ['c', ['a']], 'b']
    $n = [3, 1, 2]
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <%= @a.flatten.compact.uniq.sort.join(' ') %> <%= @a.flatten(1).length %> <%= @a.first %> <%= @a.last(2) %> <%= @a[9].inspect %>
      <%= @n.map { |x| x * 2 } %> <%= @n.collect(&:to_s) %> <%= @n.select(&:odd?) %> <%= @n.reject { |x| x > 2 } %> <%= @n.find { |x| x < 3 } %>
      <%= @n.include?(1) %> <%= @n.any? %> <%= [nil].any? %> <%= @n.all? { |x| x > 1 } %> <%= @n.count %> <%= @n.index(2) %> <%= @n.max %> <%= @n.sum %>
      <%= @n + [4] %> <%= @n - [1] %> <%= @n & [2, 3] %> <%= @n | [9] %> <%= @n * ',' %> <%= @n.reverse %>
      <%= @n.zip(%w[a b]) %> <%= @n.inject(:+) %> <%= @n.inject(10) { |m, x| m - x } %> <%= [[1, 2], [3, 4]].transpose %> <%= @n.sort { |x, y| y <=> x } %>

- name: wrapping-in-arrays
  manifest: |
    $values = ['one', ['a', 'b'], undef, {'k' => 'v'}, '', 5]
    notify { 'r': message => [
      inline_template('<%= @values.map { |v| Array(v) } %>'),
      inline_template('<%= @values.map { |v| [v].flatten.compact.length } %>'),
      inline_template('<%= @values.map { |v| [*v] } %>'),
    ] }

- name: hash-methods
  manifest: |
    $h = {'b' => 1, 'a' => undef, 'c' => {'d' => 2}}
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <%= @h.has_key?('a') %> <%= @h.key?('z') %> <%= @h.include?('b') %> <%= @h['z'].inspect %> <%= @h[:b].inspect %> <%= @h.length %> <%= @h.empty? %>
      <%= @h.fetch('z', 'dflt') %> <%= @h.fetch('a', 'dflt').inspect %> <%= @h.dig('c', 'd') %> <%= @h['z']&.length.inspect %>
      <%= @h.reject { |_, v| v.nil? }.keys %> <%= @h.select { |k, _| k < 'c' } %> <%= @h.values.first %> <%= @h.merge('b' => 9, 'e' => 0) %>
      <%= @h.map { |k, v| "#{k}=#{v}" }.join('&') %> <%= Hash[@h.sort].keys %> <%= @h.to_a[0] %> <%= @h.any? { |_, v| v == 1 } %>

- name: type-tests
  manifest: |
    ['s', 1, 1.5, true, false, [], {}, undef].each |$i, $v| { notify { "r${i}": message => template('m/t.erb') } }
  files:
    modules/m/templates/t.erb: |
      <%= @v.class %> <%= [String, Integer, Numeric, Array, Hash, TrueClass, FalseClass].select { |c| @v.is_a?(c) }.join(',') %> <%= @v.kind_of? Array %> <%= @v.respond_to?(:each) %> <%= !!@v == @v %>

- name: changes-stay-in-the-template
  manifest: |
    $name_of = 'before'
    $list = ['a']
    notify { 'r': message => [
      inline_template('<% @name_of = "after"; @list += ["b"]; @fresh = 1 %><%= @name_of %> <%= @list %>'),
      inline_template('<%= @name_of %> <%= @list %> [<%= @fresh %>]'),
      $name_of,
    ] }

- name: in-place-methods-on-copies
  manifest: |
    $list = ['b', undef, 'a']
    $map = {'a' => 1, 'b' => 2}
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <% l = @list.dup; l.compact!; l.collect! { |x| x + '!' }; l.push('z'); l.unshift(l.pop); l.delete('a!') -%>
      <% h = @map.dup; gone = h.delete('a'); h['c'] = 3 -%>
      <% s = 'a b'.dup; s.gsub!(' ', '_'); s << '.' -%>
      <%= l %> <%= h %> <%= gone %> <%= s %> <%= s.gsub!('x', 'y').inspect %>

- name: call-function
  manifest: |
    function site::label($s) { "<${s}>" }
    notify { 'r': message => [template('m/t.erb')] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      ntp::servers: [a, b]
    modules/m/templates/t.erb: |
      <%= scope.call_function('versioncmp', ['1.10', '1.9']) %> <%= scope.call_function('site::label', ['x']) %>
      <%= scope.call_function('lookup', ['ntp::servers']).join(' ') %> <%= scope.call_function(:fqdn_rand, [60]) %>
      <%= scope.call_function('map', [[1, 2]]) { |n| n + 1 } %>

- name: function-prefix-calls
  forge: true
  builtin: true
  manifest: |
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <% if scope.function_versioncmp([@os['release']['full'], '11']) >= 0 -%>
      new
      <% end -%>
      <% scope.function_warning(['only logged']) -%>
      <%= scope.function_sha1(['a']) %> <%= scope.function_fqdn_rotate([%w[a b c]]) %> <%= scope.function_str2bool(['yes']) %>

- name: fail-from-template
  manifest: |
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <% scope.function_fail(["no backend for #{@kernel}"]) %>
  mentions: [no backend for Linux]

- name: nested-templates
  manifest: |
    $v = 'puppet'
    notify { 'r': message => [template('m/outer.erb')] }
  files:
    modules/m/templates/outer.erb: |
      <% @v = 'changed'; local = 1 -%>
      begin
      <%= scope.function_template(['m/parts/inner.erb']) -%>
      <%= scope.call_function('template', ['m/parts/inner.erb']).gsub(/^/, '  ') -%>
      <%= scope.call_function('epp', ['m/e.epp', {'n' => local}]) -%>
      end
    modules/m/templates/parts/inner.erb: |
      inner <%= @v %> <%= defined?(local).inspect %>
    modules/m/templates/e.epp: |
      epp <%= $n %>

- name: several-templates-concatenate
  manifest: |
    notify { 'r': message => [
      template('m/a.erb', 'm/b.txt', 'm/empty.erb'),
      inline_template('a', '<%= 1 %>', ''),
    ] }
  files:
    modules/m/templates/a.erb: |
      a
    modules/m/templates/b.txt: <%= 'b' %>
    modules/m/templates/empty.erb: ''

- name: setvar-for-a-partial
  manifest: |
    class m { notify { 'r': message => [template('m/outer.erb'), $shared] } }
    include m
  files:
    modules/m/templates/outer.erb: |
      <% scope.setvar('shared', ['from', 'outer']) -%>
      <%= scope.function_template(['m/inner.erb']) -%>
    modules/m/templates/inner.erb: |
      <%= @shared.join(' ') %>

- name: classes-and-tags
  manifest: |
    class one {}
    class m {
      notify { 'r': message => inline_template('<%= classes.sort.join(",") %>|<%= all_tags.include?("one") %>') }
    }
    include one, m

- name: template-file-name
  manifest: |
    notify { 'r': message => [template('m/sub/t.erb')] }
  files:
    modules/m/templates/sub/t.erb: |
      # from <%= file.split('/').last(4).join('/') %> and <%= File.basename(__FILE__) %> line <%= __LINE__ %>

- name: missing-template
  manifest: |
    notify { 'r': message => [template('m/absent.erb')] }
  mentions: [m/absent.erb]

- name: unclosed-block
  manifest: |
    notify { 'r': message => [template('m/broken.erb')] }
  files:
    modules/m/templates/broken.erb: |
      <% if true %>
      never closed
  mentions: [broken.erb]

- name: require-json
  manifest: |
    $conf = {'b' => [1, undef], 'a' => {'k' => 1.0}}
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <% require 'json' -%>
      <%= @conf.to_json %>
      <%= JSON.pretty_generate(@conf.sort.to_h) %>
      <%= JSON.parse('{"n": [1, 2]}')['n'].last %> <%= 'a"b'.to_json %>

- name: to-yaml
  manifest: |
    $conf = {'paths' => ['/var/log/*.log'], 'fields' => {'on' => true, 'count' => '1'}}
    notify { 'r': message => [
      inline_template('<%= @conf.to_yaml %>'),
      inline_template('<%= @conf.to_yaml.lines.drop(1).map { |l| "  " + l }.join %>'),
    ] }

- name: method-definitions
  manifest: |
    $tree = {'a' => {'b' => 1, 'c' => {'d' => [1, 2]}}, 'e' => 'x'}
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <%
      def render(node, depth = 0)
        node.map do |key, value|
          pad = '  ' * depth
          value.is_a?(Hash) ? "#{pad}#{key} {\n#{render(value, depth + 1)}#{pad}}\n" : "#{pad}#{key} #{Array(value).join(' ')};\n"
        end.join
      end
      quote = ->(s) { %("#{s}") }
      -%>
      <%= render(@tree) -%>
      <%= quote.call(@tree['e']) %>

- name: standard-library
  manifest: |
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <% require 'ipaddr'; require 'digest'; require 'base64'; require 'shellwords' -%>
      <%= IPAddr.new(@networking['ip']).mask(24) %> <%= IPAddr.new('192.0.2.0/28').include?(IPAddr.new('192.0.2.10')) %> <%= IPAddr.new('::1').ipv6? %>
      <%= Digest::SHA256.hexdigest(@hostname)[0, 8] %> <%= Base64.strict_encode64('a:b') %> <%= 'a b'.shellescape %> <%= File.join('/a/', '/b') %> <%= File.dirname('/a/b') %>

- name: rescue-and-seeded-random
  manifest: |
    notify { 'r': message => [template('m/t.erb')] }
  files:
    modules/m/templates/t.erb: |
      <% begin
           n = Integer('many')
         rescue ArgumentError
           n = -1
         end -%>
      <%= n %> <%= (Float('x') rescue 'not a float') %> <%= Random.new(42).rand(60) %> <%= [1, 2, 3, 4].shuffle(random: Random.new(7)) %>

# to_yaml in a template keeps Ruby's anchors.
- name: yaml-in-erb-same-variable
  manifest: |
    $staff = ['ann', 'bob']
    $rules = { 'read' => $staff, 'write' => $staff }
    file { '/etc/acl.yaml': content => inline_template('<%= @rules.to_yaml %>') }

# Times and data types have their methods in a template.
- name: erb-timestamp-to-i
  manifest: |
    $expires = Timestamp('2031-05-06T07:08:09Z')
    $ttl = Timespan({ 'hours' => 2 })
    file { '/etc/expiry': content => inline_template('<%= @expires.to_i %> <%= @ttl.to_i %>') }

- name: template-lists-an-enum-alias
  manifest: |
    $tiers = Shop::Tier
    file { '/etc/shop/tiers': content => template('shop/tiers.erb') }
  files:
    modules/shop/types/tier.pp: |
      type Shop::Tier = Enum['gold', 'silver']
    modules/shop/templates/tiers.erb: |
      <% @tiers.each do |tier| -%>
      tier <%= tier %>
      <% end -%>

# defined? with a space before its bracket takes the whole expression.
- name: erb-defined-with-space
  manifest: |
    $tls = false
    file { '/etc/a': content => inline_template('<% if defined? (@tls) && @tls %>on<% else %>off<% end %>') }

# The scope knows the manifest's file and line.
- name: template-names-its-manifest
  manifest: |
    include motd
  files:
    modules/motd/manifests/init.pp: |
      class motd { file { '/etc/motd': content => template('motd/header.erb') } }
    modules/motd/templates/header.erb: |
      # From <%= File.basename(scope.source.file) %>, line <%= scope.source.line %>

- name: the-scope-as-a-hash-is-a-hash
  manifest: |
    $colour = 'blue'
    $text = @(END)
      <% all = scope.to_hash -%>
      <%= case all when Array then 'array' when Hash then all['colour'] else 'other' end %> <%= Hash === 'text' %>
      | END
    notify { 'kind': message => inline_template($text) }
