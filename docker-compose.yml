# A site to try out. It signs requests by itself and its passwords are here, so its ports are on loopback only.
#
#   docker compose up --build                            a server with its console, four agents, and Puppetboard
#   docker compose run --rm console-link                 another link that signs in to the console
#   docker compose --profile scale up --build balancer   PostgreSQL, two servers, and HAProxy on port 8141

x-bunraku: &bunraku
  build:
    context: .
    target: bunraku
  init: true

x-server: &server
  <<: *bunraku
  stop_grace_period: 45s

x-agent: &agent
  <<: *bunraku
  healthcheck:
    disable: true
  depends_on:
    puppet:
      condition: service_healthy

x-agent-settings: &agent-settings
  BUNRAKU_DATA_DIR: /var/lib/bunraku/agent
  BUNRAKU_RUNINTERVAL: 1m
  # Where the example site puts its files.
  FACTER_demo_root: /var/lib/bunraku

x-scaled-server: &scaled-server
  <<: *server
  profiles: [scale]
  environment:
    BUNRAKU_DATABASE_URL: postgresql://bunraku:only-for-trying@postgres/bunraku
    BUNRAKU_DNS_ALT_NAMES: balancer,localhost
    BUNRAKU_AUTOSIGN: "true"
  depends_on:
    postgres:
      condition: service_healthy

services:
  puppet:
    <<: *server
    command: [server, --certname, puppet, --read-only-clients, puppetboard]
    environment:
      BUNRAKU_AUTOSIGN: /etc/puppetlabs/puppet/autosign.conf
      BUNRAKU_CONSOLE_PORT: "8443"
      BUNRAKU_CONSOLE_URL: https://localhost:8443
    ports: ["127.0.0.1:8140:8140", "127.0.0.1:8443:8443"]
    volumes:
      - puppet:/var/lib/bunraku
      - ./examples/autosign.conf:/etc/puppetlabs/puppet/autosign.conf:ro
      - ./examples/environments:/etc/puppetlabs/code/environments:ro

  web01:
    <<: *agent
    command: [agent, --certname, web01.example.test]
    environment: *agent-settings
    volumes: [web01:/var/lib/bunraku]

  lb01:
    <<: *agent
    command: [agent, --certname, lb01.example.test]
    environment: *agent-settings
    volumes: [lb01:/var/lib/bunraku]

  # Its run fails.
  db01:
    <<: *agent
    command: [agent, --certname, db01.example.test]
    environment: *agent-settings
    volumes: [db01:/var/lib/bunraku]

  # It waits until somebody signs its request.
  web04:
    <<: *agent
    command: [agent, --certname, web04.example.org, --waitforcert, 10s]
    environment: *agent-settings
    volumes: [web04:/var/lib/bunraku]

  console-link:
    <<: *agent
    command: [console, link, --role, admin]
    volumes: [puppet:/var/lib/bunraku]

  # Makes Puppetboard's certificate, so that Puppetboard never sees the server's keys.
  puppetboard-certificate:
    <<: *agent
    entrypoint: [sh, -c]
    command:
      - test -f /home/bunraku/certs/puppetboard.pem || bunraku ca generate puppetboard --ssldir /home/bunraku
    volumes:
      - puppet:/var/lib/bunraku
      - puppetboard:/home/bunraku

  puppetboard:
    build:
      context: .
      target: puppetboard
    init: true
    command: [flask, --app, "puppetboard.app:app", run, --port, "8000"]
    environment:
      FLASK_RUN_HOST: 0.0.0.0
      PUPPETBOARD_SETTINGS: /etc/puppetboard.py
    ports: ["127.0.0.1:8000:8000"]
    volumes:
      - puppetboard:/home/bunraku:ro
      - ./packaging/puppetboard_settings.py:/etc/puppetboard.py:ro
    depends_on:
      puppetboard-certificate:
        condition: service_completed_successfully

  postgres:
    image: postgres:15
    profiles: [scale]
    environment:
      POSTGRES_USER: bunraku
      POSTGRES_PASSWORD: only-for-trying
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, bunraku]
      interval: 2s
      retries: 30
    volumes: [postgres:/var/lib/postgresql/data]

  server-a:
    <<: *scaled-server
    command: [server, --certname, server-a]
    volumes:
      - server-a:/var/lib/bunraku
      - ca-key:/var/lib/bunraku/server/ca
      - ./examples/environments:/etc/puppetlabs/code/environments:ro

  server-b:
    <<: *scaled-server
    command: [server, --certname, server-b]
    volumes:
      - server-b:/var/lib/bunraku
      - ca-key:/var/lib/bunraku/server/ca
      - ./examples/environments:/etc/puppetlabs/code/environments:ro

  balancer:
    image: haproxy:2.6
    profiles: [scale]
    command: [haproxy, -f, /etc/haproxy/haproxy.cfg]
    environment:
      LISTEN: ":8141"
      SERVER_A: server-a:8140
      SERVER_B: server-b:8140
    ports: ["127.0.0.1:8141:8141"]
    volumes: [./packaging/haproxy.cfg:/etc/haproxy/haproxy.cfg:ro]
    depends_on:
      server-a:
        condition: service_healthy
      server-b:
        condition: service_healthy

volumes:
  puppet:
  web01:
  lb01:
  db01:
  web04:
  puppetboard:
  postgres:
  server-a:
  server-b:
  ca-key:
