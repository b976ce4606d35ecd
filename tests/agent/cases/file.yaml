- name: followed-links
  setup: for n in 1 2 3 4; do echo "t$n" >target$n; ln -s target$n link$n; done; ln -s nowhere dangling; person ann 41001
  manifest: |
    File { links => follow }
    file { '/srv/t/link1': content => "new\n", mode => '0640' }
    file { '/srv/t/link2': owner => 'ann' }
    file { '/srv/t/link3': ensure => absent }
    file { '/srv/t/link4': ensure => file, content => "t4\n" }
    file { '/srv/t/dangling': ensure => file, content => 'x' }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      dangling 0644 root:root 'x'
      link1 0640 root:root 'new\n'
      link2 root:root -> target2
      link4 root:root -> target4
      target1 0644 root:root 't1\n'
      target2 0644 ann:root 't2\n'
      target3 0644 root:root 't3\n'
      target4 0644 root:root 't4\n'

- name: symbolic-modes-on-new-and-in-trees
  setup: mkdir -p tree/sub shared; touch tree/a tree/run tree/sub/b; chmod 700 tree/run; chmod 2775 shared; echo x >old; chmod 4755 old; echo x >bare
  manifest: |
    file { '/srv/t/a': content => 'x', mode => 'u=rw,go=' }
    file { '/srv/t/b': ensure => file, mode => 'g+w' }
    file { '/srv/t/c': ensure => directory, mode => 'o-rx' }
    file { '/srv/t/d': ensure => directory, mode => 'u=rw,g=r,o=' }
    file { '/srv/t/e': content => 'x', mode => 'a+x' }
    file { '/srv/t/tree': recurse => true, mode => 'go-rwx,g+rX' }
    file { '/srv/t/shared/sub': ensure => directory }
    file { '/srv/t/old': mode => 'u=rwx' }
    file { '/srv/t/bare': mode => '+x' }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      a 0600 root:root 'x'
      b 0664 root:root ''
      bare 0755 root:root 'x\n'
      c/ 0750 root:root
      d/ 0640 root:root
      e 0755 root:root 'x'
      old 4755 root:root 'x\n'
      shared/ 2775 root:root
      shared/sub/ 2755 root:root
      tree/ 0750 root:root
      tree/a 0640 root:root ''
      tree/run 0750 root:root ''
      tree/sub/ 0750 root:root
      tree/sub/b 0640 root:root ''

- name: trees-and-sources
  setup: |
    mkdir -p /srv/src/{sub,.git} p/sub p/gone p/was-dir l/sub; echo a >/srv/src/a; echo b >/srv/src/sub/b; echo c >/srv/src/c.bak; echo h >/srv/src/.git/HEAD; echo w >/srv/src/was-dir
    touch p/stray p/sub/stray p/gone/x p/keep.bak l/a l/sub/b; chmod 700 /srv/src/sub; chmod 600 /srv/src/a; ln -s /etc/hostname l/link
  manifest: |
    file { '/srv/t/p': source => '/srv/src', recurse => true, purge => true, force => true, ignore => ['*.bak', '.git'] }
    file { '/srv/t/q': source => '/srv/src', recurse => true, source_permissions => use_when_creating, ignore => '.*' }
    file { '/srv/t/l': ensure => directory, recurse => true, recurselimit => 1, purge => true }
    file { '/srv/t/links': ensure => link, target => '/srv/src', recurse => true, ignore => '.git' }
    file { '/srv/t/single': source => '/srv/src/a', recurse => true }
    file { '/srv/t/overruled': ensure => directory, source => '/srv/src/a' }
  observe: show
  expect:
    exits: [2, 2]
    state: |
      l/ 0755 root:root
      l/sub/ 0755 root:root
      l/sub/b 0644 root:root ''
      links/ 0755 root:root
      links/a root:root -> /srv/src/a
      links/c.bak root:root -> /srv/src/c.bak
      links/sub/ 0755 root:root
      links/sub/b root:root -> /srv/src/sub/b
      links/was-dir root:root -> /srv/src/was-dir
      overruled 0644 root:root 'a\n'
      p/ 0755 root:root
      p/a 0644 root:root 'a\n'
      p/keep.bak 0644 root:root ''
      p/sub/ 0755 root:root
      p/sub/b 0644 root:root 'b\n'
      p/was-dir 0644 root:root 'w\n'
      q/ 0755 root:root
      q/a 0600 root:root 'a\n'
      q/c.bak 0644 root:root 'c\n'
      q/sub/ 0700 root:root
      q/sub/b 0644 root:root 'b\n'
      q/was-dir 0644 root:root 'w\n'
      single 0644 root:root 'a\n'

