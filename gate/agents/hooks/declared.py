"""Recording a "done" that an agent declared instead of asking the gate, so that `gate gap` counts it."""

from gate.agents.hooks.content import working_content
from gate.agents.hooks.payload import Payload
from gate.project.claimant import claimant
from gate.project.feature import Feature
from gate.project.project import Project
from gate.project.standings import current_content


def record_declared(project: Project, features: list[Feature], payload: Payload) -> None:
    """Saying it again about the same content is the same claim."""
    head = project.git.head()
    content = current_content(project) or working_content(project, head)
    by = claimant(project.git) | {"agent": payload.host, "conversation": payload.conversation or None}
    for feature in features:
        fields = {"feature": feature.id, "source": "declared", "content": content, "by": by}
        if not any(fields.items() <= r.body.items() for r in project.ledger.records("claim", feature.id)):
            project.ledger.append(
                "claim",
                fields | {"outcome": "undecided", "commit": head, "contract": feature.contract.digest},
            )
