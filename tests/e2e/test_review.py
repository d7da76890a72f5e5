import json
import socket

import pytest

from gate.project.ledger import Ledger
from tests.support.project import PASSING_MAKEFILE, feature
from tests.support.review import answer, quote

BEFORE = {"app.py": "def price(net):\n    return net\n\n\nprint(price(1))\n"}
AFTER = {"app.py": BEFORE["app.py"].replace("return net", "return net * 1.2")}
QUOTES = (quote(AFTER, "app.py", "1.2"), quote(AFTER, "app.py", "print", "wiring"))
YES, NO = answer(*QUOTES), answer(verdict="missing", missing="no tax")
PRINTS_TAX = 'test "$(python app.py | head -1)" = 1.2'
TAX = {"id": "C1", "text": "The price includes tax", "checker": "behavior"}


class Judge:
    """A command that prints a prepared answer, and keeps what it was asked."""

    def __init__(self, folder):
        self._answer, self._asked = folder / "answer", folder / "asked"
        self.command = f"cat >> {self._asked}; cat {self._answer}"
        self.says(YES)

    def says(self, reply):
        self._answer.write_text(json.dumps(reply))

    @property
    def asked(self):
        return self._asked.read_text() if self._asked.exists() else ""

    @property
    def calls(self):
        return self.asked.count("# Review\n")


@pytest.fixture
def judge(tmp_path):
    return Judge(tmp_path)


def started(repo, review, criteria=(TAX,), files=None, **more):
    """The work is committed on a branch, after `gate start`."""
    entry = feature(state="not_started", criteria=list(criteria), **{"verification": PRINTS_TAX, **more})
    settings = {"gate.yaml": {"review": review}} if review else {}
    repo.commit(
        {"Makefile": PASSING_MAKEFILE, "feature_list.json": [entry], **BEFORE, **settings, **(files or {})}
    )
    repo.git("checkout", "--quiet", "-b", "work")
    repo.gate("start")
    repo.commit(AFTER, "Trust me, it is complete")
    return repo


def verdicts(answer):
    return {item["id"]: item["verdict"] for item in answer.json["criteria"]}


def test_one_verdict_serves_review_try_done_and_a_local_verify_but_not_a_strict_one(repo, judge):
    started(repo, {"command": judge.command}, [TAX, {"id": "C2", "run": "true", "weight": 2}])
    text = repo.gate("review", "F1").stdout
    assert "app.py:2 return net * 1.2" in text
    assert "(1*1 + 2*1) / 3 * 100 = 100" in text
    assert "Trust me" not in judge.asked
    assert (repo.records("claim"), repo.entries()["F1"]["state"]) == ([], "active")
    judge.says(NO)
    repo.gate("try")
    assert (
        "C1 [ADVISORY] The price includes tax: Covered at app.py:2"
        in repo.gate("done", "F1", "--commit").stdout
    )
    repo.gate("verify")
    assert judge.calls == 1
    assert str(repo.root.parent) not in json.dumps(repo.records())
    assert "C1 is Missing: no tax" in repo.gate("verify", "--strict", code=1).text


def test_criteria_are_judged_as_frozen(repo, judge):
    started(
        repo, {"command": judge.command}, [TAX, {"id": "C2", "text": "Rounds to cents"}], forbid=["legacy/"]
    )
    weaker = [TAX | {"text": "A price exists"}, {"id": "C3", "text": "Is fast"}]
    repo.edit("F1", criteria=weaker, forbid=None).commit({"legacy/a.py": "x = 1\n"})
    found = repo.gate("review", "F1", "--json", code=1)
    assert verdicts(found) == {
        "C1": "covered",
        "C2": "unresolved",
        "forbid legacy/": "missing",
        "C3": "unresolved",
    }
    assert ("includes tax" in judge.asked, "A price exists" in judge.asked) == (True, False)


def test_a_prohibition_binds_a_claim_with_no_judge(repo):
    started(repo, None, [], forbid={"paths": ["legacy/"]})
    assert "no breach" in repo.gate("try").stdout
    repo.commit({"legacy/a.py": "x = 1\n"})
    assert "legacy/a.py was changed" in repo.gate("done", "F1", code=1).text


