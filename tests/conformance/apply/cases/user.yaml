- name: create
  setup: groupadd -g 41100 staffers; groupadd -g 41101 extra1; groupadd -g 41102 extra2
  manifest: |
    user { 'ann': ensure => present, uid => 41001, gid => 'staffers', groups => ['extra2', 'extra1'], comment => 'Änn Example,Room 1', shell => '/bin/bash', home => '/srv/t/ann' }
    user { 'bob': ensure => present, uid => '41002' }
    user { 'cat': ensure => present, uid => 41003, gid => 41100 }
    user { 'no-ensure': uid => 41004 }
  observe: getent passwd ann bob cat no-ensure; getent group ann bob cat extra1 extra2; getent shadow bob | cut -d ':' -f 1,2; show /srv/t/ann /home/bob
  expect:
    exits: [2, 0]
    state: |
      ann:x:41001:41100:Änn Example,Room 1:/srv/t/ann:/bin/bash
      bob:x:41002:41002::/home/bob:/bin/sh
      cat:x:41003:41100::/home/cat:/bin/sh
      no-ensure:x:41004:41004::/home/no-ensure:/bin/sh
      bob:x:41002:
      extra1:x:41101:ann
      extra2:x:41102:ann
      bob:!
      /srv/t/ann absent
      /home/bob absent

- name: modify
  setup: person ann 41001 -c Old -d /srv/t/old -m -k /dev/null; groupadd -g 41100 staffers; install -o ann /dev/null outside
  manifest: |
    user { 'ann': uid => 41009, gid => 'staffers', comment => 'New', shell => '/usr/sbin/nologin' }
  observe: getent passwd ann; show
  expect:
    exits: [2, 0]
    state: |
      ann:x:41009:41100:New:/srv/t/old:/usr/sbin/nologin
      old/ 0755 ann:staffers
      outside 0755 41001:root ''

- name: managehome
  setup: |
    rm -rf /etc/skel; mkdir /etc/skel; echo skeleton >/etc/skel/.profile
    person gone 41002 -m -d /srv/t/gone; person stays 41003 -m -d /srv/t/stays; person moves 41004 -m -d /srv/t/from; person homeless 41005 -d /srv/t/homeless
  manifest: |
    user { 'ann': ensure => present, uid => 41001, home => '/srv/t/ann', managehome => true }
    user { 'gone': ensure => absent, managehome => true }
    user { 'stays': ensure => absent }
    user { 'moves': home => '/srv/t/to', managehome => true }
    user { 'homeless': ensure => present, managehome => true }
  observe: getent passwd ann gone stays moves; getent group gone stays; show
  expect:
    exits: [2, 0]
    state: |
      ann:x:41001:41001::/srv/t/ann:/bin/sh
      moves:x:41004:41004::/srv/t/to:/bin/sh
      ann/ 0755 ann:ann
      ann/.profile 0644 ann:ann 'skeleton\n'
      from/ 0755 moves:moves
      from/.profile 0644 moves:moves 'skeleton\n'
      stays/ 0755 41003:41003
      stays/.profile 0644 41003:41003 'skeleton\n'

- name: supplementary-groups
  setup: |
    for n in 1 2 3; do groupadd -g 4110$n g$n; done
    person least 41001 -G g1,g2; person exact 41002 -G g1,g2; person none 41003 -G g1; person order 41004 -G g1,g2
  manifest: |
    user { 'least': groups => ['g2', 'g3'] }
    user { 'exact': groups => ['g3', 'g2'], membership => inclusive }
    user { 'none': groups => [], membership => inclusive }
    user { 'order': groups => ['g2', 'g1'], membership => inclusive } ~> exec { '/usr/bin/mark order changed': refreshonly => true }
  observe: for u in least exact none order; do id $u; done; log
  expect:
    exits: [2, 0]
    state: |
      uid=41001(least) gid=41001(least) groups=41001(least),41101(g1),41102(g2),41103(g3)
      uid=41002(exact) gid=41002(exact) groups=41002(exact),41102(g2),41103(g3)
      uid=41003(none) gid=41003(none) groups=41003(none)
      uid=41004(order) gid=41004(order) groups=41004(order),41101(g1),41102(g2)

- name: password-and-ageing
  setup: person bob 41002 -p oldhash; person cat 41003 -e 2031-01-01
  manifest: |
    user { 'ann': ensure => present, uid => 41001, password => '$6$salt$firsthash/.', password_min_age => 2, password_max_age => 90, password_warn_days => 5, expiry => '2040-02-03' }
    user { 'bob': password => '$6$salt$secondhash', password_max_age => 30 }
    user { 'cat': expiry => absent }
  observe: getent shadow ann bob cat | cut -d ':' -f 1,2,4-8
  never_prints: [firsthash, secondhash, oldhash]
  expect:
    exits: [2, 0]
    state: |
      ann:$6$salt$firsthash/.:2:90:5::25600
      bob:$6$salt$secondhash:0:30:7::
      cat:!:0:99999:7::

