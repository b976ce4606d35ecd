- name: hosts
  forge: [host_core]
  setup: |
    printf '%s\n' '192.0.2.1 moves m # why' '192.0.2.2 twice' '192.0.2.3 twice' '192.0.2.4 uncommented # old' >>/etc/hosts
  manifest: |
    host { 'moves': target => '/srv/t/hosts' }
    host { 'twice': ip => '192.0.2.9' }
    host { 'uncommented': comment => '' }
    host { 'alias-only': ensure => absent }
  observe: entries /etc/hosts; entries hosts
  expect:
    exits: [2, 0]
    state: |
      127.0.0.1 localhost puppet puppetdb
      127.0.1.1 sandbox.example.test sandbox
      ::1 localhost
      192.0.2.2 twice
      192.0.2.9 twice
      192.0.2.4 uncommented
      192.0.2.1 moves m # why

- name: host-without-an-address
  forge: [host_core]
  manifest: |
    host { 'no-address': } -> exec { '/usr/bin/mark after': }
  observe: entries /etc/hosts; log
  expect:
    exits: [2, 2]
    state: |
      127.0.0.1 localhost puppet puppetdb
      127.0.1.1 sandbox.example.test sandbox
      ::1 localhost
      log: after
    second_state: |
      127.0.0.1 localhost puppet puppetdb
      127.0.1.1 sandbox.example.test sandbox
      ::1 localhost
      log: after
      log: after

- name: cron
  forge: [cron_core]
  setup: |
    printf '%s\n' '# Puppet Name: to special' '5 4 * * * /bin/a' '# Puppet Name: from special' '@daily /bin/b' '# Puppet Name: env' 'A=1' 'B=2' '1 1 * * * /bin/c' '# Puppet Name: moved' '1 2 * * * /bin/d' | crontab -
    person ann 41001
  manifest: |
    cron { 'to special': special => 'hourly' }
    cron { 'from special': special => absent, minute => 7 }
    cron { 'env': environment => 'B=3', minute => '05' }
    cron { 'moved': user => 'ann', command => '/bin/d' }
    cron { 'by target': target => 'ann', command => ' /bin/e ', weekday => 7, month => 'dec' }
  observe: jobs_of root; echo; jobs_of ann
  expect:
    exits: [2, 0]
    state: |
      # Puppet Name: to special
      @hourly /bin/a
      # Puppet Name: from special
      7 * * * * /bin/b
      # Puppet Name: env
      B=3
      05 1 * * * /bin/c
      # Puppet Name: moved
      1 2 * * * /bin/d

      # Puppet Name: moved
      * * * * * /bin/d
      # Puppet Name: by target
      * * * 12 7 /bin/e

- name: mounts
  forge: [mount_core]
  setup: |
    mkdir ghost ghost2 'with space' changed fresh; mount -t tmpfs tmpfs ghost; mount -t tmpfs tmpfs ghost2; echo 'tmpfs /srv/t/changed tmpfs size=1m 1 2' >/etc/fstab; mount /srv/t/changed; touch changed/data
  manifest: |
    Mount { device => 'tmpfs', fstype => 'tmpfs' }
    mount { '/srv/t/ghost': ensure => mounted, options => 'size=2m', atboot => true }
    mount { '/srv/t/ghost2': ensure => absent }
    mount { '/srv/t/with space': ensure => present }
    mount { '/srv/t/changed': ensure => mounted, options => 'size=3m', remounts => false }
    mount { '/srv/t/fresh': options => 'size=1m' }
  observe: entries /etc/fstab; findmnt -rn -t tmpfs -o TARGET,SIZE | grep ^/srv/t; show changed
  expect:
    exits: [2, 0]
    state: |
      tmpfs /srv/t/changed tmpfs size=3m 0 0
      tmpfs /srv/t/ghost tmpfs size=2m 0 0
      tmpfs /srv/t/with\040space tmpfs defaults 0 0
      /srv/t/ghost 2M
      /srv/t/changed 3M
      changed/ 1777 root:root