def test_a_prohibition_does_not_bind_the_next_features_work(project):
    project.commit({"feature_list.json": [feature(forbid="legacy/"), feature("F2", state="not_started")]})
    project.gate("done", "F1", "--commit")
    project.gate("start", "F2")
    project.commit({"legacy/a.txt": "x"})
    assert "held when first proven" in project.gate("done", "F1").stdout


def test_a_failed_run_is_not_outvoted(repo, judge):
    started(repo, {"command": judge.command}, verification="false")
    found = repo.gate("review", "F1", "--json", code=1).json
    assert (found["score"], found["accepted"]) == (100, False)
    assert "`false` exited 1" in found["problems"][0]["error"]


def test_with_no_judge_a_chat_can_answer_and_ci_needs_more(repo):
    started(repo, None)
    assert verdicts(repo.gate("review", "F1", "--json", code=1)) == {"C1": "unresolved"}
    repo.gate("review", "F1", "--export", "packet.md")
    assert "return net * 1.2" in repo.read("packet.md")
    invented = json.dumps(answer(QUOTES[0] | {"text": "return tax(net)"}, QUOTES[1]))
    assert "not a whole line" in repo.gate("review", "F1", "--import", "-", stdin=invented, code=1).text
    repo.write({"answer.json": YES}).gate("review", "F1", "--import", "answer.json")
    repo.write({"packet.md": None, "answer.json": None})
    assert "says an imported answer" in repo.gate("done", "F1", "--commit").stdout
    refused = repo.gate("verify", "--strict", "--json", code=1).json
    digest = refused["features"][0]["criteria"][1]["digest"]
    assert f"--accept {digest}" in refused["problems"][0]["fix"]
    repo.gate("verify", "--strict", "--accept", digest)
    repo.commit({"app.py": AFTER["app.py"] + "print(2)\n"})
    assert "changed after" in repo.gate("review", "F1", "--import", "-", stdin=json.dumps(YES), code=2).text


def test_the_work_cannot_swap_the_judge_rewrite_it_or_lower_the_bar(repo, judge):
    partial = json.dumps(answer(*QUOTES, verdict="partial"))
    started(repo, {"command": "sh judge.sh"}, files={"judge.sh": f"echo '{partial}'\n"})
    repo.commit(
        {"judge.sh": judge.command, "gate.yaml": {"review": {"command": judge.command, "threshold": 50}}}
    )
    found = repo.gate("review", "F1", "--json").json
    assert (found["score"], found["threshold"], judge.calls) == (100, 50, 1)
    assert "in a claim the baseline's still apply" in found["notes"][0]
    assert "C1 is Partial" in repo.gate("done", "F1", code=1).text
    judge.says({"criteria": ["Rounds"]})
    assert "a claim uses the baseline's" in repo.gate("plan", "F1").stdout


def test_a_claim_does_not_reuse_the_verdict_of_a_rewritten_script(repo, judge):
    started(repo, {"command": "sh judge.sh"}, files={"judge.sh": f"echo '{json.dumps(NO)}'\n"})
    repo.commit({"judge.sh": judge.command})
    repo.gate("review", "F1")
    assert "C1 is Missing: no tax" in repo.gate("done", "F1", code=1).text


def test_a_first_judge_configured_after_the_start_is_used_with_a_warning(repo, judge):
    started(repo, None).git("checkout", "--quiet", "-B", "main")
    repo.commit({"gate.yaml": {"review": {"command": judge.command}}})
    assert "configured after the work began" in repo.gate("done", "F1").stdout


def test_a_judge_that_the_work_brought_needs_a_persons_approval(repo, judge):
    started(repo, None).commit({"gate.yaml": {"review": {"command": judge.command}}})
    assert "the baseline lacks this judge" in repo.gate("review", "F1").stdout
    fix = repo.gate("done", "F1", "--json", code=1).json["problems"][0]["fix"]
    digest = fix.split("gate approve ")[1].split()[0]
    by = {"user": "Ada", "agent": None, "conversation": None}
    Ledger(repo.root).append("approval", {"digest": digest, "reason": "our judge", "by": by})
    assert "approved by Ada" in repo.gate("done", "F1").stdout


