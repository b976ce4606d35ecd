- name: start-and-stop
  setup: initscript down; initscript up running; initscript stays-up running; initscript stays-down; initscript unsaid; initscript yes
  manifest: |
    service { ['down', 'stays-up']: ensure => running }
    service { ['up', 'stays-down']: ensure => stopped }
    service { 'unsaid': }
    service { 'a title': name => 'yes', ensure => true }
  observe: services down up stays-up stays-down unsaid yes; log
  expect:
    exits: [2, 0]
    state: |
      down running disabled
      up stopped disabled
      stays-up running disabled
      stays-down stopped disabled
      unsaid stopped disabled
      yes running disabled
      log: down start
      log: up stop
      log: yes start

- name: enable-and-disable
  setup: |
    initscript on; initscript off running; initscript again; initscript never
    deb sysv-rc 3.06; dpkg -i /srv/repo/sysv-rc_3.06.deb  # without a package of this name, puppet cannot disable a service
    update-rc.d off defaults; update-rc.d again defaults; update-rc.d again disable
  manifest: |
    service { ['on', 'again']: enable => true }
    service { ['off', 'never']: enable => false }
  observe: services on off again never; log
  expect:
    exits: [2, 0]
    state: |
      on stopped enabled
      off running disabled
      again stopped enabled
      never stopped disabled

- name: refresh-restarts-only-what-runs
  setup: initscript up running; initscript down; initscript stopping running; initscript unsaid-up running; initscript unsaid-down
  manifest: |
    file { ['/srv/t/a', '/srv/t/b']: content => 'x' }
    Service { subscribe => File['/srv/t/a', '/srv/t/b'], hasrestart => true }
    service { ['up', 'down']: ensure => running }
    service { 'stopping': ensure => stopped }
    service { ['unsaid-up', 'unsaid-down']: }
  observe: services up down stopping unsaid-up unsaid-down; log
  expect:
    exits: [2, 0]
    state: |
      up running disabled
      down running disabled
      stopping stopped disabled
      unsaid-up running disabled
      unsaid-down stopped disabled
      log: up restart
      log: down start
      log: stopping stop
      log: unsaid-up restart

- name: ways-to-restart
  setup: for s in default without with custom; do initscript $s running; done
  manifest: |
    file { '/srv/t/conf': content => 'x' }
    Service { ensure => running, subscribe => File['/srv/t/conf'] }
    service { 'default': }
    service { 'without': hasrestart => false }
    service { 'with': hasrestart => true }
    service { 'custom': hasrestart => true, restart => '/etc/init.d/custom reload' }
  between: echo drift >conf
  observe: log
  expect:
    exits: [2, 2]
    state: |
      log: default stop
      log: default start
      log: without stop
      log: without start
      log: with restart
      log: custom reload
    second_state: |
      log: default stop
      log: default start
      log: without stop
      log: without start
      log: with restart
      log: custom reload
      log: default stop
      log: default start
      log: without stop
      log: without start
      log: with restart
      log: custom reload

- name: explicit-commands
  setup: touch /run/b.on /run/c.on
  manifest: |
    file { '/srv/t/conf': content => 'x' }
    $wanted = { 'a' => running, 'b' => stopped, 'c' => running }
    $wanted.each |$s, $state| {
      service { $s:
        ensure => $state, provider => base, subscribe => File['/srv/t/conf'],
        start => "mark start ${s}; touch /run/${s}.on", stop => "mark stop ${s}; rm /run/${s}.on", status => "test -e /run/${s}.on",
      }
    }
  observe: services a b c; log
  expect:
    exits: [2, 0]
    state: |
      a running disabled
      b stopped disabled
      c running disabled
      log: start a
      log: stop b
      log: stop c
      log: start c

- name: commands-override-the-init-script
  setup: initscript a; initscript b running; initscript c
  manifest: |
    service { 'a': ensure => running, start => '/usr/bin/mark own start && touch /run/a.on' }
    service { 'b': ensure => stopped, stop => '/usr/bin/mark own stop && rm /run/b.on' }
    service { 'c': ensure => running, status => '/usr/bin/true' }
    service { 'no-script': ensure => running, status => 'test -e /run/no-script.on', start => 'touch /run/no-script.on' }
  observe: services a b c no-script; log
  expect:
    exits: [2, 0]
    state: |
      a running disabled
      b stopped disabled
      c stopped disabled
      no-script running disabled
      log: own start
      log: own stop

