# The services come from docker-compose.yml where an engine answers, and from local programs otherwise.
services:
  db: {kind: postgres}
  mail: {kind: mail}
migrations:
  up: cd examples/password_reset && alembic upgrade head
  down: cd examples/password_reset && alembic downgrade base
app: {run: "cd examples/password_reset && flask --app accounts.app run --port {port}", ready: /login}
