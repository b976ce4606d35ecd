- name: common-types
  manifest: |
    package { 'nginx': ensure => '1.22.1-9' }
    file { '/etc/nginx/nginx.conf': ensure => file, mode => '0644', content => "x\n", backup => false }
    service { 'nginx': ensure => running, enable => true }
    user { 'www': uid => 33, groups => ['adm'], managehome => true }
    group { 'www': gid => '33' }
    exec { 'reload': command => ['/bin/kill', '-HUP', '1'], refreshonly => true, returns => [0, 2], timeout => 1.5 }

- name: less-common-types
  manifest: |
    schedule { 'night': range => '1 - 3', period => daily, repeat => 1 }
    filebucket { 'local': path => '/var/bucket' }
    tidy { '/var/cache/app': age => '1w', matches => ['*.log'], recurse => 1 }
    resources { 'user': purge => true, unless_system_user => 999 }

- name: types-from-modules
  forge: true
  builtin: true
  manifest: |
    host { 'db.example.test': ip => '192.0.2.20', host_aliases => ['db'] }
    cron { 'backup': command => '/bin/backup', hour => [1, 13], minute => '*/5' }
    mount { '/data/': ensure => mounted, device => '/dev/vdb', fstype => 'ext4' }
    mailalias { 'root': recipient => 'ops@example.test' }
    notify { 'r': require => [Host['db.example.test'], Cron['backup']] }

- name: array-titles
  manifest: |
    $more = ['c', ['d', []]]
    package { ['a', 'b', $more]: ensure => installed }
    package { []: ensure => absent }

- name: several-bodies
  manifest: |
    file {
      '/a': mode => '0600';
      ['/b', '/c']: ensure => directory,;
      '/d':;
    }

- name: default-body
  manifest: |
    file {
      '/a': mode => '0600';
      default: owner => 'root', mode => '0644';
      '/b': ;
      '/c': owner => undef;
    }
    file { '/d': }
    notify { 'default': }

- name: attributes-from-a-hash
  manifest: |
    $common = { 'owner' => 'root', 'mode' => '0644', 'group' => undef }
    file { '/a': ensure => file, * => $common }
    file { '/b': * => $common + { 'mode' => '0600', 'require' => File['/a'] } }
    file { '/c': * => {} }
    file { default: * => $common; '/d': owner => 'app' }

- name: attribute-set-directly-and-by-hash
  mentions: [mode]
  manifest: |
    $attrs = { 'mode' => '0644' }
    file { '/a': mode => '0600', * => $attrs }

- name: type-chosen-at-run-time
  manifest: |
    define my::thing ($v = 1) { }
    $t = 'file'
    Resource[$t] { '/a': ensure => file }
    Resource['My::Thing'] { 'b': v => 2 }
    Resource[Notify] { 'c': require => Resource[$t, '/a'] }
    Package { 'd': }

- name: declaration-is-a-value
  manifest: |
    $one = notify { 'a': }
    $two = notify { ['b', 'c']: }
    notify { 'r': message => "${one} ${two}", require => $two }

- name: title-is-not-a-string
  mentions: [String]
  manifest: |
    $port = 8080
    notify { $port: }

- name: unusual-titles
  manifest: |
    notify { ['a b', 'A b', 'x[1]', "two\nlines", 'it\'s', '::lead', '1', ' padded ']: }
    notify { 'r': require => [Notify['x[1]'], Notify['::lead'], Notify['it\'s']] }

- name: duplicate-title
  mentions: ['Package[vim]']
  manifest: |
    class a { package { 'vim': } }
    class b { package { 'vim': } }
    include a, b

- name: namevar-beside-the-title
  manifest: |
    file { 'config': path => '/etc/app.conf' }
    file { '/etc/same': path => '/etc/same' }
    service { 'web': name => 'apache2' }
    user { 'app': name => 'app' }
    exec { '/bin/true': command => '/bin/true' }
    notify { 'r': require => [File['/etc/app.conf'], File['config'], Service['apache2']] }

- name: duplicate-namevar
  mentions: [/etc/app.conf]
  manifest: |
    file { '/etc/app.conf': }
    file { 'config': path => '/etc/app.conf' }

- name: execs-may-share-a-command
  manifest: |
    exec { 'one': command => '/bin/true' }
    exec { 'two': command => '/bin/true' }
    exec { '/bin/true': }

- name: packages-differ-by-provider
  manifest: |
    package { 'json-gem': name => 'json', provider => 'gem' }
    package { 'json-pip': name => 'json', provider => 'pip' }
    package { 'json': }

- name: alias-metaparameter
  manifest: |
    file { '/etc/a': alias => 'short' }
    package { 'postgresql-15': alias => ['pg', 'database'] }
    notify { 'r': message => [defined(File['short']), defined(Package['pg'])] }

- name: file-title-with-trailing-slash
  manifest: |
    file { '/srv/app/': ensure => directory }
    file { '/srv//double': }
    file { '/srv/./dot/../x': }
    file { '/': }
    file { 'named': path => '/opt/x/' }
    notify { 'r': require => [File['/srv/app'], File['/srv/app/']] }

- name: duplicate-by-trailing-slash
  mentions: [/srv/app]
  manifest: |
    file { '/srv/app': }
    file { '/srv/app/': }

- name: unknown-type
  mentions: [no_such_type]
  manifest: |
    notify { 'r': }
    no_such_type { 'x': }

- name: unknown-attribute
  mentions: [onwer]
  manifest: |
    file { '/a': onwer => 'root' }

