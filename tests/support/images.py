"""Images made from this machine's own Redis and MariaDB, so that no registry is needed."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from gate.services.kinds.registry import KINDS
from tests.support.needs import need
from tests.support.services import docker

# Like the official image, it makes root, the user and the database that its variables name.
_START_MARIADB = """
cat >/tmp/start.sql <<SQL
CREATE USER root@'%' IDENTIFIED BY '$MYSQL_ROOT_PASSWORD';
GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION;
CREATE DATABASE $MYSQL_DATABASE;
CREATE TABLE $MYSQL_DATABASE.seeded AS SELECT 7 n;
CREATE USER $MYSQL_USER@'%' IDENTIFIED BY '$MYSQL_PASSWORD';
SQL
exec mariadbd --no-defaults --user=root --datadir=/data --socket=/tmp/socket --skip-name-resolve \\
  --innodb-log-file-size=4M --init-file=/tmp/start.sql
"""


def need_server(kind):
    need(program := KINDS[kind].find_program(), f"the {KINDS[kind].title} server")
    return program


def redis_image():
    with tempfile.TemporaryDirectory() as root:
        return _imported(root, "gate-test/redis", {"redis-server": need_server("redis")}, '["redis-server"]')


def mariadb_image():
    need(installer := shutil.which("mariadb-install-db"), "MariaDB")
    with tempfile.TemporaryDirectory() as root:
        options = ["--no-defaults", f"--datadir={root}/data", "--skip-test-db", "--innodb-log-file-size=4M"]
        subprocess.run([installer, *options, "--force"], check=True, capture_output=True)
        Path(root, "start").write_text(_START_MARIADB)
        return _imported(root, "gate-test/mariadb", {"mariadbd": need_server("mysql")}, '["sh", "/start"]')


def _imported(root, name, programs, command):
    programs |= {program: shutil.which(program) for program in ("sh", "cat")}
    for folder in ("tmp", "etc", "bin", "lib"):
        Path(root, folder).mkdir(exist_ok=True)
    Path(root, "etc/passwd").write_text("root:x:0:0::/:/bin/sh\n")
    for program, path in programs.items():
        shutil.copy(path, Path(root, "bin", program))
        listed = subprocess.run(["ldd", path], check=True, capture_output=True, text=True).stdout
        for is_library, library in re.findall(r"(?m)^\s*(\S+ => )?(/\S+)", listed):
            target = Path(root, "lib", Path(library).name) if is_library else Path(root + library)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, target)
    with subprocess.Popen(["tar", "-C", root, "-c", "."], stdout=subprocess.PIPE) as tar:
        docker(
            "import",
            "-c",
            "ENV PATH=/bin LD_LIBRARY_PATH=/lib",
            "-c",
            f"CMD {command}",
            "-",
            name,
            stdin=tar.stdout,
        )
    return name
