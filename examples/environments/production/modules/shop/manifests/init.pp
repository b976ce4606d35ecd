# What every node of the shop has. All of it lies under $root, so that the example needs no privileges.
class shop (Pattern[/\A\/.+\/.+/] $root) {
  file { $root:
    ensure => directory,
  }

  file { "${root}/motd":
    source => 'puppet:///modules/shop/motd',
  }
}
