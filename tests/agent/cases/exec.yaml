- name: corners
  setup: printf 'mark no shebang\n' >plain; chmod +x plain
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    file { '/srv/t/f': content => 'x' }
    exec { '/srv/t/plain': creates => '/srv/no' }
    exec { 'mark a': refresh => 'false', refreshonly => true, subscribe => File['/srv/t/f'] } -> exec { 'mark after failed refresh command': }
    exec { 'sh -c "exit 127"': returns => 127 } -> exec { 'mark after 127': }
    exec { 'mark empty "[$A]"': environment => ['A='], onlyif => [] }
    exec { 'daemon': command => 'sleep 100 &' } -> exec { 'mark after daemon': }
    exec { 'mark array guard': unless => ['false', 'false'], cwd => '/srv/t/' }
    exec { 'mark tries': tries => '2', try_sleep => '0', timeout => '5', logoutput => 'true', returns => ['0', 1] }
    exec { 'mark cwd guard': cwd => '/srv/none', onlyif => 'false' } -> exec { 'mark after cwd guard': }
  observe: log
  expect:
    exits: [6, 6]
    state: |
      log: no shebang
      log: after failed refresh command
      log: empty []
      log: after daemon
      log: array guard
      log: tries
    second_state: |
      log: no shebang
      log: after failed refresh command
      log: empty []
      log: after daemon
      log: array guard
      log: tries
      log: no shebang
      log: after failed refresh command
      log: empty []
      log: after daemon
      log: array guard
      log: tries
