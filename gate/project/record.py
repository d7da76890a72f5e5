"""A ledger record: one adoption, start, claim, block, request or approval."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

FORMAT = 1

Kind = Literal["adoption", "start", "claim", "block", "request", "approval"]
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
    def is_act(self) -> bool:
        """A start, a block or a run: something done about a feature, not just said."""
        return self.kind in ("start", "block") or self.is_run

    @property
    def proves(self) -> bool:
        return self.is_run and self.outcome == "confirmed"

    @property
    def blocking(self) -> list[Mapping[str, Any]]:
        """The findings that refused a claim."""
        found = (row for row in self.body.get("guards", ()) if row["level"] == "block")
        return [row for row in found if not row["approval"] and not row.get("in_review")]

    @property
    def in_review(self) -> list[Mapping[str, Any]]:
        """The findings that a request let through."""
        return [row for row in self.body.get("guards", ()) if row.get("in_review")]

    @property
    def unproven(self) -> list[Mapping[str, Any]]:
        """The required criteria that a claim did not prove."""
        return [row for row in self.body.get("criteria", ()) if row["required"] and row["status"] != "proven"]

    @property
    def reached_the_guards(self) -> bool:
        return self.is_run and all(row["status"] == "waiting" for row in self.unproven)

    @property
    def waits_for_a_person(self) -> bool:
        """The claim lacked only what a person can accept."""
        lacking = [*self.unproven, *self.blocking]
        return bool(lacking) and all(row["digest"] for row in lacking)

    def proof(self) -> dict[str, Any]:
        """The stamp that this record backs."""
        proof = {key: self.body[key] for key in ("commit", "content", "contract", "at")}
        proof["record"] = self.id
        if self.body.get("suite_only"):
            proof["scope"] = "suite only"
        return proof
