- name: external-files-and-scripts
  setup: |
    mkdir -p /etc/facter/facts.d; cd /etc/facter/facts.d
    printf '%s\n' 'txt_a=1' 'txt_b=x=y z' 'Txt_Upper=true' >a.txt
    echo '{"json_fact": {"n": 1, "l": [true, null, 2.5]}}' >b.json
    printf '%s\n' 'yaml_fact: [a, 2]' 'yaml_bool: true' >c.yaml
    printf '%s\n' '#!/bin/sh' 'echo script_fact=42' >d.sh; printf '%s\n' '#!/bin/sh' "echo '{\"script_json\": {\"k\": 1}}'" >e; chmod +x d.sh e
    printf '%s\n' '#!/bin/sh' 'echo not_executable=1' >f.sh
  manifest: |
    $names = ['txt_a', 'txt_b', 'txt_upper', 'json_fact', 'yaml_fact', 'yaml_bool', 'script_fact', 'script_json', 'not_executable']
    $names.each |$n| { file { "/srv/t/${n}": content => String([$facts[$n]]) } }
    file { '/srv/t/top-scope': content => $::txt_b }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      json_fact 0644 root:root "[{'n' => 1, 'l' => [true, '', 2.5]}]"
      not_executable 0644 root:root '[undef]'
      script_fact 0644 root:root "['42']"
      script_json 0644 root:root "[{'k' => 1}]"
      top-scope 0644 root:root 'x=y z'
      txt_a 0644 root:root "['1']"
      txt_b 0644 root:root "['x=y z']"
      txt_upper 0644 root:root "['true']"
      yaml_bool 0644 root:root '[true]'
      yaml_fact 0644 root:root "[['a', 2]]"

- name: custom-ruby-facts
  files:
    m/lib/facter/mine.rb: |
      Facter.add(:plain) { setcode { 'value' } }
      Facter.add(:structured) { setcode { { 'list' => [1, true], 'kernel' => Facter.value(:kernel) } } }
      Facter.add(:by_command) { setcode 'echo "  from a command  "' }
      Facter.add(:elsewhere) { confine kernel: 'windows'; setcode { 'no' } }
      Facter.add(:weighed) { has_weight 1; setcode { 'light' } }
      Facter.add(:weighed) { has_weight 9; setcode { 'heavy' } }
      Facter.add(:weighed) { has_weight 99; setcode { nil } }
      Facter.add(:raises) { setcode { raise 'broken fact' } }
  manifest: |
    ['plain', 'structured', 'by_command', 'elsewhere', 'weighed', 'raises'].each |$n| { file { "/srv/t/${n}": content => "${[$facts[$n]]}" } }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      by_command 0644 root:root '[from a command]'
      elsewhere 0644 root:root '[]'
      plain 0644 root:root '[value]'
      raises 0644 root:root '[]'
      structured 0644 root:root '[{list => [1, true], kernel => Linux}]'
      weighed 0644 root:root '[heavy]'

- name: module-facts-d-environment-and-core
  files:
    m/facts.d/a.txt: |
      from_module=yes
    m/facts.d/state: |
      #!/bin/sh
      echo seen=$(cat /srv/t/flag 2>/dev/null || echo nothing)
  manifest: |
    file { '/srv/t/flag': content => 'flag' }
    file { '/srv/t/external': content => "${facts['from_env']} ${facts['from_module']} ${facts['seen']}" }
    file { '/srv/t/core': content => "${facts['kernel']} ${facts['os']['family']} ${facts['networking']['fqdn']} ${facts['identity']['user']} ${::osfamily} ${::hostname}" }
    file { '/srv/t/trusted': content => "${trusted['certname']} ${trusted['authenticated']} ${facts['clientcert']}" }
  env:
    FACTER_from_env: hello
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      core 0644 root:root 'Linux Debian sandbox.example.test root Debian sandbox'
      external 0644 root:root 'hello yes nothing'
      flag 0644 root:root 'flag'
      trusted 0644 root:root 'sandbox.example.test local sandbox.example.test'
    second_state: |
      core 0644 root:root 'Linux Debian sandbox.example.test root Debian sandbox'
      external 0644 root:root 'hello yes flag'
      flag 0644 root:root 'flag'
      trusted 0644 root:root 'sandbox.example.test local sandbox.example.test'

