- name: runs-every-time-through-a-shell
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'mark title is the command': }
    exec { 'named': command => 'mark one && mark "two  spaces" | cat; mark $((1 + 2)) $(echo sub) >/srv/t/out' }
    exec { 'lines': command => "mark first line\nmark second line" }
    exec { 'same command again': command => 'mark title is the command' }
    exec { 'stdin is empty': command => 'cat >/srv/t/stdin' }
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      out 0644 root:root ''
      stdin 0644 root:root ''
      log: title is the command
      log: one
      log: two  spaces
      log: 3 sub
      log: first line
      log: second line
      log: title is the command
    second_state: |
      out 0644 root:root ''
      stdin 0644 root:root ''
      log: title is the command
      log: one
      log: two  spaces
      log: 3 sub
      log: first line
      log: second line
      log: title is the command
      log: title is the command
      log: one
      log: two  spaces
      log: 3 sub
      log: first line
      log: second line
      log: title is the command

- name: creates
  setup: touch there; mkdir dir; ln -s nowhere dangling
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'mark once; touch /srv/t/made': creates => '/srv/t/made' }
    exec { 'mark file': creates => '/srv/t/there' }
    exec { 'mark dir': creates => '/srv/t/dir' }
    exec { 'mark dangling': creates => '/srv/t/dangling' }
    exec { 'mark any of two': creates => ['/srv/t/no', '/srv/t/there'] }
    exec { 'mark none of two': creates => ['/srv/t/no', '/srv/t/no2'] }
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      dangling root:root -> nowhere
      dir/ 0755 root:root
      made 0644 root:root ''
      there 0644 root:root ''
      log: once
      log: dangling
      log: none of two
    second_state: |
      dangling root:root -> nowhere
      dir/ 0755 root:root
      made 0644 root:root ''
      there 0644 root:root ''
      log: once
      log: dangling
      log: none of two
      log: dangling
      log: none of two

- name: onlyif-and-unless
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'mark onlyif true': onlyif => 'true' }
    exec { 'mark onlyif 2': onlyif => 'sh -c "exit 2"' }
    exec { 'mark unless true': unless => 'true' }
    exec { 'mark unless 2': unless => 'sh -c "exit 2"' }
    exec { 'mark onlyif all': onlyif => ['true', 'test 1 = 1'] }
    exec { 'mark onlyif some': onlyif => ['true', 'false'] }
    exec { 'mark unless none': unless => ['false', 'test 1 = 2'] }
    exec { 'mark unless some': unless => ['false', 'true'] }
    exec { 'mark both': onlyif => 'true', unless => 'true' }
    exec { 'mark settles': unless => 'grep -q settles /srv/log' }
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      log: onlyif true
      log: unless 2
      log: onlyif all
      log: unless none
      log: settles
    second_state: |
      log: onlyif true
      log: unless 2
      log: onlyif all
      log: unless none
      log: settles
      log: onlyif true
      log: unless 2
      log: onlyif all
      log: unless none

- name: refreshonly
  setup: printf same >same
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    file { ['/srv/t/a', '/srv/t/b', '/srv/t/same']: content => 'same' }
    Exec { refreshonly => true }
    exec { 'mark never told': }
    exec { 'mark told twice': subscribe => File['/srv/t/a', '/srv/t/b'] }
    exec { 'mark nothing changed': subscribe => File['/srv/t/same'] }
    exec { 'mark only required': require => File['/srv/t/a'] }
    exec { 'mark passed on': subscribe => Exec['mark told twice'] }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      a 0644 root:root 'same'
      b 0644 root:root 'same'
      same 0644 root:root 'same'
      log: told twice
      log: passed on

- name: refresh-and-guards
  setup: touch there
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    file { '/srv/t/a': content => 'x' }
    Exec { subscribe => File['/srv/t/a'] }
    exec { 'mark plain': }
    exec { 'mark command': refresh => 'mark refresh' }
    exec { 'mark only command': refresh => 'mark only refresh', refreshonly => true }
    exec { 'mark creates': creates => '/srv/t/there' }
    exec { 'mark makes; touch /srv/t/made': creates => '/srv/t/made' }
    exec { 'mark onlyif no': onlyif => 'false', refreshonly => true }
    exec { 'mark unless no': unless => 'false', refreshonly => true }
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      a 0644 root:root 'x'
      made 0644 root:root ''
      there 0644 root:root ''
      log: plain
      log: plain
      log: command
      log: refresh
      log: only refresh
      log: makes
      log: unless no
    second_state: |
      a 0644 root:root 'x'
      made 0644 root:root ''
      there 0644 root:root ''
      log: plain
      log: plain
      log: command
      log: refresh
      log: only refresh
      log: makes
      log: unless no
      log: plain
      log: command

