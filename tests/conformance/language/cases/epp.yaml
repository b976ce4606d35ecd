- name: parameters-and-defaults
  manifest: |
    notify { 'r': message => [
      epp('m/t.epp', {'name' => 'db'}),
      epp('m/t.epp', {'name' => 'db', 'port' => 1, 'note' => 'x'}),
    ] }
  files:
    modules/m/templates/t.epp: |
      <%- | String $name, Integer $port = 5432, Optional[String] $note = undef, $label = "${name}:${port}" | -%>
      <%= $label %> [<%= $note %>]

- name: undef-argument-and-default
  manifest: |
    notify { 'r': message => [
      inline_epp('<%| $a = "default" |%>[<%= $a %>]', {'a' => undef}),
      inline_epp('<%| Optional[String] $a |%>[<%= $a %>]', {'a' => undef}),
      inline_epp('<%| $a = "default" |%>[<%= $a %>]'),
    ] }

- name: multiline-header-with-comments
  manifest: |
    notify { 'r': message => [epp('m/t.epp', {'hosts' => ['a', 'b']})] }
  files:
    modules/m/templates/t.epp: |
      <%# What this file is for -%>
      <%- |
        Array[String] $hosts,      # who to ask
        Boolean       $burst = true,
      | -%>
      <% $hosts.each |$h| { -%>
      server <%= $h %><% if $burst { %> iburst<% } %>
      <% } -%>

- name: missing-parameter
  manifest: |
    notify { 'r': message => [epp('m/t.epp', {})] }
  files:
    modules/m/templates/t.epp: |
      <%| String $listen_address |%>
  mentions: [listen_address]

- name: unknown-parameter
  manifest: |
    notify { 'r': message => [inline_epp('<%| $a |%><%= $a %>', {'a' => 1, 'surplus' => 2})] }
  mentions: [surplus]

- name: arguments-without-header
  manifest: |
    notify { 'r': message => [
      inline_epp('<%= $a %>-<%= $b["k"] %>', {'a' => 1, 'b' => {'k' => 'v'}}),
      inline_epp('<%||%>no parameters'),
      inline_epp(''),
    ] }

- name: trim-right
  manifest: |
    notify { 'r': message => [
      inline_epp("a<% -%>\nb"),
      inline_epp("a<% -%>  \nb"),
      inline_epp("a<% -%>\n\nb"),
      inline_epp("a<% -%>  b"),
      inline_epp("<%= 1 -%>\n<%= 2 %>\n"),
    ] }

- name: trim-left
  manifest: |
    notify { 'r': message => [
      inline_epp("a\n  \t<%- %>b"),
      inline_epp("a  <%- %>b"),
      inline_epp("a\n\n<%- %>b"),
      inline_epp("a\n  <% %>b"),
    ] }

- name: crlf-template
  manifest: |
    notify { 'r': message => [epp('m/t.epp')] }
  files:
    modules/m/templates/t.epp: "<% [1, 2].each |$n| { -%>\r\nline <%= $n %>\r\n<% } -%>\r\nend\r\n"

- name: comments
  manifest: |
    notify { 'r': message => [
      inline_epp("a<%# hidden %>b"),
      inline_epp("a\n  <%# hidden -%>\nb"),
      inline_epp("a<%# two\nlines <%= 1 %>b"),
      inline_epp("a<% # code comment\n %>b"),
      inline_epp("a<% /* block */ %>b"),
      inline_epp("# plain text /* too */"),
    ] }

- name: literal-tags
  manifest: |
    notify { 'r': message => [
      inline_epp('<%% not code %%>'),
      inline_epp('<%%= $x %>'),
      inline_epp('100% and %> alone'),
      inline_epp('<%= "%>" %>'),
    ] }

- name: text-is-not-interpolated
  manifest: |
    notify { 'r': message => [epp('m/t.epp', {'x' => 1})] }
  files:
    modules/m/templates/t.epp: |
      $x ${x} \n \\ \$ "quoted" 'single' #{x} ü→ <%= "${x}\t" %>

- name: how-values-print
  manifest: |
    notify { 'r': message => [
      inline_epp('<%= undef %>|<%= true %>|<%= 1.0 %>|<%= 1e20 %>|<%= 0.00001 %>|<%= 0x10 %>|<%= default %>'),
      inline_epp('<%= [1, "a", undef, [2.5]] %>|<%= {"k" => {"n" => undef}, 1 => []} %>'),
      inline_epp('<%= /a\/b/ %>|<%= File["/x"] %>|<%= Array[String, 1] %>|<%= SemVer("1.2.3") %>'),
    ] }

- name: conditionals-and-case
  manifest: |
    notify { 'r': message => [['Debian', 'RedHat', 'Other'].map |$f| { epp('m/t.epp', {'family' => $f}) }] }
  files:
    modules/m/templates/t.epp: |
      <% if $family == 'debian' { -%>
      apt
      <% } elsif $family =~ /^(Red)/ { -%>
      yum <%= $1 %>
      <% } else { -%>
      none
      <% } -%>
      <% case $family { 'RedHat', 'Debian': { %>known<% } default: { %>unknown<% } } %>
      <% unless $family == 'Other' { %><%= $family ? { 'Debian' => 'deb', default => 'rpm' } %><% } -%>