- name: script-ends-with-a-false-test
  files:
    m/facts.d/role.sh: |
      #!/bin/sh
      echo bk_role=db
      [ -e /dev/bk-gpu ] && echo bk_gpu=yes
  manifest: |
    file { '/srv/t/role': content => "role=${facts['bk_role']}" }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      role 0644 root:root 'role=db'

- name: external-script-ends-in-a-failed-test
  setup: |
    mkdir -p /etc/facter/facts.d; cd /etc/facter/facts.d
    printf '%s\n' '#!/bin/sh' 'echo role=db' '[ -e /etc/replica ] && echo replica=true' >role.sh; chmod +x role.sh
  manifest: |
    file { '/srv/t/role': content => String([$facts['role']]) }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      role 0644 root:root "['db']"

- name: empty-value-is-no-fact
  setup: mkdir -p /etc/facter/facts.d; echo bk_standby= >/etc/facter/facts.d/a.txt
  files:
    m/facts.d/raid.sh: |
      #!/bin/sh
      echo "bk_raid=$(ls /dev/bk-raid 2>/dev/null)"
  manifest: |
    if $facts['bk_raid'] { file { '/srv/t/raid': ensure => file } }
    if $facts['bk_standby'] { file { '/srv/t/standby': ensure => file } }
  observe: show
  expect:
    exits: [0, 0]
    state: ''

- name: host-file-against-module-file
  setup: mkdir -p /etc/facter/facts.d; echo bk_site=host >/etc/facter/facts.d/site.txt
  files:
    m/facts.d/site.txt: bk_site=module
  manifest: |
    file { '/srv/t/site': content => $facts['bk_site'] }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      site 0644 root:root 'host'

- name: external-yaml-file-scalars
  setup: |
    mkdir -p /etc/facter/facts.d
    printf '%s\n' 'boot_mac: 52:54:00:12:34:56' 'backup_at: 2:15' 'inodes: 4,096' >/etc/facter/facts.d/site.yaml
    printf '%s\n' 'separator: =' 'rack: r7' >/etc/facter/facts.d/other.yaml
  manifest: |
    ['boot_mac', 'backup_at', 'inodes', 'separator', 'rack'].each |$n| { file { "/srv/t/${n}": content => String([$facts[$n]]) } }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      backup_at 0644 root:root '[8100]'
      boot_mac 0644 root:root "['52:54:00:12:34:56']"
      inodes 0644 root:root '[4096]'
      rack 0644 root:root "['r7']"
      separator 0644 root:root "['=']"

- name: ruby-fact-reads-puppet-settings
  files:
    m/lib/facter/own.rb: |
      Facter.add(:has_ssldir) { setcode { !Puppet.settings['ssldir'].nil? } }
      Facter.add(:cert_ending) { setcode { File.extname(Puppet[:hostcert]) } }
      Facter.add(:dry_run) { setcode { Puppet[:noop] } }
      Facter.add(:interval) { setcode { Puppet[:runinterval] } }
  manifest: |
    ['has_ssldir', 'cert_ending', 'dry_run', 'interval'].each |$n| { file { "/srv/t/${n}": content => String([$facts[$n]]) } }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      cert_ending 0644 root:root "['.pem']"
      dry_run 0644 root:root '[false]'
      has_ssldir 0644 root:root '[true]'
      interval 0644 root:root '[1800]'

- name: ruby-fact-uses-what-the-agent-has-loaded
  setup: |
    echo 'site: fra' >/srv/place.yaml
  files:
    m/lib/facter/own.rb: |
      Facter.add(:place) { setcode { YAML.load_file('/srv/place.yaml') } }
      Facter.add(:greeting) { setcode { Puppet::Util::Execution.execute(['/bin/echo', 'hello']).strip } }
      Facter.add(:readable) { setcode { Facter::Util::FileHelper.safe_read('/srv/place.yaml').strip } }
  manifest: |
    ['place', 'greeting', 'readable'].each |$n| { file { "/srv/t/${n}": content => String([$facts[$n]]) } }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      greeting 0644 root:root "['hello']"
      place 0644 root:root "[{'site' => 'fra'}]"
      readable 0644 root:root "['site: fra']"