- name: status-from-the-process-table
  setup: |
    initscript present; initscript missing running; initscript by-name; cp /usr/bin/sleep /srv/bk-worker; cp /usr/bin/sleep /srv/by-name
    /srv/bk-worker 900 >/dev/null 2>&1 &
    /srv/by-name 900 >/dev/null 2>&1 &
  manifest: |
    Service { ensure => running, hasstatus => false }
    service { 'present': pattern => 'bk-w.rker 9' }
    service { 'missing': pattern => 'bk-nothing' }
    service { 'by-name': }
  observe: log
  expect:
    exits: [2, 2]
    state: |
      log: missing start
    second_state: |
      log: missing start
      log: missing start

- name: failures
  setup: initscript a; touch /run/a.fails-start; initscript b running; touch /run/b.fails-restart; initscript c running; touch /run/c.fails-stop
  manifest: |
    file { '/srv/t/conf': content => 'x' }
    service { 'a': ensure => running } -> exec { '/usr/bin/mark after failed start': }
    service { 'b': ensure => running, hasrestart => true, subscribe => File['/srv/t/conf'] } -> exec { '/usr/bin/mark after failed restart': }
    service { 'c': ensure => stopped } -> exec { '/usr/bin/mark after failed stop': }
    service { 'unknown': ensure => running } -> exec { '/usr/bin/mark after unknown running': }
    service { 'unknown2': ensure => stopped } -> exec { '/usr/bin/mark after unknown stopped': }
  observe: services a b c; log
  expect:
    exits: [6, 6]
    state: |
      a stopped disabled
      b running disabled
      c running disabled
      log: a start
      log: b restart
      log: c stop
      log: after unknown stopped
    second_state: |
      a stopped disabled
      b running disabled
      c running disabled
      log: a start
      log: b restart
      log: c stop
      log: after unknown stopped
      log: a start
      log: after failed restart
      log: c stop
      log: after unknown stopped

- name: init-script-delivered-in-the-run
  setup: initscript app; mv /etc/init.d/app /srv/app
  manifest: |
    file { '/etc/init.d/app': source => '/srv/app', mode => '0755' } ~> service { 'app': ensure => running, enable => true }
  between: rm /run/app.on
  observe: services app; log
  expect:
    exits: [2, 2]
    state: |
      app running enabled
      log: app start
    second_state: |
      app running enabled
      log: app start
      log: app start

- name: enable-on-a-base-service
  manifest: |
    Service { enable => true }
    service { 'job': ensure => running, provider => base, start => '/usr/bin/mark started', status => '/bin/grep -q started /srv/log' }
  observe: log
  expect:
    exits: [2, 0]
    state: |
      log: started

- name: unit-in-etc-replaces-the-packaged-one
  booted: true
  setup: |
    printf '[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/mark packaged\n[Install]\nWantedBy=basic.target\n' >/lib/systemd/system/bk-job.service
    systemctl enable bk-job
  manifest: |
    file { '/etc/systemd/system/bk-job.service': content => "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/mark ours\n" }
    ~> service { 'bk-job': ensure => running }
  observe: systemctl is-active bk-job; log
  expect:
    exits: [2, 0]
    state: |
      active
      log: ours

- name: mask-what-is-masked-until-reboot
  booted: true
  setup: |
    printf '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n' >/lib/systemd/system/bk-job.service
    systemctl mask --runtime bk-job
  manifest: |
    service { 'bk-job': enable => mask }
  observe: readlink /etc/systemd/system/bk-job.service
  expect:
    exits: [2, 0]
    state: |
      /dev/null

- name: corners
  setup: |
    initscript both; cp /usr/bin/sleep /srv/bk-daemon; /srv/bk-daemon 900 >/dev/null 2>&1 &
  manifest: |
    service { 'both': ensure => stopped, enable => true }
    service { 'killed': ensure => stopped, provider => base, pattern => 'bk-daemon' }
    service { 'binary': ensure => running, provider => base, binary => '/usr/bin/mark binary', status => 'grep -q binary /srv/log' }
    service { 'no-script': enable => true } -> exec { '/usr/bin/mark after enabling nothing': }
  observe: services both; log; pgrep -c -r S bk-daemon
  expect:
    exits: [6, 4]
    state: |
      both stopped enabled
      log: binary
      0

- name: attributes-of-other-systems
  setup: initscript bk-a; initscript bk-b
  manifest: |
    Service { flags => '-d', timeout => 30, manifest => '/srv/a.xml', control => 'A_START', logonaccount => 'a', logonpassword => 'b' }
    service { 'bk-a': ensure => running, provider => debian, enable => true }
    service { 'bk-b': ensure => running, provider => base, enable => manual, start => '/etc/init.d/bk-b start', status => '/etc/init.d/bk-b status' }
  observe: services bk-a bk-b
  expect:
    exits: [2, 0]
    state: |
      bk-a running enabled
      bk-b running disabled

