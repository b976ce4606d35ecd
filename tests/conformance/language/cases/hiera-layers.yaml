# Puppet 4's data providers, lookup_options, hierarchies and backends' context.
- name: environment-function
  manifest: |
    notify { 'r': message => [lookup('m::k'), hiera('other')] }
  files:
    environment.conf: |
      environment_data_provider = function
    functions/environment/data.pp: |
      function environment::data() { { 'm::k' => "function %{facts.kernel}", 'other' => 1 } }

- name: environment-hiera-without-config
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    environment.conf: |
      environment_data_provider = hiera
    data/common.yaml: |
      m::k: common

- name: environment-none-hides-version-4
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    environment.conf: |
      environment_data_provider = none
    hiera.yaml: |
      version: 4
    data/common.yaml: |
      m::k: common

- name: environment-version-5-beats-provider
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    environment.conf: |
      environment_data_provider = none
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      m::k: common

- name: environment-unknown-provider
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    environment.conf: |
      environment_data_provider = ldap
  mentions:
  - ldap

- name: version-4
  manifest: |
    notify { 'r': message => [lookup('m::k', Array, 'unique'), hiera('m::k', unseen)] }
  files:
    hiera.yaml: |
      version: 4
      datadir: d
      hierarchy:
      - {name: '%{facts.kernel}', backend: yaml}
      - {name: j, backend: json, paths: ['%{facts.file}', b]}
    d/Linux.yaml: |
      m::k: [linux]
    d/a.json: '{"m::k": ["a"]}'
    d/b.json: '{"m::k": ["b"]}'
  facts:
    file: a.json

- name: version-4-unknown-variable
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 4
      datadir: d
      hierarchy:
      - {name: '%{facts.kernel}', backend: yaml}
      - {name: j, backend: json, paths: ['%{nonesuch}', b]}
    d/b.json: '{"m::k": ["b"]}'

- name: module-function-beats-version-4
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    modules/m/metadata.json: '{"name": "example-m", "version": "1.0.0", "author": "example", "license": "MIT", "source":
      "", "dependencies": [], "data_provider": "function"}'
    modules/m/hiera.yaml: |
      version: 4
    modules/m/data/common.yaml: |
      m::k: common
    modules/m/functions/data.pp: |
      function m::data() { { 'm::k' => "function %{facts.kernel}", 'other' => 1 } }

- name: module-none
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    modules/m/metadata.json: '{"name": "example-m", "version": "1.0.0", "author": "example", "license": "MIT", "source":
      "", "dependencies": [], "data_provider": "none"}'
    modules/m/hiera.yaml: |
      version: 4
    modules/m/data/common.yaml: |
      m::k: common

- name: module-unknown-provider
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    modules/m/metadata.json: '{"name": "example-m", "version": "1.0.0", "author": "example", "license": "MIT", "source":
      "", "dependencies": [], "data_provider": "ldap"}'

- name: module-function-as-a-level
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    modules/m/hiera.yaml: |
      version: 5
      hierarchy: [{name: old, v4_data_hash: m::data}]
    modules/m/functions/data.pp: |
      function m::data() { { 'm::k' => "function %{facts.kernel}", 'other' => 1 } }

- name: options-empty-in-module
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      lookup_options: {m::k: {merge: unique}}
      m::k: [env]
    modules/m/hiera.yaml: |
      version: 5
    modules/m/data/common.yaml: |
      lookup_options:
      m::k: [module]

- name: options-empty-in-environment
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      lookup_options:
      m::k: [env]
    modules/m/hiera.yaml: |
      version: 5
    modules/m/data/common.yaml: |
      lookup_options: {m::k: {merge: unique}}
      m::k: [module]

- name: options-text-hides-pattern
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      lookup_options: {m::k: deep, '^m::': {merge: unique}}
      m::k: [env]
    modules/m/hiera.yaml: |
      version: 5
    modules/m/data/common.yaml: |
      m::k: [module]

- name: options-list
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      lookup_options: {m::k: [unique]}
      m::k: [env]
    modules/m/hiera.yaml: |
      version: 5
    modules/m/data/common.yaml: |
      m::k: [module]

- name: options-list-of-another-key
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      lookup_options: {m::j: [unique]}
      m::k: [env]
    modules/m/hiera.yaml: |
      version: 5
    modules/m/data/common.yaml: |
      m::k: [module]