- name: ruby-fact-asks-whether-a-service-runs
  files:
    site/lib/facter/site.rb: |
      Facter.add(:site_service) { setcode { Puppet::Type.type(:service).new(name: 'bk-none').provider.status.to_s } }
  setup: initscript bk-none
  manifest: |
    file { '/srv/t/facts': content => "${facts['site_service']}\n" }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      facts 0644 root:root 'stopped\n'

- name: which-external-file-wins
  setup: |
    mkdir -p /etc/facter/facts.d; cd /etc/facter/facts.d
    printf '%s\n' by_name=a null_later=a weighed=external heavier=external >a.txt
    echo by_name=b >b.txt; echo 'null_later: ~' >c.yaml; echo 'short_suffix: yes' >d.yml
  files:
    m/lib/facter/own.rb: |
      Facter.add(:weighed) { has_weight 10_000; setcode { 'ruby' } }
      Facter.add(:heavier) { has_weight 10_001; setcode { 'ruby' } }
      Facter.add(:variable) { has_weight 20_000; setcode { 'ruby' } }
  env:
    FACTERvariable: environment
  manifest: |
    ['by_name', 'null_later', 'short_suffix', 'weighed', 'heavier', 'variable'].each |$n| { file { "/srv/t/${n}": content => String([$facts[$n]]) } }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      by_name 0644 root:root "['b']"
      heavier 0644 root:root "['ruby']"
      null_later 0644 root:root "['a']"
      short_suffix 0644 root:root '[undef]'
      variable 0644 root:root "['environment']"
      weighed 0644 root:root "['external']"

- name: ruby-facts-that-go-wrong
  files:
    m/lib/facter/own.rb: |
      require 'pathname'
      Facter.add(:after_error) { has_weight 2; setcode { raise 'broken' } }
      Facter.add(:after_error) { setcode { 'lighter' } }
      Facter.add(:after_timeout, timeout: 0.1) { has_weight 2; setcode { sleep 5 } }
      Facter.add(:after_timeout) { setcode { 'lighter' } }
      Facter.add(:after_confine) { confine { raise 'broken' }; setcode { 'heavy' } }
      Facter.add(:after_confine) { setcode { 'lighter' } }
      Facter.add(:odd_class) { setcode { [Pathname.new('/srv')] } }
      Facter.add(:moment) { setcode { Time.utc(2020, 1, 2) } }
  manifest: |
    ['after_error', 'after_timeout', 'after_confine', 'odd_class', 'moment'].each |$n| { file { "/srv/t/${n}": content => String([$facts[$n]]) } }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      after_confine 0644 root:root "['lighter']"
      after_error 0644 root:root '[undef]'
      after_timeout 0644 root:root "['lighter']"
      moment 0644 root:root "['2020-01-02T00:00:00Z']"
      odd_class 0644 root:root '[undef]'

- name: ruby-facts-from-facterlib-and-the-rest-of-the-api
  setup: |
    mkdir /srv/facts
    cat >/srv/facts/own.rb <<'END'
    Facter.add(:part) { setcode { Facter['os.family'].value } }
    Facter.add(:expanded) { setcode { Facter::Core::Execution.expand_command('env -i') } }
    Facter.add(:lines) { setcode { Facter::Util::FileHelper.safe_readlines('/srv/none', ['none']) } }
    Facter.define_fact(:named) do
      define_resolution(:one) { setcode { 'first' } }
      resolution(:one).value = 'changed'
    end
    END
  env:
    FACTERLIB: /srv/facts
  flags: [--environment, production]
  manifest: |
    ['part', 'expanded', 'lines', 'named', 'agent_specified_environment'].each |$n| { file { "/srv/t/${n}": content => String([$facts[$n]]) } }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      agent_specified_environment 0644 root:root "['production']"
      expanded 0644 root:root "['/usr/bin/env -i']"
      lines 0644 root:root "[['none']]"
      named 0644 root:root "['changed']"
      part 0644 root:root "['Debian']"