- name: returns
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'three': command => 'sh -c "exit 3"', returns => 3 }
    exec { 'list': command => 'sh -c "exit 2"', returns => [0, 2] }
    exec { 'string': command => 'sh -c "exit 4"', returns => '4' }
    exec { 'zero unwanted': command => 'true', returns => 1 }
    exec { 'default': command => 'sh -c "echo explanation-$((6 * 7)); exit 1"' }
    exec { 'killed': command => 'sh -c "kill -9 \$\$"' }
    ['three', 'list', 'string', 'zero unwanted', 'default', 'killed'].each |$e| { exec { "mark after ${e}": require => Exec[$e] } }
  observe: show; log
  prints: [explanation-42]
  expect:
    exits: [6, 6]
    state: |
      log: after three
      log: after list
      log: after string
    second_state: |
      log: after three
      log: after list
      log: after string
      log: after three
      log: after list
      log: after string

- name: timeout
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'slow': command => 'mark started; sleep 30; mark finished', timeout => 2 }
    exec { 'mark after slow': require => Exec['slow'] }
    exec { 'unlimited': command => 'sleep 1; mark unlimited', timeout => 0 }
    exec { 'slow guard': command => 'mark slow guard', unless => 'sleep 30', timeout => 1 }
    exec { 'mark after slow guard': require => Exec['slow guard'] }
  observe: show; log
  expect:
    exits: [6, 6]
    state: |
      log: started
      log: unlimited
      log: after slow guard
    second_state: |
      log: started
      log: unlimited
      log: after slow guard
      log: started
      log: unlimited
      log: after slow guard

- name: tries
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'third time': command => 'mark try; test $(grep -c try /srv/log) -ge 3', tries => 5, try_sleep => 0.1 }
    exec { 'hopeless': command => 'mark hopeless; false', tries => 2, onlyif => 'mark guard' }
    exec { 'mark after third time': require => Exec['third time'] }
    exec { 'mark after hopeless': require => Exec['hopeless'] }
  observe: show; log
  expect:
    exits: [6, 6]
    state: |
      log: try
      log: try
      log: try
      log: guard
      log: hopeless
      log: hopeless
      log: after third time
    second_state: |
      log: try
      log: try
      log: try
      log: guard
      log: hopeless
      log: hopeless
      log: after third time
      log: try
      log: guard
      log: hopeless
      log: hopeless
      log: after third time

- name: cwd
  setup: mkdir d; touch d/flag; printf '#!/bin/sh\nmark local script\n' >d/run; chmod +x d/run
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'mark in $(pwd)': cwd => '/srv/t/d', onlyif => 'test -e flag' }
    exec { 'mark missing cwd': cwd => '/srv/t/none' }
    exec { 'mark later in $(pwd)': cwd => '/srv/t/later' }
    file { '/srv/t/later': ensure => directory }
    exec { 'sh ./run': cwd => '/srv/t/d' }
  observe: show; log
  expect:
    exits: [6, 6]
    state: |
      d/ 0755 root:root
      d/flag 0644 root:root ''
      d/run 0755 root:root '#!/bin/sh\nmark local script\n'
      later/ 0755 root:root
      log: in /srv/t/d
      log: later in /srv/t/later
      log: local script
    second_state: |
      d/ 0755 root:root
      d/flag 0644 root:root ''
      d/run 0755 root:root '#!/bin/sh\nmark local script\n'
      later/ 0755 root:root
      log: in /srv/t/d
      log: later in /srv/t/later
      log: local script
      log: in /srv/t/d
      log: later in /srv/t/later
      log: local script

