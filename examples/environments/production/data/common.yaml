shop::root: "%{facts.demo_root}/%{trusted.hostname}"  # A node sets this fact, such as by FACTER_demo_root=/tmp/shop.
shop::web::port: 8000
shop::web::features:
  - search
  - basket
