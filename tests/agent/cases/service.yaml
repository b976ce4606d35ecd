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