- name: purge-above-a-declared-file
  setup: mkdir -p d/sub e/sub; touch {d,e}/sub/{kept,stray}
  manifest: |
    file { '/srv/t/d': ensure => directory, recurse => true, purge => true }
    file { '/srv/t/d/sub/kept': ensure => file }
    file { '/srv/t/e': ensure => directory, recurse => true, purge => true, force => true }
    file { '/srv/t/e/sub/kept': ensure => file }
  observe: show
  expect:
    exits: [6, 6]
    state: |
      d/ 0755 root:root
      d/sub/ 0755 root:root
      d/sub/kept 0644 root:root ''
      e/ 0755 root:root

- name: odd-corners
  setup: mkfifo fifo fifo2; echo x >kept; echo x >linked; ln linked hard; ln -s linked live; mkdir -p dir full/sub; echo x >full/sub/f; echo old >dated; echo new >/srv/src; touch -d 2001-01-01 /srv/src;
    echo x >t
  manifest: |
    file { '/srv/t/fifo': ensure => absent }
    file { '/srv/t/fifo2': content => 'x' }
    file { '/srv/t/kept': ensure => absent, replace => false }
    file { '/srv/t/linked': content => 'new' }
    file { '/srv/t/live': ensure => link, target => 'kept', replace => false }
    file { '/srv/t/full': ensure => absent, force => true, backup => '.bak' }
    file { '/srv/t/dated': source => '/srv/src', checksum => mtime }
    file { '/srv/t/t': content => 'y', backup => true }
    file { '/srv/t/dir': ensure => directory, content => 'ignored' }
    file { '/srv/t/a/../dots': content => 'x' }
    file { '/srv/t/empty': ensure => file, validate_cmd => '/bin/false %' }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      dated 0644 root:root 'old\n'
      dir/ 0755 root:root
      dots 0644 root:root 'x'
      empty 0644 root:root ''
      fifo2 0644 root:root 'x'
      full.bak/ 0755 root:root
      full.bak/sub/ 0755 root:root
      full.bak/sub/f 0644 root:root 'x\n'
      hard 0644 root:root 'x\n'
      kept 0644 root:root 'x\n'
      linked 0644 root:root 'new'
      live root:root -> linked
      t 0644 root:root 'y'
      t.puppet-bak 0644 root:root 'x\n'

- name: tidy-matches-classes
  setup: mkdir d; touch d/a1 d/b1 d/c1 'd/*'
  manifest: |
    tidy { '/srv/t/d': recurse => true, matches => ['[^ab]1', '\*'] }
  observe: find . | sort
  expect:
    exits: [2, 0]
    state: |
      .
      ./d
      ./d/a1
      ./d/b1

- name: tidy-matches-with-a-folder
  setup: mkdir -p d/sub; touch d/sub/x.log d/y.log d/.z.log d/sub/k
  manifest: |
    tidy { '/srv/t/d': recurse => true, matches => ['sub/*.log', '*z.log', '{y,q}.log'] }
  observe: find . | sort
  expect:
    exits: [2, 0]
    state: |
      .
      ./d
      ./d/sub
      ./d/sub/k
      ./d/sub/x.log
      ./d/y.log

- name: ignore-globs
  setup: mkdir d; touch d/a1 d/b1 d/c1 d/x.keep d/y.save d/.h.keep
  manifest: |
    file { '/srv/t/d': recurse => true, purge => true, ignore => ['[^ab]1', '*.{keep,save}'] }
  observe: find . | sort
  expect:
    exits: [2, 0]
    state: |
      .
      ./d
      ./d/c1

- name: purge-and-a-failed-source
  setup: mkdir d; touch d/precious
  manifest: |
    file { '/srv/t/d': ensure => directory, source => '/srv/t/missing', recurse => true, purge => true }
  observe: find . | sort
  expect:
    exits: [4, 4]
    state: |
      .
      ./d
      ./d/precious
