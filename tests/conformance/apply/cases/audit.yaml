- name: a-change-by-hand-is-told-and-notifies
  setup: echo one >watched; echo one >quiet; echo one >other
  manifest: |
    file { '/srv/t/watched': audit => [content, mode] } ~> exec { '/usr/bin/mark watched': refreshonly => true }
    file { '/srv/t/quiet': audit => mode } ~> exec { '/usr/bin/mark quiet': refreshonly => true }
    file { '/srv/t/coming': audit => 'ensure' } ~> exec { '/usr/bin/mark coming': refreshonly => true }
  between: echo two >watched; echo two >quiet; touch coming
  observe: log
  prints: ['audit change: newly-recorded value']
  expect:
    exits: [0, 2]
    state: ''
    second_state: |
      log: watched
      log: coming

- name: all-of-an-account-changes-nothing
  setup: useradd -p cashew-1 watched
  manifest: |
    user { 'watched': audit => all }
    group { 'watched': audit => gid }
    package { 'bk-none': ensure => absent, audit => 'ensure' }
  between: usermod -s /bin/false -p cashew-2 watched
  observe: getent passwd watched | cut -d ':' -f 1,7
  expect:
    exits: [0, 0]
    state: |
      watched:/bin/sh
    second_state: |
      watched:/bin/false

- name: an-attribute-that-the-type-lacks
  manifest: |
    file { '/srv/t/first': content => '' }
    file { '/srv/t/watched': audit => colour }
  observe: ls
  expect:
    exits: [1, 1]
    state: ''
