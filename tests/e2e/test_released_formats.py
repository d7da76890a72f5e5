"""What an earlier release wrote must open whole. The files under `tests/released/` are never edited."""

import shutil

from tests.support.project import ROOT


def test_format_1(repo):
    shutil.copytree(ROOT / "tests/released/format-1", repo.root, dirs_exist_ok=True)
    repo.commit()
    rows = repo.gate("status", "--json").json["features"]
    assert {row["id"]: (row["state"], row["standing"]) for row in rows} == {
        "legacy": ("passing", "legacy"),
        "stale": ("passing", "stale"),
        "fresh": ("passing", "fresh"),
        "blocked": ("blocked", "none"),
        "active": ("active", "none"),
        "waiting": ("not_started", "none"),
    }
    repo.gate("audit")
    gap = repo.gate("gap", "--json").json
    assert (gap["confirmed"], gap["refuted"]) == (1, 3)
    assert "approved by Test" in repo.gate("done", "fresh").stdout
