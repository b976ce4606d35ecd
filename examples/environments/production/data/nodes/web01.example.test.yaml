shop::web::port: 8001
