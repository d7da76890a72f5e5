services:
  db: {kind: postgres, fallback: sqlite}   # SQLite only where there is neither Docker nor PostgreSQL
  mail: {kind: mail}
migrations: {up: alembic upgrade head, down: alembic downgrade base}
app: {run: "flask --app accounts.app run --port {port}", ready: /login}
