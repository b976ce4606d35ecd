- name: apt-install
  setup: |
    deb bk-a 1.0 'Depends: bk-lib'; deb bk-lib 1.0; deb bk-b 1.0; deb bk-b 2.0; deb bk-old 1.0; deb bk-old 2.0; deb bk-named 1.0; repo
    dpkg -i /srv/repo/bk-old_1.0.deb
  manifest: |
    package { 'bk-a': ensure => installed }
    package { 'bk-b': }
    package { 'bk-old': ensure => present } ~> exec { '/usr/bin/mark old changed': refreshonly => true }
    package { 'a title': name => 'bk-named' } ~> exec { '/usr/bin/mark named changed': refreshonly => true }
  observe: packages; log; apt-mark showauto 'bk-*'
  expect:
    exits: [2, 0]
    state: |
      bk-a 1.0 install ok installed
      bk-b 2.0 install ok installed
      bk-lib 1.0 install ok installed
      bk-named 1.0 install ok installed
      bk-old 1.0 install ok installed
      log: named changed
      bk-lib

- name: apt-pin-upgrade-downgrade
  setup: |
    for p in bk-pin bk-up bk-down; do for v in 1.0-1 1.5-1 2.0-1; do deb $p $v; done; done; repo
    dpkg -i /srv/repo/bk-up_1.0-1.deb /srv/repo/bk-down_2.0-1.deb
  manifest: |
    package { ['bk-pin', 'bk-up', 'bk-down']: ensure => '1.5-1' }
  observe: packages; show /etc/bk-*
  expect:
    exits: [2, 0]
    state: |
      bk-down 1.5-1 install ok installed
      bk-pin 1.5-1 install ok installed
      bk-up 1.5-1 install ok installed
      /etc/bk-down.conf 0644 root:root 'shipped with 1.5-1\n'
      /etc/bk-pin.conf 0644 root:root 'shipped with 1.5-1\n'
      /etc/bk-up.conf 0644 root:root 'shipped with 1.5-1\n'

- name: apt-latest
  setup: |
    deb bk-a 1.9; deb bk-a 1.10; deb bk-a 1.11~rc1; deb bk-b 9.0; deb bk-b 1:1.0; repo; dpkg -i /srv/repo/bk-a_1.9.deb
  manifest: |
    package { ['bk-a', 'bk-b']: ensure => latest }
  between: deb bk-a 1.11; repo
  observe: packages
  expect:
    exits: [2, 2]
    state: |
      bk-a 1.11~rc1 install ok installed
      bk-b 1:1.0 install ok installed
    second_state: |
      bk-a 1.11 install ok installed
      bk-b 1:1.0 install ok installed

