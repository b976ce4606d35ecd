node /^web\d+\./ {
  include shop::web
}

node /^lb\d+\./ {
  include shop::balancer
  include shop::status
}

# Its run fails until a dump is put in place, so that the example has a failure to look into.
node /^db\d+\./ {
  require shop

  exec { 'load the dump':
    command => ['/bin/cp', "${shop::root}/dump.sql", "${shop::root}/shop.db"],
    creates => "${shop::root}/shop.db",
  }
  -> file { "${shop::root}/ready":
    content => "The database is loaded.\n",
  }
}