- name: values-are-left-to-the-agent
  manifest: |
    file { 'relative': ensure => 'nonsense', mode => 644, recurse => 'maybe' }
    service { 's': ensure => 'sideways', provider => 'none-such' }
    exec { 'unqualified': }

- name: undef-and-empty-values
  manifest: |
    file { '/a': owner => undef, content => '', ignore => [], backup => false, source => [undef, 'x'] }
    notify { 'n': message => { 'k' => undef, 'e' => {} } }
    user { 'u': groups => ['one'], require => undef, before => [] }

- name: references-as-values
  manifest: |
    file { ['/a', '/b']: }
    notify { 'one': message => File['/a'] }
    notify { 'many': message => File['/a', '/b'], require => [[File['/a']], [File[['/b']]]] }
    notify { 'in-hash': message => { 'k' => File['/a'], 'c' => Class['some::thing'] } }

- name: reading-a-parameter
  manifest: |
    define d ($v = 'default', $w = 0) { }
    file { '/a': mode => '0600', owner => undef }
    d { 'x': w => [1] }
    notify { 'r': message => [File['/a']['mode'], File['/a']['owner'], File['/a'][mode, owner], D['x']['w'], D['x']['v']] }

- name: resource-defaults
  manifest: |
    File { owner => 'root', mode => '0644' }
    Exec { path => ['/bin', '/usr/bin'] }
    file { '/a': }
    file { '/b': mode => '0600' }
    file { '/c': owner => undef }
    exec { 'e': path => '/sbin' }

- name: defaults-after-the-resource
  manifest: |
    file { '/before': }
    class c { file { '/in-class': } }
    define d { file { '/in-define': } }
    include c
    d { 'x': }
    File { mode => '0640' }
    file { '/after': }

- name: defaults-follow-the-includer
  manifest: |
    class inner { file { '/inner': } }
    define d { file { "/${title}": } }
    class outer { File { owner => 'outer' }  include inner  d { 'from-outer': } }
    class second { File { owner => 'second' }  include inner  file { '/second': } }
    include outer, second
    d { 'from-top': }

- name: nearer-defaults-win
  manifest: |
    File { owner => 'top', group => 'top', mode => '0644' }
    class c { File { owner => 'class', mode => undef }  file { '/class': } }
    node default { File { group => 'node' }  include c  file { '/node': } }
    file { '/top': }

- name: defaults-through-inheritance
  manifest: |
    class base { Package { ensure => latest } }
    class child inherits base { package { 'p': } }
    class user_of { Package { provider => 'apt', ensure => absent }  include child }
    include user_of

- name: default-set-twice
  mentions: [mode]
  manifest: |
    File { mode => '0644' }
    File { owner => 'root' }
    File { mode => '0600' }

- name: defaults-from-a-hash
  manifest: |
    $d = { 'ensure' => 'running', 'enable' => true }
    Service { * => $d }
    Package { * => { 'ensure' => 'latest' }, provider => 'apt' }
    service { 's': }
    package { 'p': }

- name: default-relationship-is-replaced
  manifest: |
    exec { '/bin/update': }
    file { '/repo': }
    Package { require => Exec['/bin/update'] }
    package { 'a': }
    package { 'b': require => File['/repo'] }
    package { 'c': }
    File['/repo'] -> Package['c'] -> notify { 'r': }

- name: override-adds-attributes
  manifest: |
    File['/later'] { mode => '0600' }
    file { ['/a', '/b', '/later']: owner => 'root' }
    File['/a', '/b'] { group => 'adm' }
    File['/a'] { * => { 'content' => 'x' } }

- name: override-cannot-change-a-value
  mentions: [owner]
  manifest: |
    file { '/a': owner => 'root' }
    File['/a'] { owner => 'app' }

- name: override-of-a-defaulted-attribute
  manifest: |
    File { mode => '0644' }
    file { '/a': }
    File['/a'] { mode => '0600' }

- name: override-in-the-same-class
  manifest: |
    class c {
      file { '/a': owner => undef }
      exec { 'e': path => ['/bin'] }
      if true { File['/a'] { mode => '0600' } }
      Exec['e'] { environment +> ['A=1'] }
    }
    include c

- name: default-used-by-a-reference
  manifest: |
    File { mode => '0644' }
    file { '/a': }
    file { '/b': mode => File['/a']['mode'], owner => File['/a']['owner'] }

- name: override-of-a-missing-resource
  mentions: [/nowhere]
  manifest: |
    notify { 'r': }
    File['/nowhere'] { mode => '0600' }

- name: override-from-another-class
  manifest: |
    class a { file { '/a': owner => 'root' } }
    class b { File['/a'] { mode => '0600' } }
    include a, b

- name: append-in-a-subclass
  manifest: |
    class base {
      exec { 'e': environment => ['A=1'], path => '/bin', returns => 0 }
    }
    class child inherits base {
      Exec['e'] { environment +> 'B=2', path +> ['/sbin', ['/opt']], unless +> '/bin/false', returns +> 0 }
    }
    include child

- name: append-in-a-declaration
  mentions: [+>]
  manifest: |
    file { '/a':
      ignore +> ['x'],
    }

- name: containment-edges
  manifest: |
    define d { notify { "in-${title}": } }
    class c { notify { 'in-class': }  d { 'from-class': }  stage { 'extra': } }
    notify { 'top': }
    node default { notify { 'in-node': }  include c  d { 'from-node': } }

# Bytes from a function may be a file's content.
- name: content-from-base64-decode
  forge: true
  builtin: true
  manifest: |
    file { '/etc/shop/licence.bin': content => base64('decode', 'fYlSI9K8') }
