"""A large list and ledger, grown from the records of one real claim."""

import json

from gate.project.config import Dialect
from gate.project.feature_list import FeatureList
from gate.project.ledger import _suffix
from gate.project.record import Record
from tests.support.project import feature


def multiply(project, features, claims_each):
    """Each feature ends up proven, and every third was refuted first."""
    template = project.records("claim")[-1]
    entries = [feature(f"G{number}", state="passing") for number in range(features)]
    contracts = FeatureList(json.dumps(entries).encode(), "list", Dialect()).features
    for number, (entry, parsed) in enumerate(zip(entries, contracts, strict=True)):
        for attempt in range(claims_each):
            body = template | {"feature": entry["id"], "contract": parsed.contract.digest}
            body["outcome"] = "refuted" if number % 3 == 0 and attempt < claims_each - 1 else "confirmed"
            record = Record(f"20300101T000000.{number * claims_each + attempt:06}Z-{_suffix(body)}", body)
            (project.root / ".gate/ledger" / f"{record.id}.json").write_text(json.dumps(body))
        entry["proof"] = record.proof()
    project.write({"feature_list.json": entries})
