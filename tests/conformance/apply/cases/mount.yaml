- name: mounted-and-defined
  forge: [mount_core]
  setup: mkdir b c; echo '# a note' >/etc/fstab
  manifest: |
    Mount { device => 'tmpfs', fstype => 'tmpfs' }
    file { '/srv/t/a': ensure => directory }
    -> mount { '/srv/t/a': ensure => mounted, options => 'size=1m,noexec' }
    mount { '/srv/t/b': ensure => defined, options => 'size=2m', dump => 1, pass => 2 }
    mount { '/srv/t/c/': ensure => unmounted }
  observe: entries /etc/fstab; grep note /etc/fstab; findmnt -rn -t tmpfs -o TARGET,VFS-OPTIONS,SIZE | grep ^/srv/t
  expect:
    exits: [2, 0]
    state: |
      tmpfs /srv/t/a tmpfs size=1m,noexec 0 0
      tmpfs /srv/t/b tmpfs size=2m 1 2
      tmpfs /srv/t/c tmpfs defaults 0 0
      # a note
      /srv/t/a rw,noexec,relatime 1M

- name: unmount-remove-remount
  forge: [mount_core]
  setup: |
    : >/etc/fstab
    for d in unmounted absent resized present; do mkdir $d; echo "tmpfs /srv/t/$d tmpfs size=1m 0 0" >>/etc/fstab; mount /srv/t/$d; touch $d/data; done
  manifest: |
    mount { '/srv/t/unmounted': ensure => unmounted }
    mount { '/srv/t/absent': ensure => absent }
    mount { '/srv/t/resized': ensure => mounted, options => 'size=3m' }
    mount { '/srv/t/present': ensure => present }
  observe: entries /etc/fstab; findmnt -rn -t tmpfs -o TARGET,SIZE | grep ^/srv/t; ls -d */data
  expect:
    exits: [2, 0]
    state: |
      tmpfs /srv/t/unmounted tmpfs size=1m 0 0
      tmpfs /srv/t/resized tmpfs size=3m 0 0
      tmpfs /srv/t/present tmpfs size=1m 0 0
      /srv/t/resized 3M
      /srv/t/present 1M
      present/data
      resized/data

- name: missing-mount-point-and-files-below
  forge: [mount_core]
  setup: mkdir a; echo -n >/etc/fstab
  manifest: |
    Mount { ensure => mounted, device => 'tmpfs', fstype => 'tmpfs', options => 'size=1m' }
    file { '/srv/t/a/data': content => 'x' }
    mount { ['/srv/t/a', '/srv/t/none']: }
  observe: entries /etc/fstab; findmnt -rn -t tmpfs -o TARGET,SIZE | grep ^/srv/t; show a/data
  expect:
    exits: [6, 6]
    state: |
      tmpfs /srv/t/a tmpfs size=1m 0 0
      tmpfs /srv/t/none tmpfs size=1m 0 0
      /srv/t/a 1M
      a/data 0644 root:root 'x'

- name: absent-old-path-is-now-a-link
  forge: [mount_core]
  setup: mkdir new; echo 'tmpfs /srv/t/new tmpfs size=1m 0 0' >/etc/fstab; mount new; touch new/data; ln -s new old
  manifest: |
    mount { '/srv/t/old': ensure => absent }
  observe: findmnt -rn -o TARGET | grep ^/srv/t; ls new
  expect:
    exits: [0, 0]
    state: |
      /srv/t/new
      data

- name: device-with-an-escaped-space
  flaps: true
  forge: [mount_core]
  setup: mkdir at 'my share'; touch 'my share/data'; echo -n >/etc/fstab
  manifest: |
    mount { '/srv/t/at': ensure => mounted, device => '/srv/t/my\040share', fstype => none, options => bind }
  observe: entries /etc/fstab; ls at
  expect:
    exits: [2, 2]
    state: |
      /srv/t/my\040share /srv/t/at none bind 0 0
      data

- name: never-through-a-link
  forge: [mount_core]
  setup: |
    mkdir new; echo 'tmpfs /srv/t/new tmpfs size=1m 0 0' >/etc/fstab; mount new; touch new/data; ln -s new a; ln -s new b; ln -s /srv/t up
    printf 'tmpfs /srv/t/%s tmpfs ro 0 0\n' a b up/new >>/etc/fstab
  manifest: |
    Mount { device => tmpfs, fstype => tmpfs, atboot => false }
    mount { '/srv/t/a': ensure => unmounted; '/srv/t/b': ensure => present, options => 'ro,size=2m'; '/srv/t/up/new': ensure => absent }
  observe: findmnt -rn -o TARGET,VFS-OPTIONS | grep ^/srv/t; ls new; entries /etc/fstab
  expect:
    exits: [2, 0]
    state: |
      /srv/t/new rw,relatime
      data
      tmpfs /srv/t/new tmpfs size=1m 0 0
      tmpfs /srv/t/a tmpfs ro 0 0
      tmpfs /srv/t/b tmpfs ro,size=2m 0 0

- name: backslashes-and-other-systems
  flaps: true
  forge: [mount_core]
  setup: echo -n >/etc/fstab
  manifest: |
    mount { '/srv/t/share': ensure => present, device => '\\\\server\share', fstype => cifs, options => 'user=a\040b', atboot => true, blockdevice => '-' }
  observe: entries /etc/fstab
  expect:
    exits: [2, 0]
    state: |
      \\server\share /srv/t/share cifs user=a\040b 0 0
