- name: modulepath-of-several-folders
  manifest: |
    include role, base
  files:
    environment.conf: |
      modulepath = site:modules:$basemodulepath
    site/role/manifests/init.pp: |
      class role { notify { 'role from site': } }
    modules/base/manifests/init.pp: |
      class base { notify { 'base from modules': } }

- name: first-module-shadows-the-whole-second
  manifest: |
    include m
    notify { 'r': message => [[defined('m::extra'), find_file('m/only_second'), template('m/t.erb'), lookup('m::k', undef, undef, 'not found')]] }
  files:
    environment.conf: |
      modulepath = site:modules
    site/m/manifests/init.pp: |
      class m { notify { 'from site': } }
    site/m/templates/t.erb: |
      site
    modules/m/manifests/init.pp: |
      class m { notify { 'from modules': } }
    modules/m/manifests/extra.pp: |
      class m::extra {}
    modules/m/files/only_second: |
      x
    modules/m/templates/t.erb: |
      modules
    modules/m/hiera.yaml: |
      version: 5
      hierarchy:
        - name: level 1
          path: "common.yaml"
    modules/m/data/common.yaml: |
      m::k: second

- name: modulepath-replaces-the-default
  manifest: |
    include left_out
  files:
    environment.conf: |
      modulepath = site
    site/other/manifests/init.pp: |
      class other {}
    modules/left_out/manifests/init.pp: |
      class left_out {}
  mentions: [left_out]

- name: environment-module-shadows-base-module
  forge: true
  builtin: true
  manifest: |
    include ntp
    notify { 'r': message => [['a'].prefix('p')] }
  files:
    modules/ntp/manifests/init.pp: |
      class ntp { notify { 'our own ntp': } }

- name: base-modules-first
  forge: true
  manifest: |
    notify { 'r': message => [stdlib::extname('a.txt')] }
  files:
    environment.conf: |
      modulepath = $basemodulepath:modules
    modules/stdlib/functions/extname.pp: |
      function stdlib::extname($name) { 'ours' }

- name: conf-syntax-and-missing-folders
  manifest: |
    include a, b
  files:
    environment.conf: "# where modules live\n\n  modulepath=absent:./vendor-*:../../common  \nenvironment_timeout = unlimited\n"
    vendor-one/a/manifests/init.pp: |
      class a {}
    ../../common/b/manifests/init.pp: |
      class b {}

- name: manifest-folder-in-order
  manifest: |
    notify { 'site.pp': message => $early }
  files:
    manifests/00_first.pp: |
      $early = 'set first'
      notify { '00_first.pp': }
    manifests/Upper.pp: |
      notify { 'Upper.pp': }
    manifests/nodes/web.pp: |
      notify { 'nodes/web.pp': }
      node /^web/ { include late }
    manifests/zz.pp: |
      notify { 'zz.pp': }
      class late { notify { 'late': } }
    manifests/notes.txt: |
      not a manifest
    manifests/old.pp.bak: |
      fail('not read')

- name: manifest-setting-names-a-file
  manifest: |
    fail('not the main manifest')
  files:
    environment.conf: |
      manifest = entry/main.pp
    entry/main.pp: |
      notify { 'main': }
    entry/other.pp: |
      fail('not read')

- name: node-defined-in-two-manifests
  manifest: |
    node 'web01.example.test' { }
  files:
    manifests/nodes.pp: |
      node 'web01.example.test' { }
  mentions: [web01.example.test]

- name: other-environments-are-not-seen
  manifest: |
    notify { 'r': message => [[$environment, defined('staged'), lookup('k', undef, undef, 'not found')]] }
  files:
    ../staging/modules/staged/manifests/init.pp: |
      class staged {}
    ../staging/data/common.yaml: |
      k: staging
    ../staging/manifests/site.pp: |
      fail('not read')

- name: environment-functions-and-types
  manifest: |
    notify { 'r': message => [
      environment::double(2),
      5 =~ Environment::Small,
    ] }
  files:
    functions/environment/double.pp: |
      function environment::double(Environment::Small $n) { $n * 2 }
    types/environment/small.pp: |
      type Environment::Small = Integer[0, 9]

- name: odd-entries-in-the-modulepath
  manifest: |
    include good
    notify { 'r': message => [[module_directory('bad-name'), module_directory('README')]] }
  files:
    modules/README: |
      not a module
    modules/bad-name/manifests/init.pp: |
      this is not parsed
    modules/good/manifests/init.pp: |
      class good {}
    modules/good/metadata.json: |
      {"name": "example-good", "version": "1.0.0", "author": "example", "license": "MIT", "source": "none", "dependencies": [{"name": "example/not_installed", "version_requirement": ">= 1.0.0"}]}

# environment.conf and manifests may name any setting.
- name: environment-conf-modulepath-with-confdir
  manifest: |
    include role
  files:
    environment.conf: |
      modulepath = site:$confdir/modules
    site/role/manifests/init.pp: |
      class role { notify { 'role': } }

- name: manifest-reads-ssldir
  manifest: |
    notify { "absolute: ${$settings::ssldir =~ /^\//}": }