- name: apt-absent-and-purged
  setup: |
    for p in bk-absent bk-purged bk-leftover bk-lib; do deb $p 1.0; done; deb bk-user 1.0 'Depends: bk-lib'; repo
    dpkg -i /srv/repo/*.deb; dpkg -r bk-leftover
  manifest: |
    package { ['bk-absent', 'bk-lib', 'bk-unheard-of']: ensure => absent }
    package { ['bk-purged', 'bk-leftover', 'bk-unheard-of-too']: ensure => purged }
  observe: packages; show /etc/bk-*
  expect:
    exits: [2, 0]
    state: |
      bk-absent 1.0 deinstall ok config-files
      bk-lib 1.0 deinstall ok config-files
      bk-user 1.0 deinstall ok config-files
      /etc/bk-absent.conf 0644 root:root 'shipped with 1.0\n'
      /etc/bk-lib.conf 0644 root:root 'shipped with 1.0\n'
      /etc/bk-user.conf 0644 root:root 'shipped with 1.0\n'

- name: apt-hold
  setup: |
    for p in bk-new bk-held bk-freed bk-moved; do deb $p 1.0; deb $p 2.0; done; repo
    dpkg -i /srv/repo/bk-{held,freed,moved}_1.0.deb; apt-mark hold bk-freed bk-moved
  manifest: |
    package { ['bk-new', 'bk-held']: ensure => installed, mark => hold }
    package { 'bk-freed': ensure => installed, mark => none }
    package { 'bk-moved': ensure => '2.0', mark => hold }
  observe: packages
  expect:
    exits: [2, 0]
    state: |
      bk-freed 1.0 install ok installed
      bk-held 1.0 hold ok installed
      bk-moved 2.0 hold ok installed
      bk-new 2.0 hold ok installed

- name: apt-failures
  setup: |
    deb bk-a 1.0; deb bk-broken 1.0 'Depends: bk-nowhere'; deb bk-fine 1.0; repo
  manifest: |
    package { 'bk-unknown': } -> exec { '/usr/bin/mark after unknown': }
    package { 'bk-a': ensure => '3.0' } -> exec { '/usr/bin/mark after bad version': }
    package { 'bk-broken': } -> exec { '/usr/bin/mark after broken': }
    package { 'bk-fine': } -> exec { '/usr/bin/mark after fine': }
  observe: packages; log
  expect:
    exits: [6, 6]
    state: |
      bk-fine 1.0 install ok installed
      log: after fine
    second_state: |
      bk-fine 1.0 install ok installed
      log: after fine
      log: after fine

- name: apt-edited-conffiles
  setup: |
    for p in bk-keep bk-replace; do deb $p 1.0; deb $p 2.0; done; deb bk-early 1.0; repo; dpkg -i /srv/repo/bk-{keep,replace}_1.0.deb
    echo edited | tee /etc/bk-{keep,replace}.conf
  manifest: |
    package { 'bk-keep': ensure => '2.0' }
    package { 'bk-replace': ensure => '2.0', configfiles => replace }
    file { '/etc/bk-early.conf': content => "written first\n" } -> package { 'bk-early': }
  observe: packages; show /etc/bk-*.conf
  expect:
    exits: [2, 0]
    state: |
      bk-early 1.0 install ok installed
      bk-keep 2.0 install ok installed
      bk-replace 2.0 install ok installed
      /etc/bk-early.conf 0644 root:root 'written first\n'
      /etc/bk-keep.conf 0644 root:root 'edited\n'
      /etc/bk-replace.conf 0644 root:root 'shipped with 2.0\n'

- name: dpkg-from-a-file
  setup: |
    for p in bk-a bk-stays bk-latest; do deb $p 1.0; deb $p 2.0; done; deb bk-gone 1.0
    dpkg -i /srv/repo/bk-{stays,latest,gone}_1.0.deb
  manifest: |
    Package { provider => dpkg }
    package { 'bk-a': source => '/srv/repo/bk-a_1.0.deb' }
    package { 'bk-stays': ensure => installed, source => '/srv/repo/bk-stays_2.0.deb' }
    package { 'bk-latest': ensure => latest, source => '/srv/repo/bk-latest_2.0.deb' }
    package { 'bk-gone': ensure => purged }
    package { 'bk-no-source': } -> exec { '/usr/bin/mark after no source': }
  observe: packages; log
  expect:
    exits: [6, 4]
    state: |
      bk-a 1.0 install ok installed
      bk-latest 2.0 install ok installed
      bk-stays 1.0 install ok installed

- name: package-file-service
  setup: deb bk-app 1.0; deb bk-app 2.0; repo; initscript app
  manifest: |
    service { 'app': ensure => running, enable => true, hasrestart => true, subscribe => [Package['bk-app'], File['/etc/bk-app.conf']] }
    file { '/etc/bk-app.conf': content => "ours\n", require => Package['bk-app'] }
    package { 'bk-app': ensure => if find_file('/srv/upgrade') { '2.0' } else { '1.0' } }
  between: touch /srv/upgrade
  observe: packages; services app; show /etc/bk-app.conf; log
  expect:
    exits: [2, 2]
    state: |
      bk-app 1.0 install ok installed
      app running enabled
      /etc/bk-app.conf 0644 root:root 'ours\n'
      log: app start
    second_state: |
      bk-app 2.0 install ok installed
      app running enabled
      /etc/bk-app.conf 0644 root:root 'ours\n'
      log: app start
      log: app restart

- name: foreign-architecture-absent
  setup: |
    dpkg --add-architecture i386; deb bk-old 1.0; sed -i 's/: all/: i386/' /srv/build/bk-old_1.0/DEBIAN/control
    dpkg-deb -b /srv/build/bk-old_1.0 /srv/repo/bk-old_1.0.deb >/dev/null; repo; dpkg -i /srv/repo/*.deb
  manifest: |
    package { 'bk-old': ensure => purged }
  observe: packages
  expect:
    exits: [2, 0]
    state: ''

- name: apt-version-with-a-star
  flaps: true
  setup: deb bk-web 1.18.2-1; deb bk-web 1.20.0-1; repo
  manifest: |
    package { 'bk-web': ensure => '1.18.*' } -> file { '/srv/t/conf': content => 'x' }
  observe: packages; show conf
  expect:
    exits: [2, 2]
    state: |
      bk-web 1.18.2-1 install ok installed
      conf 0644 root:root 'x'

- name: responsefile-is-gone
  setup: deb bk-old 1.0; deb bk-new 1.0; repo; dpkg -i /srv/repo/bk-old_1.0.deb
  manifest: |
    file { '/srv/t/answers': ensure => absent }
    package { 'bk-old': ensure => purged, responsefile => '/srv/t/answers' }
    package { 'bk-new': responsefile => '/srv/t/answers' }
  observe: packages
  expect:
    exits: [2, 0]
    state: |
      bk-new 1.0 install ok installed

- name: sigterm-while-a-package-is-configured
  setup: |
    deb bk-next 1.0; deb bk-slow 1.0
    printf '#!/bin/sh\n[ -e /srv/sent ] && exit; touch /srv/sent; kill -TERM $(cat /srv/agent.pid); sleep 15\n' >/srv/build/bk-slow_1.0/DEBIAN/postinst
    chmod 755 /srv/build/bk-slow_1.0/DEBIAN/postinst; dpkg-deb -b /srv/build/bk-slow_1.0 /srv/repo/bk-slow_1.0.deb >/dev/null; repo
  manifest: |
    exec { 'note the pid of this run': command => ['/bin/sh', '-c', 'echo $PPID >/srv/agent.pid'] }
    -> package { 'bk-slow': }
    -> package { 'bk-next': }
  observe: while pgrep -x 'dpkg|apt-get' >/dev/null; do sleep 1; done; packages
  expect:
    exits: [1, 2]
    state: |
      bk-slow 1.0 install ok installed
    second_state: |
      bk-next 1.0 install ok installed
      bk-slow 1.0 install ok installed

- name: apt-corners
  setup: |
    for v in 1.0 1.5 2.0; do deb bk-range $v; deb bk-held $v; done; deb bk-real 1.0 'Provides: bk-virtual'; deb bk-a 1.0 'Recommends: bk-extra'; deb bk-extra 1.0; deb bk-again 1.0; deb bk-gone 1.0; repo
    dpkg -i /srv/repo/bk-{held,real,again,gone}_1.0.deb; dpkg -r bk-again; apt-mark hold bk-held bk-gone
  manifest: |
    package { 'bk-range': ensure => '>=1.0 <2.0' }
    package { 'bk-held': ensure => latest }
    package { 'bk-virtual': allow_virtual => true }
    package { 'bk-a': install_options => ['--no-install-recommends'] }
    package { 'bk-again': }
    package { 'bk-gone': ensure => absent }
  observe: packages
  expect:
    exits: [2, 0]
    state: |
      bk-a 1.0 install ok installed
      bk-again 1.0 install ok installed
      bk-gone 1.0 deinstall ok config-files
      bk-held 2.0 install ok installed
      bk-range 1.5 install ok installed
      bk-real 1.0 install ok installed

- name: attributes-of-other-providers
  setup: for name in a b c; do deb bk-$name 1.0; done; repo; dpkg -i /srv/repo/bk-b_1.0.deb; echo edited >/etc/bk-a.conf
  manifest: |
    Package {
      adminfile => '/srv/none', category => 'a', description => 'a', instance => 'a', platform => 'a', root => '/none', status => 'a', vendor => 'a',
      flavor => 'a', install_only => true, package_settings => { 'a' => 1 }, command => '/none', uninstall_options => ['--nodeps'], reinstall_on_refresh => true,
    }
    package { 'bk-a': ; 'bk-b': ensure => purged }
    package { 'bk-c': provider => dpkg, source => '/srv/repo/bk-c_1.0.deb', install_options => ['--none'], allowcdrom => true }
  observe: packages
  expect:
    exits: [2, 0]
    state: |
      bk-a 1.0 install ok installed
      bk-c 1.0 install ok installed

- name: names-with-a-pattern-or-an-architecture
  flaps: true
  setup: |
    dpkg --add-architecture i386
    for name in office-a office-b office-c other foreign held; do deb bk-$name 1.0; done
    for name in foreign held; do sed -i 's/: all/: i386/' /srv/build/bk-${name}_1.0/DEBIAN/control; dpkg-deb -b /srv/build/bk-${name}_1.0 /srv/repo/bk-${name}_1.0.deb; done
    repo; dpkg -i /srv/repo/bk-{office-a,office-b,other,foreign,held}_*
  manifest: |
    package { 'bk-office*': ensure => absent }
    package { ['bk-foreign', 'bk-other:all']: }
    package { 'bk-held:i386': mark => hold }
  observe: packages
  expect:
    exits: [2, 2]
    state: |
      bk-foreign 1.0 install ok installed
      bk-held 1.0 hold ok installed
      bk-office-a 1.0 deinstall ok config-files
      bk-office-b 1.0 deinstall ok config-files
      bk-other 1.0 install ok installed

- name: aptitude
  debs: [aptitude, aptitude-common, libboost-iostreams1.74.0, libcwidget4, libsigc++-2.0-0v5, libxapian30]
  setup: |
    ln -sf aptitude-curses /usr/bin/aptitude
    for name in new pinned latest gone purged; do deb bk-$name 1.0; deb bk-$name 2.0; done; repo
    dpkg -i /srv/repo/bk-{pinned_2.0,latest_1.0,gone_1.0,purged_1.0}.deb
  manifest: |
    package { default: provider => aptitude; 'bk-new': mark => hold; 'bk-pinned': ensure => '1.0'; 'bk-latest': ensure => latest; 'bk-gone': ensure => absent; 'bk-purged': ensure => purged; 'bk-unknown': }
  observe: packages
  expect:
    exits: [6, 4]
    state: |
      bk-gone 1.0 deinstall ok config-files
      bk-latest 2.0 install ok installed
      bk-new 2.0 hold ok installed
      bk-pinned 1.0 install ok installed

- name: gem-versions
  setup: |
    for name in new exact near range commas latest gone kept; do for version in 1.0 1.5 2.0; do gem_of bk-$name $version; done; done; gem_repo
    gem install --silent --local /srv/gems/gems/bk-{exact-2.0,latest-1.0,gone-1.0,gone-2.0,kept-1.0,kept-2.0}.gem
  manifest: |
    package {
      default: provider => gem, allow_virtual => false, mark => hold;
      'bk-new': ;
      'bk-exact': ensure => '1.0';
      'bk-near': ensure => '~> 1.0';
      'bk-range': ensure => '>1.0 <2';
      'bk-commas': ensure => '>= 1.0, != 2.0';
      'bk-latest': ensure => latest;
      'bk-gone': ensure => absent;
      'bk-kept': ensure => '1';
    }
  observe: gem list --local '^bk-'
  expect:
    exits: [2, 0]
    state: |
      bk-commas (1.5)
      bk-exact (2.0, 1.0)
      bk-kept (2.0, 1.0)
      bk-latest (2.0, 1.0)
      bk-near (1.5)
      bk-new (2.0)
      bk-range (1.5)

- name: gem-sources-options-and-command
  setup: |
    for name in file url served elsewhere; do gem_of bk-$name 1.0; done; gem_repo; echo ':sources: []' >/etc/gemrc
    printf '#!/bin/sh\nGEM_HOME=/srv/own exec gem "$@"\n' >own-gem; chmod 755 own-gem
  manifest: |
    package {
      default: provider => gem;
      'bk-file': source => '/srv/gems/gems/bk-file-1.0.gem', install_options => ['--local'];
      'bk-url': source => 'file:///srv/gems/gems/bk-url-1.0.gem', install_options => ['--local', { '--bindir' => '/srv/t' }];
      'bk-served': ensure => latest, source => 'http://127.0.0.1:8808/';
      'bk-elsewhere': source => 'http://127.0.0.1:8808/', command => '/srv/t/own-gem';
      'bk-unknown': source => 'http://127.0.0.1:8808/';
    }
  observe: gem list --local '^bk-'; ls /srv/own/gems
  expect:
    exits: [6, 4]
    state: |
      bk-file (1.0)
      bk-served (1.0)
      bk-url (1.0)
      bk-elsewhere-1.0

- name: puppet-gem
  env:
    FACTER_aio_agent_version: 7.23.0
  setup: |
    gem_of bk-a 1.0; gem_of bk-a 2.0; gem_repo
    mkdir -p /opt/puppetlabs/puppet/bin; ln -s /usr/bin/gem /opt/puppetlabs/puppet/bin
  manifest: |
    package { 'bk-a': ensure => '1.0', provider => puppet_gem }
  observe: gem list --local '^bk-'
  expect:
    exits: [2, 0]
    state: |
      bk-a (1.0)
