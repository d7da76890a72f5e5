"""The manual: its tutorial runs as written, and its links lead somewhere."""

import re
import subprocess

from tests.support.project import ROOT
from tests.support.services import need_backend

PAGES = [ROOT / "README.md", ROOT / "AGENTS.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_tutorial_runs_as_written(folder):
    need_backend("native")
    blocks = re.findall(r"(?ms)^```(sh|console)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text())
    assert [kind for kind, _ in blocks].count("console") == 4
    for kind, text in blocks:
        command, *shown = text.removeprefix("$ ").splitlines() if kind == "console" else [text]
        cwd = next(folder.root.glob("shop"), folder.root)
        done = subprocess.run(
            ["bash", "-ec", command], cwd=cwd, env=folder.env, capture_output=True, text=True
        )
        assert done.returncode == ("GAP REPORT" in text), done.stdout + done.stderr
        said = " ".join(done.stdout.split())
        assert [line for line in shown if " ".join(line.split()) not in said] == [], done.stdout


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def test_every_link_leads_to_a_page_and_a_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_every_page_is_linked_to():
    linked = {target for page in PAGES for target, _ in links_of(page) if target != page}
    assert [page.name for page in PAGES[2:] if page not in linked] == []
