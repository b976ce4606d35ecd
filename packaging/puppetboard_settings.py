"""Puppetboard's settings in docker-compose.yml."""

import secrets

PUPPETDB_HOST = "puppet"
PUPPETDB_PORT = 8140
PUPPETDB_SSL_VERIFY = "/home/bunraku/certs/ca.pem"
PUPPETDB_CERT = "/home/bunraku/certs/puppetboard.pem"
PUPPETDB_KEY = "/home/bunraku/private_keys/puppetboard.pem"
ENABLE_CATALOG = True
SECRET_KEY = secrets.token_hex()
