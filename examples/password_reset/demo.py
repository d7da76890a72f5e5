"""Lets the real gate judge a weak test, then three commits of this app, in scratch repositories.

Run it with `make demo`. Exits 1 if the gate ever answers otherwise than the story says it will.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1]
NOT_THE_APP = ("demo.py", "README.md", "ruff.toml", "__pycache__", ".pytest_cache", ".venv", ".env", ".gate")

# Each earlier state of the app is the finished one with these edits. None leaves a file out.
BEFORE_THE_FEATURE = {
    "accounts/app.py": [("reset, ", ""), ("    app.register_blueprint(reset.pages)\n", "")],
    "accounts/mailer.py": None,
    "accounts/reset.py": None,
    "migrations/versions/0002_reset_tokens.py": None,
    "tests/e2e/test_password_reset.py": None,
    "tests/unit/test_reset.py": None,
}
BAD_MIGRATION = {"migrations/versions/0002_reset_tokens.py": [('["user_id"]', '["account_id"]')]}
UNSENT_MAIL = {"accounts/mailer.py": [("smtp.send_message(message)", "smtp.noop()")]}
WEAK_TEST = {"test_shop.py": [("discount(100) == 90", "isinstance(discount(100), int)")]}


class Demo:
    def __init__(self, scratch: Path, example: str) -> None:
        self.example, self.folder = EXAMPLES / example, scratch / example
        self.folder.mkdir()
        # A repository of its own: none of the caller's git settings, hooks, CI or enclosing run.
        outside = ("GIT_", "GITHUB_", "CI_", "GATE_RUN", "GATE_BASE", "MAKE")
        self.env = {k: v for k, v in os.environ.items() if k != "CI" and not k.startswith(outside)}
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "Demo", f"GIT_{role}_EMAIL": "demo@example.com"}
        self.git("init", "--quiet", "--initial-branch", "main")

    def git(self, *arguments: str) -> None:
        subprocess.run(["git", *arguments], cwd=self.folder, env=self.env, check=True)

    def commit(self, message: str, edits: dict) -> None:
        # Once there, the list is the gate's to write.
        kept = ["feature_list.json"] if (self.folder / "feature_list.json").exists() else []
        shutil.copytree(
            self.example,
            self.folder,
            ignore=shutil.ignore_patterns(*NOT_THE_APP, *kept),
            copy_function=shutil.copyfile,
            dirs_exist_ok=True,
        )
        for name, replacements in edits.items():
            path = self.folder / name
            if replacements is None:
                path.unlink()
            for old, new in replacements or []:
                expect(old in path.read_text(), f"{name} no longer contains {old!r}")
                path.write_text(path.read_text().replace(old, new))
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", message)

    def show(self, command: str, *, code: int = 0, says: tuple[str, ...] = ()) -> None:
        print(f"\n$ {command}", flush=True)
        output = ""
        with subprocess.Popen(
            command.split(),
            cwd=self.folder,
            env=self.env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            for line in process.stdout:
                print(line, end="", flush=True)
                output += line
        expect(process.returncode == code, f"`{command}` exited {process.returncode}, not {code}")
        for words in says:
            expect(words in output, f"`{command}` did not say {words!r}")

    def claim(self, message: str, edits: dict, *, code: int, says: tuple[str, ...]) -> None:
        self.commit(message, edits)
        self.show("make check", says=("passed",))
        self.show("gate done F01", code=code, says=says)

    def features(self) -> list[dict]:
        return json.loads((self.folder / "feature_list.json").read_text())


def expect(true: bool, otherwise: str) -> None:
    if not true:
        sys.exit(f"\nThe demo went wrong: {otherwise}")


def chapter(title: str) -> None:
    print(f"\n\n=== {title} ===", flush=True)


def discount(demo: Demo) -> None:
    chapter("An agent is asked for a discount")
    demo.commit("Open the shop", {"shop.py": None, "test_shop.py": None})
    demo.show("gate start F01")

    chapter("Its test is green, and would be for any number")
    demo.commit("Add the discount", WEAK_TEST)
    demo.show("tail -n 2 test_shop.py")
    demo.show("gate done F01", code=1, says=("returned 91 in place of 90",))

    chapter("Its test checks the price")
    demo.commit("Test the price", {})
    demo.show("tail -n 2 test_shop.py")
    demo.show("gate done F01", says=("VERIFIED", "breaking it was noticed"))


def password_reset(demo: Demo) -> None:
    chapter("An agent is asked for a password reset")
    demo.commit("Sign up and log in", BEFORE_THE_FEATURE)
    demo.show("gate start F01")

    chapter("1. The unit tests are green, but the migration fails half way")
    demo.claim("Add password reset", BAD_MIGRATION, code=1, says=("GAP REPORT", "account_id"))

    chapter("2. The unit tests are green, but the mail is never sent")
    demo.claim("Fix the migration", UNSENT_MAIL, code=1, says=("GAP REPORT", "no mail reached"))

    chapter("3. The feature works")
    demo.claim("Really send the mail", {}, code=0, says=("VERIFIED",))
    demo.commit("Stamp F01", {})
    print(f"\nThe stamp in feature_list.json:\n{json.dumps(demo.features()[0], indent=2)}")

    chapter("4. A feature is marked passing by hand")
    stamped, other = demo.features()
    (demo.folder / "feature_list.json").write_text(
        json.dumps([stamped, other | {"state": "passing"}], indent=2)
    )
    demo.show("gate audit", code=1, says=("F02",))
    demo.git("checkout", "--quiet", "feature_list.json")

    chapter("5. How often was a claim of done wrong?")
    demo.show("gate gap", says=("F01",))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="gate-demo-") as scratch:
        discount(Demo(Path(scratch), "discount"))
        password_reset(Demo(Path(scratch), "password_reset"))
