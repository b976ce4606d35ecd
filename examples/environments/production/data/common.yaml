shop::root: "%{facts.demo_root}/%{trusted.hostname}"
shop::web::port: 8000
shop::web::features:
  - search
  - basket
