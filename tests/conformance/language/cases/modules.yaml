# Modules as they are published: what their metadata.json decides, and what their Ruby needs.

- name: metadata-that-lacks-a-key-hides-the-module
  manifest: |
    [no_license, null_source, bad_dependencies, no_name, odd_values].each |$name| {
      notify { $name: message => defined($name) }
    }
  files:
    modules/no_license/metadata.json: '{"name": "example-m", "version": "1.0.0", "author": "example", "source": "https://git.example.test/m", "dependencies": []}'
    modules/no_license/manifests/init.pp: 'class no_license {}'
    modules/null_source/metadata.json: '{"name": "example-m", "version": "1.0.0", "author": "example", "license": "MIT", "source": null, "dependencies": []}'
    modules/null_source/manifests/init.pp: 'class null_source {}'
    modules/bad_dependencies/metadata.json: '{"name": "example-m", "version": "1.0.0", "author": "example", "license": "MIT", "source": "https://git.example.test/m", "dependencies": {}}'
    modules/bad_dependencies/manifests/init.pp: 'class bad_dependencies {}'
    modules/no_name/metadata.json: '{"version": "1.0.0", "author": "example", "license": "MIT", "source": "https://git.example.test/m", "dependencies": []}'
    modules/no_name/manifests/init.pp: 'class no_name {}'
    modules/odd_values/metadata.json: '{"name": "example-m", "version": "one", "author": false, "license": "MIT", "source": "https://git.example.test/m", "dependencies": []}'
    modules/odd_values/manifests/init.pp: 'class odd_values {}'

- name: metadata-that-is-not-json-hides-the-module-from-8
  manifest: |
    [cut_short, marked, blank, empty, no_keys, no_items, commented].each |$name| {
      notify { $name: message => defined($name) }
    }
  files:
    modules/cut_short/metadata.json: '{"name": '
    modules/cut_short/manifests/init.pp: 'class cut_short {}'
    modules/marked/metadata.json: "\ufeff{\"name\": \"example-m\", \"version\": \"1.0.0\", \"author\": \"example\", \"license\": \"MIT\", \"source\": \"https://git.example.test/m\", \"dependencies\": []}"
    modules/marked/manifests/init.pp: 'class marked {}'
    modules/blank/metadata.json: ' '
    modules/blank/manifests/init.pp: 'class blank {}'
    modules/empty/metadata.json: ''
    modules/empty/manifests/init.pp: 'class empty {}'
    modules/no_keys/metadata.json: '{}'
    modules/no_keys/manifests/init.pp: 'class no_keys {}'
    modules/no_items/metadata.json: '[]'
    modules/no_items/manifests/init.pp: 'class no_items {}'
    modules/commented/metadata.json: '/* ours */ {"name": "example-m", "version": "1.0.0", "author": "example", "license": "MIT", "source": "https://git.example.test/m", "dependencies": []}'
    modules/commented/manifests/init.pp: 'class commented {}'

- name: hidden-module-is-an-error-when-included
  manifest: |
    include m
  files:
    modules/m/metadata.json: '{"name": "example-m"}'
    modules/m/manifests/init.pp: 'class m {}'

- name: hidden-module-still-hides-a-later-one
  manifest: |
    notify { 'n': message => [defined('m'), module_directory('m'), find_file('m/a'), lookup('m::a', undef, undef, 'none')] }
  files:
    modules/m/metadata.json: '{"name": "example-m"}'
    environment.conf: 'modulepath = modules:more'
    more/m/manifests/init.pp: 'class m {}'
    modules/m/files/a: 'a'
    modules/m/hiera.yaml: 'version: 5'
    modules/m/data/common.yaml: 'm::a: 1'

- name: hidden-module-keeps-its-resource-types
  manifest: |
    gadget { 'a': size => 1 }
  files:
    modules/m/metadata.json: '{"name": "example-m"}'
    modules/m/lib/puppet/type/gadget.rb: 'Puppet::Type.newtype(:gadget) { newparam(:name); newparam(:size) }'

- name: hidden-module-keeps-its-legacy-functions
  manifest: |
    notify { old(): }
  files:
    modules/m/metadata.json: '{"name": "example-m"}'
    modules/m/lib/puppet/parser/functions/old.rb: 'Puppet::Parser::Functions.newfunction(:old, type: :rvalue) { |_| "old" }'

- name: hidden-module-loses-its-modern-functions
  manifest: |
    notify { recent(): }
  files:
    modules/m/metadata.json: '{"name": "example-m"}'
    modules/m/lib/puppet/functions/recent.rb: 'Puppet::Functions.create_function(:recent) { def recent() "recent" end }'

- name: metadata-that-is-a-list
  manifest: |
    include m
  files:
    modules/m/metadata.json: '[1]'
    modules/m/manifests/init.pp: 'class m {}'
