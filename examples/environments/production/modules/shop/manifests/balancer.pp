# A load balancer. It collects what the web servers export, and drops those that are gone.
class shop::balancer {
  require shop

  file { "${shop::root}/backends":
    ensure  => directory,
    recurse => true,
    purge   => true,
  }

  Shop::Backend <<| |>>
}
