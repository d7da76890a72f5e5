from types import SimpleNamespace

from gate.engine.results import Finding
from gate.guards.warnings import is_beside_the_work
from gate.system.errors import Problem
from gate.system.git import Git


def test_only_a_warning_about_an_untouched_file_is_dropped(repo):
    base = repo.commit({"old.py": "1", "edited.py": "1"})
    repo.commit({"edited.py": "2", "short-lived.py": "1"})
    head = repo.commit({"short-lived.py": None})
    project = SimpleNamespace(prefix="")
    context = SimpleNamespace(git=Git(repo.root), base=base, head=head, comparable=True, project=project)

    def is_dropped(level, file):
        return is_beside_the_work(Finding(level, Problem("", "", "", file)), context)

    files = ("old.py", "edited.py", "short-lived.py", None)
    assert [file for file in files if is_dropped("warn", file)] == ["old.py"]
    assert not is_dropped("block", "old.py")
