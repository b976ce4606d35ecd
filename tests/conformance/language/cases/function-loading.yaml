# Which definition a function's name stands for.
- name: main-manifest-hides-core
  manifest: |
    function upcase($text) { 'own' }
    include m
    notify { 'site': message => upcase('a') }
  files:
    modules/m/manifests/init.pp: "class m { notify { 'module': message => upcase('a') } }"

- name: core-hides-environment-and-modules
  manifest: |
    notify { 'r': message => [upcase('a'), downcase('A'), md5('')] }
  files:
    functions/upcase.pp: "function upcase($text) { 'environment' }"
    modules/m/lib/puppet/functions/downcase.rb: "Puppet::Functions.create_function(:downcase) { def downcase(_) = 'module' }"
    modules/m/lib/puppet/functions/md5.rb: "Puppet::Functions.create_function(:md5) { def md5(_) = 'module' }"

- name: environment-hides-modules
  manifest: |
    include m
  files:
    functions/in_puppet.pp: "function in_puppet() { 'environment' }"
    functions/both.pp: "function both() { 'puppet' }"
    functions/environment/own.pp: "function environment::own() { 'environment' }"
    lib/puppet/functions/both.rb: "Puppet::Functions.create_function(:both) { def both = 'modern' }"
    lib/puppet/parser/functions/old.rb: "Puppet::Parser::Functions.newfunction(:old, type: :rvalue) { |_| 'environment' }"
    modules/m/lib/puppet/functions/in_puppet.rb: "Puppet::Functions.create_function(:in_puppet) { def in_puppet = 'module' }"
    modules/m/lib/puppet/functions/old.rb: "Puppet::Functions.create_function(:old) { def old = 'module' }"
    modules/m/manifests/init.pp: "class m { notify { 'r': message => [in_puppet(), both(), old(), environment::own()] } }"

- name: environment-cannot-take-a-modules-name
  manifest: |
    notify { 'r': message => m::f() }
  files:
    functions/m/f.pp: "function m::f() { 'environment' }"
    modules/m/functions/f.pp: "function m::f() { 'module' }"

- name: modern-then-puppet-then-legacy
  manifest: |
    notify { 'r': message => [m::a(), m::b(), m::c()] }
  files:
    modules/m/lib/puppet/functions/m/a.rb: "Puppet::Functions.create_function(:'m::a') { def a = 'modern' }"
    modules/m/functions/a.pp: "function m::a() { 'puppet' }"
    modules/m/functions/b.pp: "function m::b() { 'puppet' }"
    modules/m/lib/puppet/parser/functions/m/b.rb: "Puppet::Parser::Functions.newfunction(:'m::b', type: :rvalue) { |_| 'legacy' }"
    modules/m/lib/puppet/parser/functions/m/c.rb: "Puppet::Parser::Functions.newfunction(:'m::c', type: :rvalue) { |_| 'legacy' }"

- name: earlier-modules-legacy-hides-later-modules-modern
  manifest: |
    notify { 'r': message => which() }
  files:
    environment.conf: "modulepath = first:second\n"
    first/z/lib/puppet/parser/functions/which.rb: "Puppet::Parser::Functions.newfunction(:which, type: :rvalue) { |_| 'z' }"
    second/a/lib/puppet/functions/which.rb: "Puppet::Functions.create_function(:which) { def which = 'a' }"

- name: own-module-then-dependency-then-first
  manifest: |
    include b, user, stranger
    notify { 'site': message => which() }
  files:
    environment.conf: "modulepath = first:second\n"
    first/a/lib/puppet/functions/which.rb: "Puppet::Functions.create_function(:which) { def which = 'a' }"
    second/b/lib/puppet/functions/which.rb: "Puppet::Functions.create_function(:which) { def which = 'b' }"
    second/b/metadata.json: '{"name": "example-b", "version": "1.0.0", "author": "x", "license": "MIT", "source": "x", "dependencies": []}'
    second/b/manifests/init.pp: "class b { notify { 'b': message => [which(), epp('b/t.epp')] } }"
    second/b/templates/t.epp: "<%= which() %>"
    second/user/metadata.json: '{"name": "example-user", "version": "1.0.0", "author": "x", "license": "MIT", "source": "x", "dependencies": [{"name": "example/b"}]}'
    second/user/manifests/init.pp: "class user { notify { 'user': message => which() } }"
    second/stranger/manifests/init.pp: "class stranger { notify { 'stranger': message => which() } }"

- name: first-legacy-function-to-load-stays
  manifest: |
    include b
    notify { 'site': message => which() }
  files:
    environment.conf: "modulepath = first:second\n"
    first/a/lib/puppet/parser/functions/which.rb: "Puppet::Parser::Functions.newfunction(:which, type: :rvalue) { |_| 'a' }"
    second/b/lib/puppet/parser/functions/which.rb: "Puppet::Parser::Functions.newfunction(:which, type: :rvalue) { |_| 'b' }"
    second/b/manifests/init.pp: "class b { notify { 'b': message => which() } }"

- name: a-modules-namesake-of-a-stdlib-function
  forge: true
  manifest: |
    include m
    notify { 'site': message => pick('a') }
  files:
    environment.conf: "modulepath = $basemodulepath:modules\n"
    modules/m/lib/puppet/functions/pick.rb: "Puppet::Functions.create_function(:pick) { def pick(_) = 'own' }"
    modules/m/manifests/init.pp: "class m { notify { 'm': message => pick('a') } }"

- name: stdlib-calls-the-environments-deprecation
  forge: newer
  manifest: |
    notify { 'r': message => merge({'a' => 1}) }
  files:
    functions/deprecation.pp: "function deprecation($key, $message, $strict) { notify { $key: } }"

- name: stdlib-9-lacks-has-key
  forge: newer
  manifest: |
    notify { 'r': message => has_key({}, 'a') }
  mentions: [has_key]

- name: stdlib-8-deprecations-follow-strictness
  forge: true
  manifest: |
    validate_string('a')
  mentions: [deprecat]

- name: calls-that-a-native-function-leaves-to-ruby
  forge: newer
  manifest: |
    notify { 'r': message => [
      stdlib::to_yaml({'a' => 1}, {'header' => true}), str2bool("x\nyes"),
      range('a-8', 'b-1'), "<${base64('decode', '=YQ==')}>", reject({'a' => 1}, 'a'), stdlib::to_json(SemVer('1.2.3')),
    ] }