- name: lines-and-settings
  forge: [stdlib, inifile]
  setup: |
    for f in all after both gone; do printf 'k=1\nk=9\nx\nk=2\nx\n' >$f; done; printf '[a]\nx = 1\n[b]\ny=2\n\n[c]\n' >conf; printf '[s]\nx = 1\n' >headed
  manifest: |
    file_line { 'all': path => '/srv/t/all', line => 'k=9', match => '^k=', multiple => true, replace_all_matches_not_matching_line => true }
    file_line { 'after': path => '/srv/t/after', line => 'y', after => '^x', multiple => true }
    file_line { 'both': path => '/srv/t/both', line => 'z=1', match => '^z', after => '^x' }
    file_line { 'gone': ensure => absent, path => '/srv/t/gone', line => 'x', match => '^k' }
    Ini_setting { path => '/srv/t/conf' }
    ini_setting { 'last': ensure => absent, section => 'a', setting => 'x' }
    ini_setting { 'empty': section => 'c', setting => 'z', value => ' padded ', indent_width => 2 }
    ini_setting { 'no section': section => 'd', setting => 'z', value => 1, force_new_section_creation => false }
    ini_setting { 'only a section': section => 'e' }
    ini_setting { 'top': path => '/srv/t/headed', setting => 'top', value => 1 }
    ini_setting { 'spaced': path => '/srv/t/spaced', setting => 'Port', value => 22, key_val_separator => ' ' }
    ini_setting { 'quiet': section => 'b', setting => 'y', value => 3, refreshonly => true, subscribe => File_line['all'] }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      after 0644 root:root 'k=1\nk=9\nx\ny\nk=2\nx\ny\n'
      all 0644 root:root 'k=9\nk=9\nx\nk=9\nx\n'
      both 0644 root:root 'k=1\nk=9\nx\nz=1\nk=2\nx\n'
      conf 0644 root:root '[b]\ny=3\n\n[c]\n  z = padded\n\n[e]\n'
      gone 0644 root:root 'k=1\nk=9\nk=2\n'
      headed 0644 root:root 'top = 1\n\n[s]\nx = 1\n'
      spaced 0644 root:root 'Port 22\n'

- name: concat-formats
  forge: [concat, stdlib]
  manifest: |
    ['json', 'json-pretty', 'json-array', 'yaml'].each |$f| {
      concat { "/srv/t/${f}": format => $f }
      concat::fragment { "${f} 1": target => "/srv/t/${f}", content => '{"a": {"l": [1, 2]}, "s": "text"}' }
      concat::fragment { "${f} 2": target => "/srv/t/${f}", content => '{"a": {"l": [2, 3], "t": true}}' }
    }
    concat { '/srv/t/warned': warn => true }
    concat::fragment { 'secret': target => '/srv/t/warned', content => "text\n" }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      json 0644 root:root '{"a":{"l":[1,2,3],"t":true},"s":"text"}'
      json-array 0644 root:root '[{"a":{"l":[1,2]},"s":"text"},{"a":{"l":[2,3],"t":true}}]'
      json-pretty 0644 root:root '{\n  "a": {\n    "l": [\n      1,\n      2,\n      3\n    ],\n    "t": true\n  },\n  "s": "text"\n}'
      warned 0644 root:root '# This file is managed by Puppet. DO NOT EDIT.\ntext\n'
      yaml 0644 root:root '---\na:\n  l:\n  - 1\n  - 2\n  - 3\n  t: true\ns: text\n'

- name: aliases-and-keys
  forge: [mailalias_core, sshkeys_core]
  setup: |
    person ann 41001 -m -k /dev/null -d /srv/t/ann; echo 'old: a,"b c"' >/etc/aliases; mkdir keys; echo 'h,alias ssh-rsa AAAAold' >known
  manifest: |
    mailalias { 'list': file => '/etc/mail/list' }
    mailalias { 'old': recipient => ['a', 'b c'] }
    mailalias { 'dropped': recipient => '/dev/null' }
    sshkey { 'h': type => 'rsa', key => 'AAAAnew', target => '/srv/t/known' }
  observe: entries /etc/aliases; entries known; log
  expect:
    exits: [2, 0]
    state: |
      old: a,"b c"
      list: :include: /etc/mail/list
      dropped: "/dev/null"
      h,alias ssh-rsa AAAAnew