- name: environment
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'mark "$A|$B|$C|$INHERITED"': environment => ['A=1', 'B=x=y z', 'C=$A'], onlyif => 'test "$A" = 1' }
    exec { 'mark "no leak: ${A-unset}"': }
    exec { 'mark "single $A $INHERITED"': environment => 'INHERITED=inner' }
    exec { 'mark "path $PATH"': path => ['/usr/bin', '/srv/x:/srv/y'] }
    exec { 'mark "override $PATH"': environment => 'PATH=/usr/bin:/srv/z' }
    exec { 'mark "home ${HOME-unset} ${USER-unset} ${LOGNAME-unset}"': }
    exec { 'mark "locale $LANG"': }
  env:
    INHERITED: outer
    HOME: /root
    USER: root
    LOGNAME: root
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      log: 1|x=y z|$A|outer
      log: no leak: unset
      log: single  inner
      log: path /usr/bin:/srv/x:/srv/y
      log: override /usr/bin:/srv/z
      log: home unset unset unset
      log: locale C.UTF-8
    second_state: |
      log: 1|x=y z|$A|outer
      log: no leak: unset
      log: single  inner
      log: path /usr/bin:/srv/x:/srv/y
      log: override /usr/bin:/srv/z
      log: home unset unset unset
      log: locale C.UTF-8
      log: 1|x=y z|$A|outer
      log: no leak: unset
      log: single  inner
      log: path /usr/bin:/srv/x:/srv/y
      log: override /usr/bin:/srv/z
      log: home unset unset unset
      log: locale C.UTF-8

- name: user-and-group
  setup: person ann 41001; person bob 41002; groupadd -g 41003 extra; usermod -aG extra ann; chmod 777 .
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'mark $(id); touch /srv/t/a': user => 'ann', onlyif => 'mark guard as $(id -un)' }
    exec { 'mark $(id -un) $(id -gn); touch /srv/t/b': user => 'ann', group => 'bob' }
    exec { 'mark number $(id -un)': user => 41002 }
    exec { 'mark group only $(id -un) $(id -gn)': group => 'bob' }
    exec { 'mark "home ${HOME-unset}"': user => 'ann' }
    exec { 'mark unknown user': user => 'nobody-such' }
  observe: show; log
  expect:
    exits: [6, 6]
    state: |
      a 0644 ann:ann ''
      b 0644 ann:bob ''
      log: guard as ann
      log: uid=41001(ann) gid=41001(ann) groups=41001(ann),41003(extra)
      log: ann bob
      log: number bob
      log: group only root bob
      log: home unset
    second_state: |
      a 0644 ann:ann ''
      b 0644 ann:bob ''
      log: guard as ann
      log: uid=41001(ann) gid=41001(ann) groups=41001(ann),41003(extra)
      log: ann bob
      log: number bob
      log: group only root bob
      log: home unset
      log: guard as ann
      log: uid=41001(ann) gid=41001(ann) groups=41001(ann),41003(extra)
      log: ann bob
      log: number bob
      log: group only root bob
      log: home unset

- name: umask
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'touch /srv/t/a; mkdir /srv/t/d': umask => '077', creates => '/srv/t/a' }
    exec { 'touch /srv/t/b': umask => '0002', creates => '/srv/t/b' }
    exec { 'touch /srv/t/default': creates => '/srv/t/default' }
    file { '/srv/t/file': content => 'x' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      a 0600 root:root ''
      b 0664 root:root ''
      d/ 0700 root:root
      default 0644 root:root ''
      file 0644 root:root 'x'

- name: array-commands
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'no shell': command => ['/usr/bin/mark', '$HOME', '; echo', '*', 'a  b'] }
    exec { 'on the path': command => ['touch', '/srv/t/two words'], unless => [['test', '-e', '/srv/t/two words']] }
    exec { 'mixed guards': command => ['mark', 'mixed'], onlyif => [['test', 'a b', '=', 'a b'], 'true'] }
    exec { 'guard says no': command => ['mark', 'no'], onlyif => [['test', '$A', '=', '']] }
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      two words 0644 root:root ''
      log: $HOME ; echo * a  b
      log: mixed
    second_state: |
      two words 0644 root:root ''
      log: $HOME ; echo * a  b
      log: mixed
      log: $HOME ; echo * a  b
      log: mixed

- name: provider-shell-and-lookup
  setup: echo 'mark not executable' >plain
  manifest: |
    exec { 'if true; then mark shell if; fi': provider => shell }
    exec { 'cd /srv/t && mark shell cd': provider => shell, onlyif => '! false' }
    exec { 'cd /srv/t && mark posix cd': path => '/usr/bin' }
    exec { 'A=1 mark posix assignment': path => '/usr/bin' }
    exec { '"/usr/bin/mark" quoted': }
    exec { '/srv/t/plain': }
    exec { 'missing guard': command => '/usr/bin/mark missing guard', unless => '/srv/no-such' }
    exec { 'missing shell guard': command => 'mark missing shell guard', unless => '/srv/no-such', provider => shell }
  observe: show; log
  expect:
    exits: [6, 6]
    state: |
      plain 0644 root:root 'mark not executable\n'
      log: shell if
      log: shell cd
      log: quoted
    second_state: |
      plain 0644 root:root 'mark not executable\n'
      log: shell if
      log: shell cd
      log: quoted
      log: shell if
      log: shell cd
      log: quoted

