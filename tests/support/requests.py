"""The cheapest change of the bar: a feature that was reworded after its start."""

from tests.support.approving import blocking

REASON = "The product owner asked for it"


def reworded(project, branch="work"):
    project.edit("F1", behavior="Exports CSV and XML", state="not_started").commit()
    if branch:
        project.git("switch", "-qc", branch)
    project.gate("start", "F1")
    project.edit("F1", behavior="Exports CSV").commit()


def refused_change(project):
    return blocking(project.gate("done", "F1", "--json", code=1))["contract"]["digest"]


def push_to_main(before):
    return {"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": before}