- name: system-and-duplicate-ids
  setup: person ann 41001
  manifest: |
    user { 'daemonic': ensure => present, system => true }
    user { 'ordinary': ensure => present }
    user { 'twin': ensure => present, uid => 41001, gid => 41001, allowdupe => true }
    user { 'clash': ensure => present, uid => 41001 }
  observe: |
    for u in daemonic ordinary; do echo "$u below 1000: $(($(id -u $u) < 1000)), group $(id -gn $u)"; done; getent passwd twin clash
  expect:
    exits: [6, 4]
    state: |
      daemonic below 1000: 1, group daemonic
      ordinary below 1000: 0, group ordinary
      twin:x:41001:41001::/home/twin:/bin/sh

- name: failures
  setup: person bob 41002
  manifest: |
    user { 'ann': ensure => present, gid => 'no-such' } -> exec { '/usr/bin/mark after gid': }
    user { 'cat': ensure => present, groups => ['no-such'] } -> exec { '/usr/bin/mark after groups': }
    user { 'bob': comment => 'Changed', shell => '/bin/no-such' } -> exec { '/usr/bin/mark after shell': }
    user { 'never-there': ensure => absent } -> exec { '/usr/bin/mark after absent': }
  observe: getent passwd ann bob cat; log
  expect:
    exits: [6, 6]
    state: |
      bob:x:41002:41002:Changed:/home/bob:/bin/sh
      log: after absent
    second_state: |
      bob:x:41002:41002:Changed:/home/bob:/bin/sh
      log: after absent
      log: after absent

- name: user-also-in-the-directory
  debs: [libnss-extrausers, libuser, libuser1, libpopt0, libglib2.0-0]
  setup: directory passwd ann:x:5001:100::/home/ann:/bin/sh
  manifest: |
    user { 'ann': ensure => present, forcelocal => true, uid => 5001, gid => 100, comment => 'local' }
  observe: grep ^ann /etc/passwd
  expect:
    exits: [2, 0]
    state: |
      ann:x:5001:100:local:/home/ann:/bin/sh

- name: password-options-meant-for-another-provider
  manifest: |
    user { 'shop': ensure => present, uid => 2001, password => '!', salt => 'ab', iterations => 20000 }
  observe: getent passwd shop | cut -d':' -f1,3
  expect:
    exits: [2, 0]
    state: |
      shop:2001

- name: attributes-of-other-systems
  manifest: |
    user { 'shop':
      uid => 2001, attributes => { 'a' => 'b' }, attribute_membership => inclusive, auths => ['a'], auth_membership => inclusive, ia_load_module => 'files',
      keys => { 'a' => 'b' }, key_membership => inclusive, loginclass => 'staff', profiles => ['a'], profile_membership => inclusive, project => 'a',
      roles => ['a'], role_membership => inclusive,
    }
    group { 'crew': gid => 2002, attributes => { 'a' => 'b' }, attribute_membership => inclusive, ia_load_module => 'files' }
  observe: getent passwd shop | cut -d':' -f1,3; getent group crew
  expect:
    exits: [2, 0]
    state: |
      shop:2001
      crew:x:2002:

- name: local-accounts-beside-a-directory
  debs: [libnss-extrausers, libuser, libuser1, libpopt0, libglib2.0-0]
  setup: |
    directory passwd ann:x:5001:5001::/home/ann:/bin/sh; echo cy:x:5003:100::/:/bin/sh >>/var/lib/extrausers/passwd
    directory group crew:x:5002:; person bob 2002; person cy2 2003; groupadd -g 2010 moved
  manifest: |
    group { default: forcelocal => true; 'crew': gid => 5002; 'moved': gid => 2011; 'twin': gid => 2002 }
    user {
      default: forcelocal => true;
      'ann': ensure => present, uid => 5001, managehome => true, home => '/home/ann', shell => '/bin/bash', groups => ['crew'], expiry => '2040-01-01', password => '$6$a$b', password_max_age => 30;
      'bob': uid => 2005, comment => 'Bob';
      'cy': ensure => absent;
      'dee': ensure => present, uid => 2003;
    }
  observe: grep -E '^(ann|bob|dee|crew|moved|twin):' /etc/passwd /etc/group | sort; grep ^ann /etc/shadow | cut -d':' -f2,5,8; stat -c %u /home/ann
  expect:
    exits: [6, 4]
    state: |
      /etc/group:ann:x:1001:
      /etc/group:bob:x:2002:
      /etc/group:crew:x:5002:ann
      /etc/group:moved:x:2011:
      /etc/passwd:ann:x:5001:1001:ann:/home/ann:/bin/bash
      /etc/passwd:bob:x:2005:2002:Bob:/home/bob:/bin/sh
      $6$a$b:30:25567
      5001

- name: forcelocal-without-libuser
  debs: [libnss-extrausers]
  setup: directory passwd ann:x:5001:100::/home/ann:/bin/sh; directory group crew:x:5002:ann
  manifest: |
    user { 'ann': ensure => present, forcelocal => true }
    group { 'crew': forcelocal => true }
  observe: grep -cE '^(ann|crew):' /etc/passwd /etc/group
  expect:
    exits: [0, 0]
    state: |
      /etc/passwd:0
      /etc/group:0

- name: groups-of-a-directory
  debs: [libnss-extrausers]
  setup: person ann 2001; directory group crew:x:5002:ann; groupadd -g 2002 local
  manifest: |
    user { 'ann': groups => ['crew', 'local'] }
  observe: id ann
  expect:
    exits: [2, 0]
    state: |
      uid=2001(ann) gid=2001(ann) groups=2001(ann),2002(local),5002(crew)
