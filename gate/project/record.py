"""A ledger record: one adoption, start, claim, block or approval."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

FORMAT = 1

Kind = Literal["adoption", "start", "claim", "block", "approval"]
ClaimOutcome = Literal["confirmed", "refuted", "undecided"]


class Record(NamedTuple):
    id: str
    body: Mapping[str, Any]
    """As in `schemas/record.schema.json`."""

    @property
    def kind(self) -> str:
        return str(self.body["kind"])

    @property
    def at(self) -> str:
        return str(self.body["at"])

    @property
    def feature(self) -> str | None:
        return self.body.get("feature")

    @property
    def commit(self) -> str | None:
        return self.body.get("commit")

    @property
    def content(self) -> str | None:
        return self.body.get("content")

    @property
    def outcome(self) -> ClaimOutcome | None:
        return self.body.get("outcome")

    @property
    def is_run(self) -> bool:
        """A claim that the gate ran, as opposed to one declared by an agent or entered by a person."""
        return self.kind == "claim" and self.body.get("source") == "gate"

    @property
    def proves(self) -> bool:
        return self.is_run and self.outcome == "confirmed"

    def proof(self) -> dict[str, Any]:
        """The stamp that this record backs."""
        proof = {key: self.body[key] for key in ("commit", "content", "contract", "at")}
        proof["record"] = self.id
        if self.body.get("suite_only"):
            proof["scope"] = "suite only"
        return proof