- name: commands-without-a-shell
  manifest: |
    Service { provider => base, ensure => running }
    service { 'pgrep': status => '/usr/bin/pgrep -f bk-worker', start => '/usr/bin/mark pgrep' }
    service { 'missing': status => '/opt/none status', start => '/usr/bin/mark missing' }
    service { 'array': status => ['/usr/bin/test', '-e', '/srv/t/a b'], start => ['/usr/bin/touch', '/srv/t/a b'] }
  observe: log; ls
  expect:
    exits: [2, 2]
    state: |
      log: pgrep
      log: missing
      a b
    second_state: |
      log: pgrep
      log: missing
      log: pgrep
      log: missing
      a b

- name: systemd-start-stop-enable-and-mask
  booted: true
  setup: |
    unit bk-{masked,on,to-mask,off,timer}; unit bk-instance@
    printf '[Service]\nExecStart=/bin/sleep 600\n' | tee /lib/systemd/system/bk-static{,-masked}.service
    printf '[Service]\nExecStart=/bin/sleep 600\n[Install]\nAlso=bk-off.service\n' >/lib/systemd/system/bk-indirect.service
    printf '[Timer]\nOnActiveSec=1h\n[Install]\nWantedBy=timers.target\n' >/lib/systemd/system/bk-timer.timer
    systemctl mask bk-masked; systemctl enable --now bk-on bk-to-mask; : >/srv/log
  manifest: |
    service {
      'bk-masked': ensure => running, enable => true;
      'bk-on': ensure => stopped, enable => false;
      'bk-to-mask': ensure => stopped, enable => mask;
      'bk-static': enable => false;
      'bk-static-masked': enable => mask;
      'bk-indirect': enable => true;
      'bk-instance@one': ensure => running, enable => true;
      'bk-timer.timer': ensure => running, enable => true;
      'bk-none': ensure => stopped, enable => false;
      'bk-none-masked': enable => mask;
    }
  observe: units bk-{masked,on,to-mask,off,static,static-masked,indirect,instance@one,timer.timer,none-masked}; log; ls /etc/systemd/system/multi-user.target.wants
  expect:
    exits: [2, 0]
    state: |
      bk-masked active enabled
      bk-on inactive disabled
      bk-to-mask inactive masked
      bk-off inactive disabled
      bk-static inactive static
      bk-static-masked inactive masked
      bk-indirect inactive indirect
      bk-instance@one active enabled
      bk-timer.timer active enabled
      bk-none-masked inactive masked
      log: bk-masked start
      log: bk-on stop
      log: bk-to-mask stop
      log: bk-instance@one start
      bk-instance@one.service
      bk-masked.service

- name: systemd-refresh-and-reload
  booted: true
  setup: unit bk-{edited,dropin,own,stopped,new}; systemctl start bk-{edited,dropin,own}; mkdir /etc/systemd/system/bk-dropin.service.d; sleep 1; echo -n >/srv/log
  manifest: |
    $unit = "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/mark edited\n"
    file { '/lib/systemd/system/bk-edited.service': content => $unit } ~> service { 'bk-edited': ensure => running }
    file { '/etc/systemd/system/bk-dropin.service.d/a.conf': content => "[Service]\nExecStart=/usr/bin/mark dropin\n" } ~> service { 'bk-dropin': }
    file { '/srv/t/conf': content => 'x' } ~> service {
      'bk-own': restart => '/usr/bin/mark own restart';
      'bk-stopped': ;
      'bk-new': ensure => running, hasstatus => false, hasrestart => false;
    }
  observe: units bk-{edited,dropin,own,stopped,new}; log
  expect:
    exits: [2, 0]
    state: |
      bk-edited active static
      bk-dropin active disabled
      bk-own active disabled
      bk-stopped inactive disabled
      bk-new active disabled
      log: edited
      log: bk-dropin stop
      log: bk-dropin start
      log: dropin
      log: own restart
      log: bk-new start

- name: systemd-unit-that-does-not-start
  booted: true
  prints: [the unit crashed]
  setup: |
    printf '[Service]\nType=oneshot\nExecStart=/bin/sh -c "echo the unit crashed; sleep 1; exit 1"\n[Install]\nWantedBy=multi-user.target\n' >/lib/systemd/system/bk-job.service
  manifest: |
    service { 'bk-job': ensure => running, enable => true } -> file { '/srv/t/after': ensure => file }
    service { 'bk-none': ensure => running }
  observe: units bk-job; ls
  expect:
    exits: [4, 4]
    state: |
      bk-job failed disabled

- name: init-script-under-systemd
  booted: true
  setup: initscript bk-old; systemctl daemon-reload
  manifest: |
    service { 'bk-old': ensure => running, enable => true }
  observe: services bk-old; log
  expect:
    exits: [2, 0]
    state: |
      bk-old running enabled
      log: bk-old start
