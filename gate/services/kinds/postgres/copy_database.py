"""Copying a PostgreSQL database, with the owner, grants and settings that the server keeps outside it."""

from typing import Any

import psycopg
from psycopg import sql

_SETTINGS = """
    SELECT nullif(setrole, 0)::regrole::text, unnest(setconfig)
    FROM pg_db_role_setting JOIN pg_database ON oid = setdatabase WHERE datname = %s
"""
_RIGHTS = """
    SELECT format('ALTER DATABASE %%I OWNER TO %%s', %(copy)s::text, datdba::regrole)
    FROM pg_database WHERE datname = %(template)s AND NOT datistemplate
    UNION ALL
    SELECT format('GRANT CREATE ON DATABASE %%I TO %%s',
                  %(copy)s::text, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
    FROM pg_database, aclexplode(datacl)
    WHERE datname = %(template)s AND NOT datistemplate AND privilege_type = 'CREATE'
"""


def copy_database(connection: psycopg.Connection[Any], template: str, copy: str) -> None:
    """Nobody else may be connected to the template."""
    connection.execute(
        sql.SQL("CREATE DATABASE {} TEMPLATE {}").format(*map(sql.Identifier, (copy, template)))
    )
    for role, setting in connection.execute(_SETTINGS, [template]).fetchall():
        key, _, value = setting.partition("=")
        # The server has quoted the role's name.
        alter = sql.SQL(f"ALTER ROLE {role} IN DATABASE " if role else "ALTER DATABASE ")
        what = sql.SQL("{} SET {} FROM CURRENT").format(sql.Identifier(copy), sql.Identifier(*key.split(".")))
        with connection.transaction():
            connection.execute("SELECT set_config(%s, %s, true)", [key, value])
            connection.execute(alter + what)
    for (statement,) in connection.execute(_RIGHTS, {"template": template, "copy": copy}).fetchall():
        connection.execute(statement)
