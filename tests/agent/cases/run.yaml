- name: refresh-through-a-class-under-tags
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    class a { file { '/srv/t/f': content => 'x', tag => 'wanted' } }
    class b { exec { 'mark through classes': refreshonly => true, tag => 'wanted' } }
    include a, b
    Class['a'] ~> Class['b']
    exec { 'false': tag => 'wanted' } -> exec { 'mark left out': } -> exec { 'mark behind the one left out': tag => 'wanted' }
  flags: [--tags, wanted]
  observe: log
  expect:
    exits: [6, 4]
    state: ''

- name: self-dependency
  manifest: |
    exec { '/usr/bin/mark first': }
    exec { 'self': command => '/usr/bin/mark self', require => Exec['self'] }
  observe: log
  expect:
    exits: [1, 1]
    state: ''

- name: noop-on-purges
  setup: mkdir d; touch d/x tidied; echo '192.0.2.1 stray' >>/etc/hosts
  forge: [host_core]
  manifest: |
    file { '/srv/t/d': recurse => true, purge => true, noop => true } ~> exec { '/usr/bin/mark told': refreshonly => true }
    tidy { '/srv/t/tidied': noop => true }
    resources { 'host': purge => true, noop => true }
  observe: show; log; grep stray /etc/hosts
  expect:
    exits: [0, 0]
    state: |
      d/ 0755 root:root
      d/x 0644 root:root ''
      tidied 0644 root:root ''
      192.0.2.1 stray

- name: tidy-directories
  setup: mkdir -p a/empty a/full/deep b/sub; touch a/full/deep/x b/sub/x.log b/y
  manifest: |
    tidy { '/srv/t/a': recurse => true, rmdirs => true, notify => Exec['told'] }
    tidy { '/srv/t/b': recurse => true, age => '0', matches => 'x.*' } ~> exec { '/usr/bin/mark b': refreshonly => true }
    exec { 'told': command => '/usr/bin/mark told', refreshonly => true }
  observe: find . | sort; log
  expect:
    exits: [2, 0]
    state: |
      .
      ./b
      ./b/sub
      ./b/y
      log: b
      log: told
