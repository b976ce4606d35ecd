- name: corners
  setup: groupadd -g 41200 same; groupadd -g 41201 g1; groupadd -g 41202 g2; person ann 41001 -G g1; person bob 41002 -c Old; person cat 41003; person gone 41004
  manifest: |
    user { 'same': ensure => present, uid => 41010 }
    user { 'ann': groups => 'g2', gid => ['g1', 'ann'], password_max_age => -1 }
    user { 'bob': comment => '', groups => [], password => '' }
    user { 'cat': gid => 41202, expiry => '2040-01-01', password_min_age => '3' }
    user { 'bare': }
    group { 'bare': }
    user { 'gone': ensure => absent, uid => 5, shell => '/no/such' }
    group { 'g1': gid => 41209 }
  observe: getent passwd same ann bob cat bare gone; getent group g1 g2 bare gone; getent shadow ann bob cat | cut -d ':' -f 1,2,4-8
  expect:
    exits: [2, 0]
    state: |
      same:x:41010:41200::/home/same:/bin/sh
      ann:x:41001:41001::/home/ann:/bin/sh
      bob:x:41002:41002::/home/bob:/bin/sh
      cat:x:41003:41202::/home/cat:/bin/sh
      g1:x:41209:ann
      g2:x:41202:ann
      bare:x:41203:
      ann:!:0::7::
      bob::0:99999:7::
      cat:!:3:99999:7::25567

- name: group-file-with-an-odd-line
  setup: echo 'broken:x:none:' >>/etc/group; echo 'empty:x::' >>/etc/group
  manifest: |
    group { 'root': forcelocal => true, gid => 0 }
    user { 'root': forcelocal => true, groups => [] }
  observe: getent group root
  expect:
    exits: [0, 0]
    state: |
      root:x:0:
