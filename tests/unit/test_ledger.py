from gate.project.ledger import Ledger

BLOCK = {"feature": "F1", "commit": "a" * 40, "by": {"user": None, "agent": None, "conversation": None}}


def test_a_record_comes_after_one_from_a_clock_that_was_ahead(tmp_path):
    ledger = Ledger(tmp_path)
    first = ledger.folder / f"{ledger.append('block', BLOCK | {'reason': 'first'}).id}.json"
    first.rename(first.with_name(f"2999{first.name[4:]}"))
    (ledger.folder / "notes.json").write_text("{}")
    Ledger(tmp_path).append("block", BLOCK | {"reason": "second"})
    assert [record.body["reason"] for record in Ledger(tmp_path).records()] == ["first", "second"]
