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

- name: tags-file-and-a-concat-target
  setup: echo old >kept; chmod 600 kept; echo old >unwanted
  forge: [concat, stdlib]
  manifest: |
    concat { ['/srv/t/new', '/srv/t/kept']: mode => '0640' }
    concat { '/srv/t/unwanted': ensure => absent }
    concat::fragment { 'a': target => '/srv/t/new', content => 'a'; 'b': target => '/srv/t/kept', content => 'b' }
    Concat['/srv/t/new'] ~> exec { '/usr/bin/mark told': refreshonly => true, tag => 'file' }
  flags: [--tags, file]
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      kept 0640 root:root 'b'
      new 0640 root:root 'a'

- name: skip-tags-file-and-a-concat-target
  setup: echo old >kept
  forge: [concat, stdlib]
  manifest: |
    concat { ['/srv/t/new', '/srv/t/kept']: mode => '0640' }
    concat::fragment { 'a': target => '/srv/t/new', content => 'a'; 'b': target => '/srv/t/kept', content => 'b' }
  flags: [--skip_tags, file]
  observe: show
  expect:
    exits: [0, 0]
    state: |
      kept 0644 root:root 'old\n'

- name: tags-on-a-concat-and-not-its-fragments
  forge: [concat, stdlib]
  manifest: |
    concat { '/srv/t/whole': tag => 'wanted'; '/srv/t/other': }
    concat::fragment { 'a': target => '/srv/t/whole', content => 'a'; 'b': target => '/srv/t/other', content => 'b', tag => 'wanted' }
  flags: [--tags, wanted]
  observe: show
  expect:
    exits: [2, 0]
    state: |
      whole 0644 root:root 'a'

- name: tags-file-and-a-tidy
  setup: mkdir d; touch d/x
  manifest: |
    tidy { '/srv/t/d': recurse => true }
  flags: [--tags, file]
  observe: show
  expect:
    exits: [2, 0]
    state: |
      d/ 0755 root:root
