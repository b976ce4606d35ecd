- name: create
  forge: [cron_core]
  setup: person ann 41001
  manifest: |
    cron { 'nightly': command => '/bin/true >/dev/null 2>&1', user => 'root', hour => 2, minute => 0 }
    cron { 'lists': command => '/bin/echo lists', user => 'root', minute => [0, 30], hour => '8-18/2', monthday => [1, 15], month => 'March', weekday => ['Mon', 5] }
    cron { 'every minute': command => '/bin/echo often', user => 'ann' }
    cron { 'boot': command => '/bin/echo boot', user => 'ann', special => 'reboot' }
    cron { 'with variables': command => '/bin/echo env', user => 'ann', minute => '*/5', environment => ['MAILTO=ops@example.test', 'PATH=/bin'] }
  observe: for u in root ann; do echo "$u:"; jobs_of $u; done
  expect:
    exits: [2, 0]
    state: |
      root:
      # Puppet Name: nightly
      0 2 * * * /bin/true >/dev/null 2>&1
      # Puppet Name: lists
      0,30 8-18/2 1,15 3 1,5 /bin/echo lists
      ann:
      # Puppet Name: every minute
      * * * * * /bin/echo often
      # Puppet Name: boot
      @reboot /bin/echo boot
      # Puppet Name: with variables
      MAILTO=ops@example.test
      PATH=/bin
      */5 * * * * /bin/echo env

- name: change-keeps-unsaid-fields
  forge: [cron_core]
  setup: |
    printf '%s\n' 'SHELL=/bin/bash' '# my note' '1 1 * * * /bin/by-hand' '# Puppet Name: a' '5 4 * * 1 /bin/old' '# Puppet Name: b' 'A=1' '5 4 * * * /bin/b' \
      '# Puppet Name: gone' 'B=2' '0 0 * * * /bin/gone' | crontab -
  manifest: |
    Cron { user => 'root' }
    cron { 'a': command => '/bin/new', minute => 10 }
    cron { 'b': command => '/bin/b', hour => absent }
    cron { 'gone': ensure => absent }
  observe: jobs_of root; crontab -l | grep 'my note'
  expect:
    exits: [2, 0]
    state: |
      SHELL=/bin/bash
      1 1 * * * /bin/by-hand
      # Puppet Name: a
      10 4 * * 1 /bin/new
      # Puppet Name: b
      A=1
      5 * * * * /bin/b
      # my note

- name: adopts-a-matching-unnamed-job
  forge: [cron_core]
  setup: printf '%s\n' '0 3 * * * /bin/same' '0 3 * * * /bin/other-time' '0 5 * * * /bin/unwanted' | crontab -
  manifest: |
    Cron { user => 'root' }
    cron { 'same': command => '/bin/same', hour => 3, minute => 0 }
    cron { 'other time': command => '/bin/other-time', hour => 4, minute => 0 }
    cron { 'unwanted': ensure => absent, command => '/bin/unwanted', hour => 5, minute => 0 }
  observe: jobs_of root
  expect:
    exits: [2, 0]
    state: |
      0 3 * * * /bin/same
      0 3 * * * /bin/other-time
      # Puppet Name: other time
      0 4 * * * /bin/other-time

- name: user-made-in-the-run
  forge: [cron_core]
  manifest: |
    cron { 'job': command => '/bin/date +\%F', user => 'ann', special => 'daily' }
    user { 'ann': ensure => present, uid => 41001 }
  observe: jobs_of ann
  expect:
    exits: [2, 0]
    state: |
      # Puppet Name: job
      @daily /bin/date +\%F

- name: cron-environment-of-two-lines
  flaps: true
  forge: [cron_core]
  manifest: |
    cron { 'a': command => '/bin/a', user => root, minute => 1, environment => "MAILTO=ops@example.test\nPATH=/bin" }
  observe: jobs_of root
  expect:
    exits: [2, 2]
    state: |
      # Puppet Name: a
      MAILTO=ops@example.test
      PATH=/bin
      1 * * * * /bin/a

- name: environment-from-a-heredoc
  flaps: true
  forge: [cron_core]
  manifest: |
    cron { 'a': command => "/bin/a\n", user => root, minute => 1, environment => ["# Who hears\nMAILTO=ops\n\nPATH=/bin\n", 'A = 1'] }
  observe: jobs_of root
  expect:
    exits: [2, 2]
    state: |
      # Puppet Name: a
      MAILTO=ops
      PATH=/bin
      A = 1
      1 * * * * /bin/a