- name: options-of-module-name-another
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
    data/common.yaml: |
      m::k: [env]
    modules/m/hiera.yaml: |
      version: 5
    modules/m/data/common.yaml: |
      lookup_options: {n::k: {merge: unique}}
      m::k: [module]
  mentions:
  - lookup_options

- name: options-empty-in-one-file
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: all, paths: [a.yaml, b.yaml]}]
    data/a.yaml: |
      lookup_options:
      m::k: [a]
    data/b.yaml: |
      lookup_options: {m::k: {merge: unique}}
      m::k: [b]

- name: options-empty-in-last-file
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: all, paths: [b.yaml, a.yaml]}]
    data/a.yaml: |
      lookup_options:
      m::k: [a]
    data/b.yaml: |
      lookup_options: {m::k: {merge: unique}}
      m::k: [b]

- name: mapped-paths-of-a-number
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: m, mapped_paths: [facts.n, i, '%{i}.yaml']}]
  facts:
    n: 3

- name: unknown-variable-in-datadir
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
      defaults: {datadir: 'data%{nonesuch}', data_hash: yaml_data}
    data/common.yaml: |
      m::k: 1

- name: unknown-variable-in-path
  manifest: |
    notify { 'r': message => [lookup('m::k', {default_value => none})] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: c, path: 'common%{nonesuch}.yaml'}]
    data/common.yaml: |
      m::k: 1

- name: context
  manifest: |
    notify { 'r': message => [lookup('a'), lookup('b'), lookup('c'), 1.5 =~ RichDataKey, String(Puppet::LookupKey)] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: c, lookup_key: m::find, path: words}]
    data/words: a b
    modules/m/functions/find.pp: |
      function m::find(Puppet::LookupKey $key, Hash $options, Puppet::LookupContext $context) >> Puppet::LookupValue {
        if $key == 'lookup_options' { $context.not_found }
        $parsed = $context.cached_file_data($options['path']) |$text| { "${text} for ${key}" }
        if $key == 'c' {
          $context.cached_entries |$pair| { notify { "one ${pair}": } }
          $context.cached_entries |$k, $v| { notify { "two ${k} ${v}": } }
          return(1)
        }
        $context.cache($key, [$parsed, $context.module_name, "${context.environment_name}", $context.interpolate('%{kernel}')])
      }

# A backend may change its options. With a path or a URI, the next call does not see that.
- name: a-backend-writes-the-key-into-its-uri
  manifest: |
    notify { 'asked': message => [lookup('db'), lookup('mail')] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
      - {name: service, lookup_key: 'site::remote', uri: 'https://data.example.test/KEY', options: {token: abc}}
    modules/site/lib/puppet/functions/site/remote.rb: |
      Puppet::Functions.create_function(:'site::remote') do
        def remote(key, options, context)
          options['uri'] = options['uri'].sub('KEY', key)
          token = options.delete('token')
          key == 'lookup_options' ? context.not_found : "#{options['uri']} #{token} #{context.environment_name.inspect}"
        end
      end

- name: a-uri-loses-its-default-port
  manifest: |
    notify { 'uris': message => lookup('where', Array, 'unique') }
  files:
    hiera.yaml: |
      version: 5
      hierarchy:
      - name: service
        lookup_key: site::place
        uris: ['HTTPS://data.example.test:443/a?b=c', 'http://data.example.test:8080', 'secret/%{facts.kernel}', 'ldap://directory/dc=a?cn']
    modules/site/functions/place.pp: |
      function site::place($key, $options, $context) {
        if $key == 'where' { $options['uri'] } else { $context.not_found }
      }

- name: a-backend-is-asked-again-for-what-it-lacked
  manifest: |
    $early = lookup('role', { 'default_value' => 'none' })
    $role = 'web'
    notify { 'roles': message => [$early, lookup('role', { 'default_value' => 'none' })] }
  files:
    hiera.yaml: |
      version: 5
      hierarchy: [{name: variables, lookup_key: 'site::variable'}]
    modules/site/lib/puppet/functions/site/variable.rb: |
      Puppet::Functions.create_function(:'site::variable') do
        def variable(key, _options, context)
          scope = context.invocation.scope
          scope.exist?(key) ? scope[key] : context.not_found
        end
      end
