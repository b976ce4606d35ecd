- name: authorized-key-create
  forge: [sshkeys_core]
  setup: person ann 41001 -m -k /dev/null -d /srv/t/ann
  manifest: |
    Ssh_authorized_key { ensure => present, user => 'ann' }
    ssh_authorized_key { 'one@example.test': type => 'ssh-ed25519', key => 'AAAAone' }
    ssh_authorized_key { 'two with spaces': type => 'rsa', key => 'AAAAtwo+/==', options => ['no-pty', 'from="192.0.2.1,192.0.2.2"', 'command="echo a b"'] }
  observe: entries ann/.ssh/authorized_keys; stat -c '%n %a %U:%G' ann/.ssh ann/.ssh/authorized_keys
  expect:
    exits: [2, 0]
    state: |
      ssh-ed25519 AAAAone one@example.test
      no-pty,from="192.0.2.1,192.0.2.2",command="echo a b" ssh-rsa AAAAtwo+/== two with spaces
      ann/.ssh 700 ann:ann
      ann/.ssh/authorized_keys 600 ann:ann

- name: authorized-key-change-remove
  forge: [sshkeys_core]
  setup: |
    person ann 41001 -m -k /dev/null -d /srv/t/ann; mkdir ann/.ssh
    printf '%s\n' 'ssh-rsa AAAAhand by-hand' 'no-pty ssh-rsa AAAAold rotated' 'ssh-rsa AAAAgone gone' 'ssh-rsa AAAAnameless' >ann/.ssh/authorized_keys; chown -R ann ann
  manifest: |
    Ssh_authorized_key { user => 'ann' }
    ssh_authorized_key { 'rotated': type => 'ssh-ed25519', key => 'AAAAnew' }
    ssh_authorized_key { 'gone': ensure => absent }
    ssh_authorized_key { 'elsewhere': type => 'ssh-rsa', key => 'AAAAelse', target => '/srv/t/ann/other_keys' }
  observe: entries ann/.ssh/authorized_keys; entries ann/other_keys; stat -c '%n %a %U' ann/.ssh/authorized_keys ann/other_keys
  expect:
    exits: [2, 0]
    state: |
      ssh-rsa AAAAhand by-hand
      ssh-ed25519 AAAAnew rotated
      ssh-rsa AAAAnameless
      ssh-rsa AAAAelse elsewhere
      ann/.ssh/authorized_keys 600 ann
      ann/other_keys 600 ann

- name: user-purges-ssh-keys
  forge: [sshkeys_core]
  setup: |
    person ann 41001 -m -k /dev/null -d /srv/t/ann; mkdir ann/.ssh
    printf '%s\n' 'ssh-rsa AAAAstray stray' 'ssh-rsa AAAAkept kept' 'ssh-rsa AAAAnameless' >ann/.ssh/authorized_keys; chown -R ann ann
  manifest: |
    user { 'ann': ensure => present, home => '/srv/t/ann', purge_ssh_keys => true }
    ssh_authorized_key { 'kept': user => 'ann', type => 'ssh-rsa', key => 'AAAAkept' }
  observe: entries ann/.ssh/authorized_keys
  expect:
    exits: [2, 0]
    state: |
      ssh-rsa AAAAkept kept

- name: known-hosts
  forge: [sshkeys_core]
  setup: printf '%s\n' 'old.example.test ssh-rsa AAAAold' 'gone.example.test ssh-rsa AAAAgone' 'hand.example.test ssh-rsa AAAAhand' >known
  manifest: |
    sshkey { 'a.example.test': type => 'ssh-ed25519', key => 'AAAAa', host_aliases => ['a', '192.0.2.1'] }
    sshkey { 'a.example.test@ssh-rsa': key => 'AAAAarsa' }
    sshkey { 'old.example.test': type => 'ssh-rsa', key => 'AAAAnew', target => '/srv/t/known' }
    sshkey { 'gone.example.test': ensure => absent, type => 'ssh-rsa', target => '/srv/t/known' }
  observe: entries /etc/ssh/ssh_known_hosts; stat -c %a /etc/ssh/ssh_known_hosts; entries known
  expect:
    exits: [2, 0]
    state: |
      a.example.test,a,192.0.2.1 ssh-ed25519 AAAAa
      a.example.test ssh-rsa AAAAarsa
      644
      old.example.test ssh-rsa AAAAnew
      hand.example.test ssh-rsa AAAAhand

