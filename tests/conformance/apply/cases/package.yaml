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
  fails: A package of a foreign architecture is not removed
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
  fails: An apt version with a star fails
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
  fails: A package fails when its responsefile is gone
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
  fails: The run after a SIGTERM during a package's configuration fails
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
