"""Every kind, under its name in gate.yaml. Where two export the same variable, the earlier one keeps it."""

from gate.services.kinds.kind import Kind
from gate.services.kinds.mail.kind import Mail
from gate.services.kinds.mysql.kind import MySql
from gate.services.kinds.postgres.kind import PostgreSql
from gate.services.kinds.redis import Redis

KINDS: dict[str, Kind] = {"postgres": PostgreSql(), "mysql": MySql(), "redis": Redis(), "mail": Mail()}
