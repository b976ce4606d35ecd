# One web server, as a balancer sees it.
define shop::backend (Integer $port) {
  file { "${shop::root}/backends/${title}.conf":
    content => "server ${title}:${port}\n",
  }
}
