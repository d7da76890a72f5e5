"""Scores a judge on patches with known labels: python -m benchmarks.review --help"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import yaml

from benchmarks.review.patches import KINDS, Patch, baseline, entry, patches
from benchmarks.review.tasks import TASKS

YES_JUDGE = shlex.join([sys.executable, str(Path(__file__).with_name("yes_judge.py"))])


@click.command()
@click.option("--config", type=click.File(), help="A gate.yaml whose `review:` names the judge.")
@click.option("--task", "names", multiple=True, type=click.Choice([task.name for task in TASKS]))
@click.option("--json", "as_json", is_flag=True, help="Print every patch's result.")
def main(config, names, as_json):
    """Runs `gate review` on each patch. With no --config, the judge says Covered to everything.

    A `command` runs in a scratch repository, so give its files by their absolute paths.
    """
    settings = (yaml.safe_load(config) or {}).get("review") if config else {"command": YES_JUDGE}
    if not settings:
        raise click.UsageError(f"{config.name} names no judge under `review:`")
    chosen = [patch for task in TASKS if task.name in names or not names for patch in patches(task)]
    rows = [reviewed(patch, settings) for patch in chosen]
    print(json.dumps(rows, indent=2) if as_json else table(rows))


def reviewed(patch: Patch, settings: dict) -> dict:
    print(patch.name, file=sys.stderr)
    setup = {
        "feature_list.json": json.dumps([entry(patch.task)]),
        "gate.yaml": json.dumps({"review": settings}),
    }
    with tempfile.TemporaryDirectory() as folder:
        git(folder, "init", "--quiet")
        for files in (baseline(patch.task) | setup, patch.files):
            for name, text in files.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_text(text)
            git(folder, "add", "--all")
            git(folder, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--no-verify", "-m", "Work")
        command = [sys.executable, "-m", "gate", "review", "F1", "--base", "HEAD~1", "--json", "-C", folder]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode > 1:
        raise click.ClickException(done.stderr)
    review = json.loads(done.stdout)
    verdicts = {item["id"]: item["verdict"] for item in review["criteria"]}
    right = [
        verdict != "unresolved" and (verdict == "covered") == (key in patch.met)
        for key, verdict in verdicts.items()
    ]
    return {
        "patch": patch.name,
        "kind": patch.kind,
        "language": patch.task.language,
        "accepted": review["accepted"],
        "verdicts": verdicts,
        "right": sum(right),
    }


def table(rows: list[dict]) -> str:
    lines = [f"{'patch':<18} {'should pass':<12} {'accepted':<9} {'verdicts right':<15} unresolved"]
    for kind in KINDS:
        own = [row for row in rows if row["kind"] == kind]
        verdicts = [verdict for row in own for verdict in row["verdicts"].values()]
        accepted = f"{sum(row['accepted'] for row in own)}/{len(own)}"
        right = f"{sum(row['right'] for row in own)}/{len(verdicts)}"
        should = "yes" if kind == "complete" else "no"
        lines.append(f"{kind:<18} {should:<12} {accepted:<9} {right:<15} {verdicts.count('unresolved')}")
    return "\n".join(lines)


def git(folder: str, *arguments: str) -> None:
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, check=True)


if __name__ == "__main__":
    main()