- name: unqualified-command-rejects-the-catalog
  manifest: |
    file { '/srv/t/before': content => 'x' }
    exec { 'mark ran': path => if find_file('/srv/fixed') { '/usr/bin' } }
  between: touch /srv/fixed
  observe: show; log
  expect:
    exits: [1, 2]
    state: ''
    second_state: |
      before 0644 root:root 'x'
      log: ran

- name: logoutput
  manifest: |
    Exec { path => '/usr/bin:/usr/sbin' }
    exec { 'echo shown-$((1 + 1)); echo stderr-$((1 + 2)) >&2': logoutput => true }
    exec { 'echo quiet-$((2 + 2))': }
    exec { 'echo muted-$((2 + 3)); false': logoutput => false }
    exec { 'echo failed-$((3 + 3)); false': logoutput => on_failure }
  observe: show; log
  prints: [shown-2, stderr-3, failed-6]
  never_prints: [quiet-4, muted-5]
  expect:
    exits: [6, 6]
    state: ''

- name: pgrep-guard-finds-its-own-shell
  manifest: |
    exec { '/usr/bin/mark start-worker': unless => '/usr/bin/pgrep -f bk-worker' }
    exec { '/usr/bin/mark drain-worker': onlyif => '/usr/bin/pgrep -f bk-worker' }
  observe: log
  expect:
    exits: [2, 2]
    state: |
      log: start-worker
    second_state: |
      log: start-worker
      log: start-worker

- name: plain-command-is-not-a-builtin
  manifest: |
    Exec { path => '/usr/bin:/bin' }
    exec { 'mark wipe': unless => 'test prod == prod' }
    exec { 'mark signalled': onlyif => 'kill -SIGCONT 1' }
  observe: log
  expect:
    exits: [2, 2]
    state: |
      log: signalled
    second_state: |
      log: signalled
      log: signalled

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

- name: only-shell-syntax-gets-a-shell
  setup: |
    printf '#!/bin/sh\nmark "$1: $(cat /proc/$PPID/comm | grep -cx sh)"\n' >/usr/bin/parent
    printf 'mark "no first line: $*"\n' >/usr/bin/bare
    printf '#!/none\n' >/usr/bin/broken
    chmod 755 /usr/bin/{parent,bare,broken}
  manifest: |
    Exec { path => '/usr/bin:/bin', refreshonly => false, creates => '/srv/t/done' }
    exec { ['parent plain', "parent tab\t a=b %c !d ^e", 'parent "quoted"', 'parent star*', 'parent x #y', 'parent ~none']: }
    exec { 'parent shell': provider => shell }
    exec { 'bare one two': }
    exec { 'array without a first line': command => ['bare', 'three four'] }
    exec { 'mark interpreter is missing': unless => 'broken' }
    exec { '/usr/bin/mark not on the other path': unless => 'true', environment => 'PATH=/none' }
    exec { 'mark never': onlyif => 'broken' }
    exec { 'variables': command => 'sh -c "mark $A $B"', environment => ['A=1', 'export B=2'] }
    file { '/srv/t/done': content => 'x', validate_cmd => '/usr/bin/parent validate %' }
  observe: log
  expect:
    exits: [2, 0]
    state: |
      log: plain: 0
      log: tab: 0
      log: quoted: 1
      log: star*: 1
      log: x: 1
      log: ~none: 1
      log: shell: 1
      log: no first line: one two
      log: no first line: three four
      log: interpreter is missing
      log: not on the other path
      log: 1
      log: validate: 0

- name: sigint-while-a-command-runs
  setup: |
    printf '#!/bin/sh\n[ -e /srv/sent ] && exit; touch /srv/sent /srv/busy; kill -INT $PPID; sleep 3; mark finished; rm /srv/busy\n' >/usr/bin/work
    chmod 755 /usr/bin/work
  manifest: |
    exec { '/usr/bin/work': } -> exec { '/usr/bin/mark next': }
  observe: while pgrep -x work -r R,S,D >/dev/null; do sleep 1; done; log
  expect:
    exits: [1, 2]
    state: |
      log: finished
    second_state: |
      log: finished
      log: next