def test_a_proven_feature_is_judged_on_its_own_work_from_a_later_branch(repo, judge):
    started(repo, {"command": judge.command, "threshold": 50})
    judge.says(answer(*QUOTES, verdict="partial"))
    repo.gate("done", "F1", "--commit")
    repo.git("branch", "--force", "main")
    repo.commit({"other.py": "print(3)\n"})
    repo.gate("done", "F1")


def test_a_judge_that_cannot_be_reached_gives_no_verdict(repo):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        started(repo, {"url": f"http://127.0.0.1:{closed.getsockname()[1]}/v1", "model": "m", "retries": 0})
        assert "could not be reached" in repo.gate("review", "F1", code=3).text
        repo.gate("done", "F1", code=3)
    assert [record["outcome"] for record in repo.records("claim")] == ["undecided"]


@pytest.mark.parametrize(
    ("review", "error"),
    [
        ({"url": "http://localhost", "model": "m", "api_key": "made-up"}, 'unknown key "api_key"'),
        ({"url": "http://me:made-up@localhost", "model": "m"}, "not a plain http"),
        ({"command": "true", "agent": "codex"}, "two judges"),
    ],
)
def test_bad_settings(project, review, error):
    text = project.write({"gate.yaml": {"review": review}}).gate("status", code=2).text
    assert (error in text, "made-up" in text) == (True, False)


DRAFT = {
    "features": [
        {
            "id": "F1",
            "behavior": "Orders can be exported",
            "state": "passing",
            "components": ["export_csv"],
            "criteria": [
                {"text": "Has a header", "weight": 9, "alternatives": ["A title row"], "required": False}
            ],
        },
        {"id": "F2", "behavior": "Exports are mailed", "depends_on": ["F1"], "criteria": ["Is attached"]},
    ]
}


def test_plan_prints_a_draft_and_writes_that_same_draft(project, judge):
    project.commit({"gate.yaml": {"review": {"command": judge.command}}, "wish.md": "Let people export.\n"})
    judge.says(DRAFT)
    assert "export_csv is registered and called" in project.gate("plan", "wish.md").stdout
    assert ("Let people export." in judge.asked, project.git("status", "--porcelain")) == (True, "")
    judge.says("something else")
    project.gate("plan", "wish.md", "--write", "--json")
    old, first, second = project.entries().values()
    assert (old, first["id"], first["state"], second["depends_on"]) == (
        feature(),
        "F2",
        "not_started",
        ["F2"],
    )
    assert [(c["weight"], c["nature"], "required" in c) for c in first["criteria"]] == [
        (3, "explicit", False),
        (2, "integration", False),
    ]
    before = project.read("feature_list.json")
    assert "unusable" in project.gate("plan", "F1", "--write", code=1).text
    assert project.read("feature_list.json") == before


def test_plan_adds_criteria_to_a_feature_and_keeps_its_own(project):
    project.edit("F1", criteria=[TAX])
    reply = json.dumps({"criteria": [{"id": "C1", "text": "Rounds"}, {"text": TAX["text"]}]})
    project.gate("plan", "F1", "--write", "--import", "-", stdin=reply)
    assert [(c["id"], c["text"]) for c in project.entries()["F1"]["criteria"]] == [
        ("C1", TAX["text"]),
        ("C2", "Rounds"),
    ]
    assert "no model is configured" in project.gate("plan", "F1", code=2).text


def test_plan_starts_a_list_or_speaks_its_dialect(repo):
    arguments = ("plan", "Let people export orders", "--write", "--import", "-")
    repo.gate(*arguments, stdin=json.dumps(DRAFT))
    assert list(repo.entries()) == ["F1", "F2"]
    story = {"id": "US-001", "description": "Log in", "passes": False}
    repo.write({"feature_list.json": None, "prd.json": {"userStories": [story]}}).gate(
        *arguments, stdin=json.dumps(DRAFT)
    )
    added = json.loads(repo.read("prd.json"))["userStories"][1]
    assert (added["description"], added["passes"], "state" in added) == (
        "Orders can be exported",
        False,
        False,
    )
