# A web server. It tells the balancers about itself.
class shop::web (
  Integer[1, 65535] $port,
  Array[String]     $features = [],
) {
  require shop

  file { "${shop::root}/shop.conf":
    content => epp('shop/shop.conf.epp', { 'port' => $port, 'features' => $features }),
    notify  => Exec['reload the shop'],
  }

  exec { 'reload the shop':
    command     => ['/bin/touch', "${shop::root}/reloaded"],
    refreshonly => true,
  }

  @@shop::backend { $trusted['certname']:
    port => $port,
  }
}
