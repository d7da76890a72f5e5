"""Twenty features that use a database and a mail server: one run of the gate, against a stack for each."""

import json
import shutil
import subprocess
import time
from pathlib import Path

from benchmarks.scratch import GATE, Repository
from benchmarks.speed.measure import Command, cost_of
from benchmarks.speed.projects import entry, proven

FEATURES = 20
COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"
SETTINGS = """backend: compose
services:
  db: {kind: postgres}
  mail: {kind: mail}
migrations: {up: 'psql "$DATABASE_URL" -c "CREATE TABLE orders (id int)"'}
"""
USE_BOTH = """set -e
psql "$DATABASE_URL" -c "INSERT INTO orders VALUES ($1)"
printf 'Subject: Order %s\\r\\n\\r\\nThanks\\r\\n' "$1" |
    curl -sS "smtp://$SMTP_HOST:$SMTP_PORT" --mail-from shop@example.com --mail-rcpt buyer@example.com -T -
"""
STACK_FOR_ONE = """set -e
make check
trap 'docker compose -p "$project" down -v' EXIT
project=gate-benchmark-$$
docker compose -p "$project" up --wait
address=$(docker compose -p "$project" port mail 1025)
export SMTP_HOST=${address%:*} SMTP_PORT=${address##*:}
export DATABASE_URL=postgresql://CREDENTIALS@$(docker compose -p "$project" port db 5432)/DATABASE_NAME
psql "$DATABASE_URL" -c "CREATE TABLE orders (id int)"
sh use.sh "$1"
"""


def can_run() -> bool:
    present = all(map(shutil.which, ("docker", "psql", "curl")))
    return present and subprocess.run(["docker", "info"], capture_output=True).returncode == 0


def gate_and_stacks() -> tuple[float, float]:
    """Seconds for each."""
    entries = [entry(number, f"sh use.sh {number}", services=["db", "mail"]) for number in range(FEATURES)]
    files = {"docker-compose.yml": COMPOSE_FILE.read_text(), "gate.yaml": SETTINGS, "use.sh": USE_BOTH}
    with proven(entries, files) as repo:
        gate = cost_of(Command(repo, [GATE, "verify", "--jobs", "2"])).seconds
        script = _stack_for_one(repo)
        started = time.perf_counter()
        for number in range(FEATURES):
            repo.must("bash", "-c", script, "-", str(number))
        return gate, time.perf_counter() - started


def _stack_for_one(repo: Repository) -> str:
    config = json.loads(repo.must("docker", "compose", "config", "--format", "json"))
    env = config["services"]["db"]["environment"]
    credentials = f"{env['POSTGRES_USER']}:{env['POSTGRES_PASSWORD']}"
    return STACK_FOR_ONE.replace("CREDENTIALS", credentials).replace("DATABASE_NAME", env["POSTGRES_DB"])