- name: augeas
  forge: [augeas_core]
  setup: printf '%s\n' '127.0.0.1 localhost a b' '192.0.2.1 db' >hosts; printf 'A=1\nB=2\nC=10\n' >vars; mkdir -p root/etc; cp hosts root/etc
  manifest: |
    Augeas { lens => 'Shellvars.lns', incl => '/srv/t/vars' }
    augeas { 'ins': changes => ['ins N before B', 'set N "5"'], onlyif => 'match N size == 0' }
    augeas { 'number': changes => 'set BIG yes', onlyif => 'get C > 9' }
    augeas { 'pattern': changes => 'rename A Z', onlyif => 'get A =~ ^1$' }
    augeas { 'values': lens => 'Hosts.lns', incl => '/srv/t/hosts', changes => 'setm * alias[1] first', onlyif => "values */alias == ['a', \"b\"]" }
    augeas { 'rooted': lens => 'Hosts.lns', incl => '/etc/hosts', root => '/srv/t/root', changes => ['defvar db *[canonical = "db"]', 'set $db/ipaddr 192.0.2.7'] }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      hosts 0644 root:root '127.0.0.1 localhost first b\n192.0.2.1 db first\n'
      root/ 0755 root:root
      root/etc/ 0755 root:root
      root/etc/hosts 0644 root:root '127.0.0.1 localhost a b\n192.0.2.7 db\n'
      vars 0644 root:root 'Z=1\nN=5\nB=2\nC=10\nBIG=yes\n'

- name: firewall
  forge: [firewall, stdlib]
  setup: iptables -A INPUT -p udp --dport 69 -j ACCEPT; iptables -A OUTPUT -p udp --dport 69 -j ACCEPT; iptables -A OUTPUT -p udp --dport 70 -j ACCEPT
  manifest: |
    firewallchain { 'WEB:filter:IPv4': }
    firewallchain { 'FORWARD:filter:IPv4': policy => drop }
    firewallchain { 'OUTPUT:filter:IPv4': purge => true, ignore => '--dport 70' }
    firewall { '010 jump': jump => 'WEB', dport => ['http', '8000-8010'], source => '! 192.0.2.0/255.255.255.0' }
    firewall { '020 ping': proto => icmp, icmp => 'echo-request', action => accept, limit => '5/min', burst => 10 }
    firewall { '030 state': chain => 'WEB', state => ['NEW', 'ESTABLISHED'], action => accept, source => '0.0.0.0/0' }
    firewall { '040 nat': table => nat, chain => 'POSTROUTING', proto => all, outiface => 'eth0', jump => 'MASQUERADE' }
    firewall { '050 six': provider => ip6tables, source => '2001:db8::/32', sport => 53, proto => udp, action => reject }
    firewall { '999 last': proto => all, action => drop, iniface => 'eth9' }
  observe: iptables -S; iptables -t nat -S; ip6tables -S
  expect:
    exits: [2, 0]
    state: |
      -P INPUT ACCEPT
      -P FORWARD DROP
      -P OUTPUT ACCEPT
      -N WEB
      -A INPUT ! -s 192.0.2.0/24 -p tcp -m multiport --dports 80,8000:8010 -m comment --comment "010 jump" -j WEB
      -A INPUT -p icmp -m icmp --icmp-type 8 -m limit --limit 5/min --limit-burst 10 -m comment --comment "020 ping" -j ACCEPT
      -A INPUT -p udp -m udp --dport 69 -j ACCEPT
      -A INPUT -i eth9 -m comment --comment "999 last" -j DROP
      -A OUTPUT -p udp -m udp --dport 70 -j ACCEPT
      -A WEB -p tcp -m state --state NEW,ESTABLISHED -m comment --comment "030 state" -j ACCEPT
      -P PREROUTING ACCEPT
      -P INPUT ACCEPT
      -P OUTPUT ACCEPT
      -P POSTROUTING ACCEPT
      -A POSTROUTING -o eth0 -m comment --comment "040 nat" -j MASQUERADE
      -P INPUT ACCEPT
      -P FORWARD ACCEPT
      -P OUTPUT ACCEPT
      -A INPUT -s 2001:db8::/32 -p udp -m multiport --sports 53 -m comment --comment "050 six" -j REJECT --reject-with icmp6-port-unreachable
