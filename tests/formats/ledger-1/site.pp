# ledger.json is what applying this left on a host that had /etc/hosts, with test-only.key as its ledger.key.
class base {
  file { '/srv/sample': ensure => directory }
  file { '/srv/sample/conf': content => "port 80\n" }
  file { '/etc/hosts': ensure => file }
}
class app {
  host { 'db': ip => '192.0.2.1', target => '/srv/sample/hosts', tag => 'prevent_destroy' }
  exec { 'setup': command => '/bin/true' }
}
include base, app
Class['base'] -> Class['app']