- name: loops-and-local-variables
  manifest: |
    notify { 'r': message => [epp('m/t.epp', {'items' => {'b' => [1, 2], 'a' => []}})] }
  files:
    modules/m/templates/t.epp: |
      <% $names = $items.keys.sort -%>
      <% $names.each |$i, $name| { $count = $items[$name].length -%>
      <%= $i + 1 %>. <%= $name %> (<%= $count %>)<% $items[$name].each |$v| { %> <%= $v %><% } %>
      <% } -%>

- name: text-inside-map
  manifest: |
    notify { 'r': message => [inline_epp('<% $r = [1, 2].map |$n| { %>t<%= $n %><% } %>|<%= $r %>')] }

- name: file-template-sees-only-global-scope
  manifest: |
    $top = 'top'
    class m {
      $local = 'class'
      notify { 'r': message => epp('m/t.epp') }
    }
    include m
  files:
    modules/m/templates/t.epp: |
      <%= $top %> <%= $m::local %> <%= defined('$local') %> <%= $facts['kernel'] %> <%= $trusted['certname'] %>

- name: inline-template-scope
  manifest: |
    $top = 'top'
    class m {
      $local = 'class'
      notify { 'without': message => inline_epp('<%= $top %> <%= $local %>') }
      notify { 'with': message => inline_epp('<%= $top %> <%= $local %>', {'x' => 1}) }
      notify { 'empty': message => inline_epp('<%= $top %> <%= $local %>', {}) }
    }
    include m

- name: class-variable-is-not-visible
  manifest: |
    class m {
      $secret_port = 1
      notify { 'r': message => epp('m/t.epp') }
    }
    include m
  files:
    modules/m/templates/t.epp: |
      port=<%= $secret_port %>
  mentions: [secret_port]

- name: node-scope-and-shadowing
  manifest: |
    $where = 'top'
    $name_of = 'top'
    node default {
      $where = 'node'
      notify { 'r': message => [epp('m/t.epp', {'name_of' => 'argument'}), defined('$made')] }
    }
  files:
    modules/m/templates/t.epp: |
      <% $made = 1 %><%= $where %> <%= $::where %> <%= $name_of %> <%= $::name_of %>

- name: nested-templates
  manifest: |
    notify { 'r': message => [epp('m/outer.epp', {'users' => ['a', 'b']})] }
  files:
    modules/m/templates/outer.epp: |
      begin
      <% $users.each |$u| { -%>
      <%= epp('m/parts/user', {'u' => $u}) -%>
      <% } -%>
      <%= inline_template('<%= 6 * 7 %>') %>
    modules/m/templates/parts/user.epp: |
      user <%= $u %> sees users: <%= defined('$users') %>

- name: sensitive-result
  manifest: |
    file { '/secret': content => inline_epp('password=<%= $p %>', {'p' => Sensitive('hunter2')}) }
    file { '/unwrapped': content => inline_epp('password=<%= $p.unwrap %>', {'p' => Sensitive('hunter2')}) }
    file { '/interpolated': content => inline_epp('<%= "password=${p}" %>', {'p' => Sensitive('hunter2')}) }
    file { '/unused': content => inline_epp('nothing', {'p' => Sensitive('hunter2')}) }

- name: sensitive-inside-collection
  manifest: |
    file { '/a': content => inline_epp('<%= [$p] %>', {'p' => Sensitive('x')}) }
    file { '/b': content => inline_epp('<%= $p %>', {'p' => Sensitive(5)}) }

- name: heredoc-template
  manifest: |
    $items = ['a', 'b']
    $source = @(END)
      <% $items.each |$i| { -%>
        - <%= $i %>
      <% } -%>
      | END
    notify { 'r': message => [inline_epp($source)] }

- name: template-declares-resources
  manifest: |
    notify { 'r': message => [inline_epp('<% notify { "from template": } include helper %>text')] }
    class helper { notify { 'helped': } }

- name: missing-template
  manifest: |
    notify { 'r': message => [epp('m/absent.epp')] }
  files:
    modules/m/templates/other.epp: |
      x
  mentions: [m/absent.epp]

- name: syntax-error-in-template
  manifest: |
    notify { 'r': message => [epp('m/broken.epp')] }
  files:
    modules/m/templates/broken.epp: |
      fine
      <% if true { %>
      never closed
  mentions: [broken.epp]

- name: byte-order-mark
  manifest: |
    notify { 'r': message => [epp('m/t.epp')] }
  files:
    modules/m/templates/t.epp: "\uFEFFtext <%= 1 %>\n"
  mentions: [byte]

- name: absolute-path-and-no-final-newline
  manifest: |
    notify { 'r': message => [epp("${module_directory('m')}/other/t.txt.epp", {'v' => 1})] }
  files:
    modules/m/other/t.txt.epp: v=<%= $v -%>

# An undeclared argument that is undef is passed over.
- name: epp-ignores-an-undeclared-argument-that-is-undef
  manifest: |
    notify { epp('site/port.epp', { 'port' => 80, 'options' => undef }): }
  files:
    modules/site/templates/port.epp: <%- | Integer $port | -%>listen <%= $port %>