- name: purge-second-key-with-a-managed-comment
  forge: [sshkeys_core]
  setup: |
    person ann 2001 -m; install -d -o ann -m 700 /home/ann/.ssh
    printf 'ssh-ed25519 %s ann@example.test\n' AAAAdeclared AAAAother | install -o ann -m 600 /dev/stdin /home/ann/.ssh/authorized_keys
  manifest: |
    user { 'ann': purge_ssh_keys => true }
    ssh_authorized_key { 'ann@example.test': user => ann, type => ssh-ed25519, key => 'AAAAdeclared' }
  observe: entries /home/ann/.ssh/authorized_keys | sort -u
  expect:
    exits: [2, 0]
    state: |
      ssh-ed25519 AAAAdeclared ann@example.test

- name: purge-key-with-a-comma-after-its-options
  forge: [sshkeys_core]
  setup: |
    person ann 2001 -m; install -d -o ann -m 700 /home/ann/.ssh
    echo 'no-pty, ssh-ed25519 AAAAone one' | install -o ann -m 600 /dev/stdin /home/ann/.ssh/authorized_keys
  manifest: |
    user { 'ann': purge_ssh_keys => true }
  observe: entries /home/ann/.ssh/authorized_keys
  expect:
    exits: [2, 0]
    state: ''

- name: purge-whatever-the-options
  forge: [sshkeys_core]
  setup: |
    person ann 2001 -m; install -d -o ann -m 700 /home/ann/.ssh
    install -o ann -m 600 /dev/stdin /home/ann/.ssh/authorized_keys <<'END'
    ,no-pty,,no-user-rc ssh-ed25519 AAAAa commas
    command="echo \"a b\" \\x",from="10.*" ssh-rsa AAAAb quotes
      cert-authority ssh-rsa AAAAc indented [a] "odd" comment
    ssh-rsa AAAAd
    sk-ssh-ed25519@openssh.com AAAAe token
    no-pty, no-user-rc ssh-rsa AAAAf spaced
    ssh-rsa AAAAg twice
    ssh-rsa AAAAh twice
    END
  manifest: |
    user { 'ann': purge_ssh_keys => true }
    ssh_authorized_key { 'kept': user => ann, type => rsa, key => 'AAAAkept', options => ['from="a",command="b c"', 'no-pty'] }
  flaps: true
  observe: entries /home/ann/.ssh/authorized_keys | grep -v twice
  expect:
    exits: [2, 2]
    state: |
      from="a",command="b c",no-pty ssh-rsa AAAAkept kept

- name: purge-for-root-and-for-a-new-user
  forge: [sshkeys_core]
  setup: |
    install -d -m 700 /root/.ssh; echo 'ssh-rsa AAAAa old' | install -m 600 /dev/stdin /root/.ssh/authorized_keys
    install -d -o 2001 /home/ann /home/ann/.ssh; echo 'ssh-rsa AAAAb left' | install -o 2001 -m 600 /dev/stdin /home/ann/.ssh/authorized_keys
  manifest: |
    user { 'root': purge_ssh_keys => true; 'ann': ensure => present, uid => 2001, home => '/home/ann', purge_ssh_keys => true }
  observe: for home in /root /home/ann; do entries $home/.ssh/authorized_keys; stat -c '%a %U' $home/.ssh/authorized_keys; done
  expect:
    exits: [2, 0]
    state: |
      600 root
      600 ann
