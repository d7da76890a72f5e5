# PostgreSQL and Mailpit for development. The gate starts its own copy, on free ports, for each run.
services:
  db:
    image: ${POSTGRES_IMAGE:-postgres:17.6-alpine}
    environment:
      POSTGRES_USER: dev
      POSTGRES_PASSWORD: local-development-only
      POSTGRES_DB: dev
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      # Over TCP: on its socket the server says yes while it is still initialising.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, dev]
      interval: 1s
      retries: 60

  mail:
    image: ${MAILPIT_IMAGE:-axllent/mailpit:v1.30.1}
    ports: ["127.0.0.1:1025:1025", "127.0.0.1:8025:8025"]
    healthcheck:
      test: [CMD, /mailpit, readyz]
      interval: 1s
      retries: 60
