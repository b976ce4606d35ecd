# Puppet's settings, in manifests and in environment.conf.
- name: defaults
  manifest: |
    notify { 'r': message => [
      $settings::runinterval, $settings::splaylimit, $settings::ca_ttl, $settings::ca_port, $settings::user,
      $settings::server, $settings::ca_server, $settings::server_list, $settings::node_terminus, $settings::strict,
      $settings::strict_variables, $settings::keylength, $settings::certificate_revocation, $settings::noop,
      $settings::environment, $settings::modulepath, $settings::manifest, $settings::config_version,
      $settings::preprocess_deferred, $settings::supported_checksum_types, $settings::priority,
    ] }

- name: folders-follow-each-other
  manifest: |
    notify { 'r': message => [
      $settings::hostcert == "${settings::ssldir}/certs/${settings::certname}.pem",
      $settings::localcacert == "${settings::certdir}/ca.pem",
      $settings::statefile == "${settings::vardir}/state/state.yaml",
      $settings::config == "${settings::confdir}/puppet.conf",
      $settings::pidfile =~ /^\/.*\.pid$/,
    ] }

- name: all-local-has-every-name
  manifest: |
    notify { 'r': message => $settings::all_local.keys.sort }

- name: no-such-setting
  manifest: |
    notify { "parser ${settings::parser}": }

- name: asking-whether-a-setting-exists
  manifest: |
    notify { 'r': message => [defined('$settings::vardir'), defined('$settings::parser'), getvar('settings::name')] }

- name: environment-conf-first-line-counts
  manifest: include role
  files:
    environment.conf: |
      modulepath = site:$vardir/modules:$basemodulepath
      modulepath = other
    site/role/manifests/init.pp: "class role { notify { 'site': } }"
    other/role/manifests/init.pp: "class role { notify { 'other': } }"

- name: environment-conf-keeps-environment-as-written
  manifest: include role
  files:
    environment.conf: |
      modulepath = by/$environment:site
    by/production/role/manifests/init.pp: "class role { notify { 'filled in': } }"
    site/role/manifests/init.pp: "class role { notify { 'site': } }"

- name: environment-conf-unknown-setting
  mentions: [nonesuch]
  manifest: ''
  files:
    environment.conf: |
      modulepath = $nonesuch/modules
