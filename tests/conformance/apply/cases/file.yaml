- name: content-create-change-keep
  setup: |
    echo old >changed; chmod 600 changed; echo same >same; echo keep >kept; echo gone >emptied; echo x >removed
  manifest: |
    file { '/srv/t/new': content => "one\ntwo" }
    file { '/srv/t/changed': content => "new\n" }
    file { '/srv/t/same': content => "same\n" }
    file { '/srv/t/kept': ensure => file }
    file { '/srv/t/empty': ensure => file }
    file { '/srv/t/emptied': content => '' }
    file { ['/srv/t/removed', '/srv/t/never-there']: ensure => absent }
    file { 'by title': path => '/srv/t/by-path', content => 'p' }
    file { '/srv/t//slashes/': ensure => directory }
    file { '/srv/t/mode-only': mode => '0600', owner => 'root' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      by-path 0644 root:root 'p'
      changed 0600 root:root 'new\n'
      emptied 0644 root:root ''
      empty 0644 root:root ''
      kept 0644 root:root 'keep\n'
      new 0644 root:root 'one\ntwo'
      same 0644 root:root 'same\n'
      slashes/ 0755 root:root

- name: ensure-present-on-each-kind
  setup: |
    mkdir dir dir2; echo t >target; ln -s target link; ln -s target link2; ln -s nowhere dangling; echo old >file
  manifest: |
    file { ['/srv/t/dir', '/srv/t/link', '/srv/t/dangling', '/srv/t/missing']: ensure => present }
    file { ['/srv/t/dir2', '/srv/t/link2', '/srv/t/file', '/srv/t/missing2']: ensure => present, content => "new\n" }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      dangling root:root -> nowhere
      dir/ 0755 root:root
      dir2/ 0755 root:root
      file 0644 root:root 'new\n'
      link root:root -> target
      link2 root:root -> target
      missing 0644 root:root ''
      missing2 0644 root:root 'new\n'
      target 0644 root:root 't\n'

- name: drift-is-corrected
  setup: person ann 41001
  manifest: |
    file { '/srv/t/a': content => "abc\n", mode => '0640', owner => 'ann', group => 'ann' }
    file { '/srv/t/d': ensure => directory, mode => '0750' }
    file { '/srv/t/l': ensure => link, target => '/srv/t/a' }
    file { '/srv/t/same-size-and-time': content => 'right' }
  between: |
    chown root a; chmod 777 a d; ln -sfn /etc l
    touch -r same-size-and-time /srv/stamp; printf wrong >same-size-and-time; touch -r /srv/stamp same-size-and-time
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      a 0640 ann:ann 'abc\n'
      d/ 0750 root:root
      l root:root -> /srv/t/a
      same-size-and-time 0644 root:root 'right'

- name: numeric-modes
  setup: |
    echo x >existing; mkdir existing-dir; chmod 2775 existing-dir
  manifest: |
    file { '/srv/t/three': ensure => file, mode => '640' }
    file { '/srv/t/setuid': content => 'x', mode => '4755' }
    file { '/srv/t/none': content => 'x', mode => '0000' }
    file { '/srv/t/existing': mode => '2750' }
    file { '/srv/t/dir-644': ensure => directory, mode => '0644' }
    file { '/srv/t/dir-640': ensure => directory, mode => '0640' }
    file { '/srv/t/dir-622': ensure => directory, mode => '0622' }
    file { '/srv/t/sticky': ensure => directory, mode => '1777' }
    file { '/srv/t/existing-dir': ensure => directory, mode => '0755' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      dir-622/ 0722 root:root
      dir-640/ 0750 root:root
      dir-644/ 0755 root:root
      existing 2750 root:root 'x\n'
      existing-dir/ 0755 root:root
      none 0000 root:root 'x'
      setuid 4755 root:root 'x'
      sticky/ 1777 root:root
      three 0640 root:root ''

- name: symbolic-modes-on-existing
  setup: |
    for f in a b c d e f g; do echo x >$f; chmod 640 $f; done; chmod 740 e; mkdir -m 700 dir dir2
  manifest: |
    file { '/srv/t/a': mode => 'u+x,o+r' }
    file { '/srv/t/b': mode => 'a=r' }
    file { '/srv/t/c': mode => 'g-r,o=u' }
    file { ['/srv/t/d', '/srv/t/e', '/srv/t/dir']: mode => 'a+X' }
    file { '/srv/t/f': mode => 'u=rwxs,g=rx,o=' }
    file { '/srv/t/g': mode => 'ug=rw,o-rwx' }
    file { '/srv/t/dir2': mode => 'g+rs,o+t' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      a 0744 root:root 'x\n'
      b 0444 root:root 'x\n'
      c 0606 root:root 'x\n'
      d 0640 root:root 'x\n'
      dir/ 0711 root:root
      dir2/ 3740 root:root
      e 0751 root:root 'x\n'
      f 4750 root:root 'x\n'
      g 0660 root:root 'x\n'

- name: integer-mode-rejects-the-catalog
  manifest: |
    file { '/srv/t/before': content => 'x' }
    file { '/srv/t/bad': content => 'x', mode => if find_file('/srv/fixed') { '0644' } else { 0644 } }
  between: touch /srv/fixed
  observe: show; log
  expect:
    exits: [1, 2]
    state: ''
    second_state: |
      bad 0644 root:root 'x'
      before 0644 root:root 'x'

- name: owner-and-group
  setup: |
    person ann 41001; person bob 41002; echo x >kept-owner; chown ann:bob kept-owner; chmod 604 kept-owner
    echo x >group-only; chown ann group-only
  manifest: |
    file { '/srv/t/names': content => 'x', owner => 'ann', group => 'bob' }
    file { '/srv/t/numbers': content => 'x', owner => 41002, group => '41001' }
    file { '/srv/t/unnamed-ids': ensure => directory, owner => 45555, group => 45556 }
    file { '/srv/t/kept-owner': content => 'rewritten' }
    file { '/srv/t/setuid': content => 'x', owner => 'ann', mode => '4755' }
    file { '/srv/t/group-only': group => 'bob' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      group-only 0644 ann:bob 'x\n'
      kept-owner 0604 ann:bob 'rewritten'
      names 0644 ann:bob 'x'
      numbers 0644 bob:ann 'x'
      setuid 4755 ann:root 'x'
      unnamed-ids/ 0755 45555:45556

- name: unknown-owner-fails-that-file
  setup: echo old >existing
  manifest: |
    file { '/srv/t/a': content => 'x', owner => 'nobody-such' } -> exec { '/usr/bin/mark after owner': }
    file { '/srv/t/existing': group => 'nobody-such', mode => '0600' } -> exec { '/usr/bin/mark after group': }
    file { '/srv/t/c': content => 'x' }
  observe: show existing c; log
  expect:
    exits: [6, 4]
    state: |
      existing 0600 root:root 'old\n'
      c 0644 root:root 'x'

- name: links
  setup: |
    person ann 41001; echo t >target; ln -s old repointed; echo f >was-file; ln -s target unlinked; mkdir dir; ln -s dir dirlink
  manifest: |
    file { '/srv/t/absolute': ensure => link, target => '/srv/t/target', owner => 'ann', mode => '0600' }
    file { '/srv/t/relative': ensure => link, target => '../t/target' }
    file { '/srv/t/dangling': ensure => link, target => '/srv/nowhere' }
    file { '/srv/t/short-form': ensure => '/srv/t/target' }
    file { '/srv/t/target-only': target => '/srv/t/target' }
    file { ['/srv/t/repointed', '/srv/t/was-file']: ensure => link, target => 'target' }
    file { ['/srv/t/unlinked', '/srv/t/dirlink']: ensure => absent }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      absolute ann:root -> /srv/t/target
      dangling root:root -> /srv/nowhere
      dir/ 0755 root:root
      relative root:root -> ../t/target
      repointed root:root -> target
      short-form root:root -> /srv/t/target
      target 0644 root:root 't\n'
      target-only root:root -> /srv/t/target
      was-file root:root -> target

- name: links-follow-or-manage
  setup: |
    for n in 1 2 3 4; do echo "t$n" >target$n; ln -s target$n link$n; done; mkdir real; ln -s real dirlink
  manifest: |
    file { '/srv/t/link1': ensure => file, content => "new\n" }
    file { '/srv/t/link2': mode => '0600', links => follow }
    file { '/srv/t/link3': mode => '0600' }
    file { '/srv/t/copy-managed': source => '/srv/t/link4' }
    file { '/srv/t/copy-followed': source => '/srv/t/link4', links => follow }
    file { '/srv/t/dirlink': ensure => directory, links => follow, mode => '0700' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      copy-followed 0644 root:root 't4\n'
      copy-managed root:root -> target4
      dirlink root:root -> real
      link1 0644 root:root 'new\n'
      link2 root:root -> target2
      link3 root:root -> target3
      link4 root:root -> target4
      real/ 0700 root:root
      target1 0644 root:root 't1\n'
      target2 0600 root:root 't2\n'
      target3 0644 root:root 't3\n'
      target4 0644 root:root 't4\n'

- name: changing-kind-without-force
  setup: |
    mkdir to-absent to-file to-link empty-to-absent; touch to-absent/x to-file/x to-link/x; echo f >to-dir; ln -s /etc link-to-dir
  manifest: |
    file { ['/srv/t/to-absent', '/srv/t/empty-to-absent']: ensure => absent }
    file { '/srv/t/to-file': ensure => file, content => 'x' }
    file { '/srv/t/to-link': ensure => link, target => '/etc' }
    file { ['/srv/t/to-dir', '/srv/t/link-to-dir']: ensure => directory }
  observe: show; log
  expect:
    exits: [6, 6]
    state: |
      empty-to-absent/ 0755 root:root
      link-to-dir/ 0755 root:root
      to-absent/ 0755 root:root
      to-absent/x 0644 root:root ''
      to-dir/ 0755 root:root
      to-file/ 0755 root:root
      to-file/x 0644 root:root ''
      to-link/ 0755 root:root
      to-link/x 0644 root:root ''

- name: changing-kind-with-force
  setup: |
    mkdir -p to-absent/deep to-file to-link outside; touch to-absent/deep/x to-file/x to-link/x outside/safe; ln -s ../outside to-absent/out
  manifest: |
    File { force => true }
    file { '/srv/t/to-absent': ensure => absent }
    file { '/srv/t/to-file': ensure => file, content => 'x' }
    file { '/srv/t/to-link': ensure => link, target => '/srv/t/outside' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      outside/ 0755 root:root
      outside/safe 0644 root:root ''
      to-file 0644 root:root 'x'
      to-link root:root -> /srv/t/outside

- name: missing-parent
  setup: echo x >plain
  manifest: |
    file { '/srv/t/no/file': content => 'x' }
    file { '/srv/t/no2/a/dir': ensure => directory, recurse => true }
    file { '/srv/t/no3/link': ensure => link, target => '/etc' }
    file { '/srv/t/no4/gone': ensure => absent }
    file { '/srv/t/plain/below': content => 'x' }
    file { ['/srv/t/yes/a/b', '/srv/t/yes', '/srv/t/yes/a']: ensure => directory }
  observe: show; log
  expect:
    exits: [6, 4]
    state: |
      plain 0644 root:root 'x\n'
      yes/ 0755 root:root
      yes/a/ 0755 root:root
      yes/a/b/ 0755 root:root

- name: source-forms
  files:
    m/files/a.txt: |
      from module
    m/files/sub/b c.txt: |
      spaced
    m/files/run.sh: |
      #!/bin/sh
  setup: |
    person ann 41001; echo local >/srv/local; chown ann:ann /srv/local; chmod 750 /srv/local; echo old >replaced
  manifest: |
    file { ['/srv/t/module', '/srv/t/replaced']: source => 'puppet:///modules/m/a.txt' }
    file { '/srv/t/spaced': source => 'puppet:///modules/m/sub/b c.txt' }
    file { '/srv/t/script': ensure => file, source => 'puppet:///modules/m/run.sh' }
    file { '/srv/t/path': source => '/srv/local' }
    file { '/srv/t/uri': source => 'file:///srv/local', mode => '0600' }
    file { '/srv/t/with-permissions': source => '/srv/local', source_permissions => use }
    file { '/srv/t/dir-without-recurse': source => 'puppet:///modules/m/sub' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      dir-without-recurse/ 0755 root:root
      module 0644 root:root 'from module\n'
      path 0644 root:root 'local\n'
      replaced 0644 root:root 'from module\n'
      script 0644 root:root '#!/bin/sh\n'
      spaced 0644 root:root 'spaced\n'
      uri 0600 root:root 'local\n'
      with-permissions 0750 ann:ann 'local\n'

- name: several-sources
  files:
    m/files/second: |
      second
    m/files/third: |
      third
  setup: echo old >none-exists
  manifest: |
    file { '/srv/t/first-found': source => ['puppet:///modules/m/first', 'puppet:///modules/m/second', 'puppet:///modules/m/third'] }
    file { '/srv/t/mixed': source => ['/srv/later', 'puppet:///modules/nomodule/x', 'puppet:///modules/m/third'] }
    file { '/srv/t/none-exists': source => ['/srv/no1', 'puppet:///modules/m/no2'], mode => '0600' }
    file { '/srv/t/absent-needs-its-source': ensure => absent, source => '/srv/no3' }
  between: echo later >/srv/later
  observe: show; log
  expect:
    exits: [6, 6]
    state: |
      first-found 0644 root:root 'second\n'
      mixed 0644 root:root 'third\n'
      none-exists 0644 root:root 'old\n'
    second_state: |
      first-found 0644 root:root 'second\n'
      mixed 0644 root:root 'later\n'
      none-exists 0644 root:root 'old\n'

- name: source-over-http
  setup: |
    mkdir /srv/www; echo served >/srv/www/a; touch -d 2020-01-01 /srv/www/a
    "$PYTHON" -m http.server -b 127.0.0.1 -d /srv/www 8080 >/dev/null 2>&1 &
    for i in {1..300}; do (: </dev/tcp/127.0.0.1/8080) 2>/dev/null && break; sleep 0.1; done
  manifest: |
    file { '/srv/t/a': ensure => file, source => 'http://127.0.0.1:8080/a', mode => '0640' }
    file { '/srv/t/b': ensure => file, source => ['http://127.0.0.1:8080/missing', 'http://127.0.0.1:8080/a'] }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      a 0640 root:root 'served\n'
      b 0644 root:root 'served\n'

- name: content-with-source-rejects-the-catalog
  setup: echo s >/srv/s
  manifest: |
    file { '/srv/t/before': content => 'x' }
    file { '/srv/t/bad': content => 'x', source => unless find_file('/srv/fixed') { '/srv/s' } }
  between: touch /srv/fixed
  observe: show; log
  expect:
    exits: [1, 2]
    state: ''
    second_state: |
      bad 0644 root:root 'x'
      before 0644 root:root 'x'

- name: recursive-copy
  files:
    m/files/tree/a: |
      a
    m/files/tree/.hidden: |
      h
    m/files/tree/sub/b: |
      b
    m/files/tree/sub/deep/c: |
      c
    m/files/tree/own: |
      from tree
  setup: |
    person ann 41001; mkdir -p d/sub; echo stale >d/a; echo local >d/sub/local; chmod 666 d/sub/local
  manifest: |
    file { '/srv/t/d': ensure => directory, source => 'puppet:///modules/m/tree', recurse => true, owner => 'ann', mode => '0640' }
    file { '/srv/t/d/own': content => "declared\n" }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      d/ 0750 ann:root
      d/.hidden 0640 ann:root 'h\n'
      d/a 0640 ann:root 'a\n'
      d/own 0644 root:root 'declared\n'
      d/sub/ 0750 ann:root
      d/sub/b 0640 ann:root 'b\n'
      d/sub/deep/ 0750 ann:root
      d/sub/deep/c 0640 ann:root 'c\n'
      d/sub/local 0640 ann:root 'local\n'

- name: recurse-remote-leaves-local-files
  setup: |
    mkdir -p /srv/src/{sub,empty} d/sub; echo a >/srv/src/a; echo b >/srv/src/sub/b; chmod 755 /srv/src/a; ln -s a /srv/src/link
    echo local >d/local; echo local >d/sub/local; chmod 666 d/local
  manifest: |
    file { '/srv/t/d': ensure => directory, source => '/srv/src', recurse => remote, mode => '0600' }
    file { '/srv/t/followed': source => '/srv/src', recurse => true, links => follow }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      d/ 0700 root:root
      d/a 0600 root:root 'a\n'
      d/empty/ 0700 root:root
      d/link root:root -> a
      d/local 0666 root:root 'local\n'
      d/sub/ 0700 root:root
      d/sub/b 0600 root:root 'b\n'
      d/sub/local 0644 root:root 'local\n'
      followed/ 0755 root:root
      followed/a 0644 root:root 'a\n'
      followed/empty/ 0755 root:root
      followed/link 0644 root:root 'a\n'
      followed/sub/ 0755 root:root
      followed/sub/b 0644 root:root 'b\n'

- name: recurselimit
  setup: |
    for d in zero one two /srv/src; do mkdir -p $d/a/b; touch $d/f $d/a/f $d/a/b/f; done
  manifest: |
    file { '/srv/t/zero': ensure => directory, recurse => true, recurselimit => 0, mode => '0600' }
    file { '/srv/t/one': ensure => directory, recurse => true, recurselimit => 1, mode => '0600' }
    file { '/srv/t/two': ensure => directory, recurse => true, recurselimit => 2, mode => '0600' }
    file { '/srv/t/copy': source => '/srv/src', recurse => true, recurselimit => 1 }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      copy/ 0755 root:root
      copy/a/ 0755 root:root
      copy/f 0644 root:root ''
      one/ 0700 root:root
      one/a/ 0700 root:root
      one/a/b/ 0755 root:root
      one/a/b/f 0644 root:root ''
      one/a/f 0644 root:root ''
      one/f 0600 root:root ''
      two/ 0700 root:root
      two/a/ 0700 root:root
      two/a/b/ 0700 root:root
      two/a/b/f 0644 root:root ''
      two/a/f 0600 root:root ''
      two/f 0600 root:root ''
      zero/ 0700 root:root
      zero/a/ 0755 root:root
      zero/a/b/ 0755 root:root
      zero/a/b/f 0644 root:root ''
      zero/a/f 0644 root:root ''
      zero/f 0644 root:root ''

- name: purge-keeps-managed-and-directories
  setup: |
    mkdir -p d/{stray-dir,managed-dir} flat; touch d/{stray,.dot,managed,stray-dir/x,managed-dir/x} flat/x; ln -s /etc/hostname d/stray-link
  manifest: |
    file { '/srv/t/d': ensure => directory, recurse => true, purge => true }
    file { '/srv/t/d/managed': }
    file { '/srv/t/d/managed-dir': ensure => directory }
    file { 'elsewhere': path => '/srv/t/d/new', content => 'n' }
    file { '/srv/t/flat': ensure => directory, purge => true }
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      d/ 0755 root:root
      d/managed 0644 root:root ''
      d/managed-dir/ 0755 root:root
      d/managed-dir/x 0644 root:root ''
      d/new 0644 root:root 'n'
      d/stray-dir/ 0755 root:root
      flat/ 0755 root:root
      flat/x 0644 root:root ''

- name: purge-with-force-and-ignore
  setup: |
    mkdir -p d/{stray/deep,.git,holds} outside; touch d/{a.conf,a.keep,stray/deep/x,.git/HEAD,holds/b.keep,holds/c} outside/x; ln -s ../outside d/link
  manifest: |
    file { '/srv/t/d': ensure => directory, recurse => true, purge => true, force => true, ignore => ['*.keep', '.git'] }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      d/ 0755 root:root
      d/.git/ 0755 root:root
      d/.git/HEAD 0644 root:root ''
      d/a.keep 0644 root:root ''
      outside/ 0755 root:root
      outside/x 0644 root:root ''

- name: sourceselect
  files:
    m/files/one/a: |
      one
    m/files/one/sub/x: |
      one
    m/files/two/a: |
      two
    m/files/two/b: |
      two
    m/files/two/sub/y: |
      two
  manifest: |
    $sources = ['puppet:///modules/m/none', 'puppet:///modules/m/one', 'puppet:///modules/m/two']
    file { '/srv/t/first': ensure => directory, recurse => true, source => $sources }
    file { '/srv/t/all': ensure => directory, recurse => true, source => $sources, sourceselect => all }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      all/ 0755 root:root
      all/a 0644 root:root 'one\n'
      all/b 0644 root:root 'two\n'
      all/sub/ 0755 root:root
      all/sub/x 0644 root:root 'one\n'
      all/sub/y 0644 root:root 'two\n'
      first/ 0755 root:root
      first/a 0644 root:root 'one\n'
      first/sub/ 0755 root:root
      first/sub/x 0644 root:root 'one\n'

- name: replace-false
  setup: |
    echo mine >a; echo mine >b; ln -s old l; echo src >/srv/src; echo mine >not-a-link
  manifest: |
    File { replace => false }
    file { '/srv/t/a': content => 'theirs', mode => '0600' }
    file { ['/srv/t/b', '/srv/t/new-from-source']: source => '/srv/src' }
    file { '/srv/t/new': content => 'first' }
    file { ['/srv/t/l', '/srv/t/not-a-link']: ensure => link, target => 'new' }
  between: echo edited >new
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      a 0600 root:root 'mine\n'
      b 0644 root:root 'mine\n'
      l root:root -> new
      new 0644 root:root 'first'
      new-from-source 0644 root:root 'src\n'
      not-a-link 0644 root:root 'mine\n'
    second_state: |
      a 0600 root:root 'mine\n'
      b 0644 root:root 'mine\n'
      l root:root -> new
      new 0644 root:root 'edited\n'
      new-from-source 0644 root:root 'src\n'
      not-a-link 0644 root:root 'mine\n'

- name: backup-by-suffix
  setup: |
    for f in a same gone linked plain; do echo "old $f" >$f; done; chmod 640 a; echo older >a.bak
  manifest: |
    file { '/srv/t/a': content => 'new', backup => '.bak' }
    file { '/srv/t/same': content => "old same\n", backup => '.bak' }
    file { '/srv/t/gone': ensure => absent, backup => '.orig' }
    file { '/srv/t/linked': ensure => link, target => 'a', backup => '.bak' }
    file { '/srv/t/fresh': content => 'new', backup => '.bak' }
    file { '/srv/t/plain': content => 'new', backup => false }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      a 0640 root:root 'new'
      a.bak 0640 root:root 'old a\n'
      fresh 0644 root:root 'new'
      gone.orig 0644 root:root 'old gone\n'
      linked root:root -> a
      linked.bak 0644 root:root 'old linked\n'
      plain 0644 root:root 'new'
      same 0644 root:root 'old same\n'

- name: backup-to-a-local-filebucket
  setup: echo precious >a; echo removed >b; echo unsaved >c
  manifest: |
    filebucket { 'local': path => '/srv/bucket' }
    file { '/srv/t/a': content => 'new', backup => 'local' }
    file { '/srv/t/b': ensure => absent, backup => 'local' }
    file { '/srv/t/c': content => 'new' }
  observe: show; cd /srv/bucket && grep -r '' --include=contents . | sort
  expect:
    exits: [2, 0]
    state: |
      a 0644 root:root 'new'
      c 0644 root:root 'new'
      ./6/b/9/5/7/4/3/f/6b95743f7339e0aff16c1d1b9f453711ffcdc3fed9b6787af264f9601c4e2961/contents:removed
      ./a/3/7/2/1/4/6/7/a37214679d4cdc0b4724e05883a60eb979d19dd3a394438f17ef85846fadcee0/contents:precious

- name: validate-cmd
  setup: |
    echo 'ok old' | tee accepted refused >/dev/null; echo 'bad but unchanged' >same; echo 'ok source' >/srv/src
  manifest: |
    File { validate_cmd => '/usr/bin/grep -q ^ok %' }
    file { '/srv/t/accepted': content => "ok new\n" }
    file { ['/srv/t/refused', '/srv/t/refused-new']: content => "bad\n" }
    file { '/srv/t/same': content => "bad but unchanged\n" }
    file { '/srv/t/sourced': source => '/srv/src' }
    file { '/srv/t/token': content => "100%\n", validate_cmd => '/usr/bin/grep -q 100% @@', validate_replacement => '@@' }
    exec { '/usr/bin/mark after refused': require => File['/srv/t/refused'] }
  observe: show; log
  expect:
    exits: [6, 4]
    state: |
      accepted 0644 root:root 'ok new\n'
      refused 0644 root:root 'ok old\n'
      same 0644 root:root 'bad but unchanged\n'
      sourced 0644 root:root 'ok source\n'
      token 0644 root:root '100%\n'

- name: binary-and-unicode-content
  setup: |
    printf 'caf\351\0\377\r\n' >/srv/latin1; printf '\377\376old' >was-binary; seq 200000 >/srv/big
  manifest: |
    file { '/srv/t/binary': content => Binary('AAH/gMMo') }
    file { '/srv/t/binary-file': content => binary_file('/srv/latin1') }
    file { '/srv/t/sourced': source => '/srv/latin1' }
    file { '/srv/t/was-binary': content => "snow \u2603 \u{1F600}\r\n" }
    file { '/srv/t/naïve name [1]': content => 'é' }
    file { '/srv/t/big': source => '/srv/big' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      big 0644 root:root 1288895 bytes, sha256 5af7b95208fdcff454bab3f5eddf567a688a3796c703d4fef91072e38645c062
      binary 0644 root:root '\x00\x01\xff\x80\xc3('
      binary-file 0644 root:root 'caf\xe9\x00\xff\r\n'
      naïve name [1] 0644 root:root '\xc3\xa9'
      sourced 0644 root:root 'caf\xe9\x00\xff\r\n'
      was-binary 0644 root:root 'snow \xe2\x98\x83 \xf0\x9f\x98\x80\r\n'

- name: checksum-value
  setup: echo good >/srv/src; echo other >/srv/other; echo good >already; echo old >mismatch
  manifest: |
    File { ensure => file, checksum => sha256, checksum_value => sha256("good\n") }
    file { '/srv/t/a': source => '/srv/src' }
    file { ['/srv/t/already', '/srv/t/mismatch']: source => '/srv/other' }
  observe: show; log
  expect:
    exits: [6, 4]
    state: |
      a 0644 root:root 'good\n'
      already 0644 root:root 'good\n'
      mismatch 0644 root:root 'old\n'

- name: default-acl-of-the-parent
  setup: |
    mkdir team; "$PYTHON" - <<'END'
    import os, struct  # setfacl -d -m u::rwx,g:adm:rwx,g::rx,m::rwx,o::-
    entries = [(1, 7, -1), (4, 5, -1), (8, 7, 4), (16, 7, -1), (32, 0, -1)]
    os.setxattr("team", "system.posix_acl_default", struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries))
    END
  manifest: |
    file { '/srv/t/team/folder': ensure => directory }
    file { '/srv/t/team/log': ensure => file }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      team/ 0755 root:root
      team/folder/ 0770 root:root
      team/log 0660 root:root ''

- name: absent-with-purge-and-no-force
  flaps: true
  setup: mkdir -p old.d/sub; touch old.d/a old.d/sub/b
  manifest: |
    file { '/srv/t/old.d': ensure => absent, recurse => true, purge => true }
  observe: show
  expect:
    exits: [2, 2]
    state: |
      old.d/ 0755 root:root
      old.d/sub/ 0755 root:root

- name: no-proxy-with-an-ipv6-network
  env:
    no_proxy: localhost,127.0.0.1,fd00::/8
  setup: |
    mkdir /srv/www; echo hi >/srv/www/f; "$PYTHON" -m http.server -b 127.0.0.1 -d /srv/www 8000 >/dev/null 2>&1 &
    until curl -s http://127.0.0.1:8000/f; do sleep 0.2; done
  manifest: |
    file { '/srv/t/f': source => 'http://127.0.0.1:8000/f' }
    file { '/srv/t/later': content => 'x' }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      f 0644 root:root 'hi\n'
      later 0644 root:root 'x'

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

- name: acls-of-new-and-edited-files
  forge: [stdlib, inifile]
  setup: |
    mkdir team; echo a | tee team/plain shared >linked; ln linked other-name
    acl default team 1:7:-1 4:5:-1 8:7:4 16:7:-1 32:0:-1; acl access shared 1:6:-1 4:4:-1 8:6:4 16:6:-1 32:0:-1
  manifest: |
    file {
      '/srv/t/team/content': content => 'x';
      '/srv/t/team/empty': content => '';
      '/srv/t/team/present': ensure => present;
      '/srv/t/team/mode': ensure => file, mode => '0640';
      '/srv/t/team/folder': ensure => directory, mode => '0750';
    }
    ['team/plain', 'shared', 'linked'].each |$name| { file_line { $name: path => "/srv/t/${name}", line => 'b' } }
    ini_setting { 'new': path => '/srv/t/team/new.ini', setting => 'a', value => '1' }
  observe: show; for file in team/* shared; do acl access $file; done
  expect:
    exits: [2, 0]
    state: |
      linked 0644 root:root 'a\nb\n'
      other-name 0644 root:root 'a\nb\n'
      shared 0660 root:root 'a\nb\n'
      team/ 0755 root:root
      team/content 0644 root:root 'x'
      team/empty 0644 root:root ''
      team/folder/ 0750 root:root
      team/mode 0640 root:root ''
      team/new.ini 0660 root:root 'a = 1\n'
      team/plain 0644 root:root 'a\nb\n'
      team/present 0660 root:root ''
      team/content (1, 6, -1) (4, 5, -1) (8, 7, 4) (16, 4, -1) (32, 4, -1)
      team/empty (1, 6, -1) (4, 5, -1) (8, 7, 4) (16, 4, -1) (32, 4, -1)
      team/folder (1, 7, -1) (4, 5, -1) (8, 7, 4) (16, 5, -1) (32, 0, -1)
      team/mode (1, 6, -1) (4, 5, -1) (8, 7, 4) (16, 4, -1) (32, 0, -1)
      team/new.ini (1, 6, -1) (4, 5, -1) (8, 7, 4) (16, 6, -1) (32, 0, -1)
      team/plain
      team/present (1, 6, -1) (4, 5, -1) (8, 7, 4) (16, 6, -1) (32, 0, -1)
      shared (1, 6, -1) (4, 4, -1) (8, 6, 4) (16, 6, -1) (32, 0, -1)

- name: source-through-a-proxy
  env:
    http_proxy: http://127.0.0.1:8001
    no_proxy: fd00::/8,10.0.0.0/8,localhost
  setup: |
    mkdir -p /srv/www /srv/proxy/http:/files.example.test; echo direct >/srv/www/f; echo proxied >/srv/proxy/http:/files.example.test/f
    "$PYTHON" -m http.server -b 127.0.0.1 -d /srv/www 8000 >/dev/null 2>&1 &
    "$PYTHON" -m http.server -b 127.0.0.1 -d /srv/proxy 8001 >/dev/null 2>&1 &
    until curl -s --noproxy '*' http://127.0.0.1:8000/ && curl -s --noproxy '*' http://127.0.0.1:8001/; do sleep 0.2; done
  manifest: |
    file { '/srv/t/direct': source => 'http://localhost:8000/f'; '/srv/t/proxied': source => 'http://files.example.test/f' }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      direct 0644 root:root 'direct\n'
      proxied 0644 root:root 'proxied\n'
