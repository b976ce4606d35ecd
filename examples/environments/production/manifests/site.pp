node /^web\d+\./ {
  include shop::web
}

node /^lb\d+\./ {
  include shop::balancer
  include shop::status
}

node /^db\d+\./ {
  include shop::database
}
