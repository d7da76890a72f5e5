"""What an agent is told when a tool call is denied."""

from gate.agents.hooks.guarded import LEDGER

APPROVAL = """\
ERROR  `gate approve` is for a person, in their own terminal
WHY    An approval is a person's decision about an agent's work.
FIX    To go on, ask for review: gate request DIGEST --reason "...". Or give the user the exact command to run."""

LEDGER_EDIT = f"""\
ERROR  {LEDGER} is written only by the gate
WHY    The ledger is the history of every claim, refuted ones included, so records never change.
FIX    Claim with: gate done ID. Or stop with: gate block ID --reason "..."\""""

_LIST_EDIT = """\
ERROR  {list_name}: this edit would {effect}
WHY    Only a run of the gate sets an entry passing, and writes its proof and its record.
FIX    {fix}"""


def sets_passing(list_name: str, key: str) -> str:
    return _list_edit(list_name, f"set {key} passing", f"Commit the work, then run: {_claim(key)}")


def changes_proof(list_name: str, key: str) -> str:
    return _list_edit(list_name, f"change the proof of {key}", f"To prove it again, run: {_claim(key)}")


def removes_proof(list_name: str, key: str) -> str:
    fix = f"Leave the proof as it is; to renew it, run: {_claim(key)}. To retire it, first set only its state back."
    return _list_edit(list_name, f"remove the proof of {key}", fix)


def _list_edit(list_name: str, effect: str, fix: str) -> str:
    return _LIST_EDIT.format(list_name=list_name, effect=effect, fix=fix)


def _claim(key: str) -> str:
    import shlex

    return f"gate done {shlex.quote(key)}"
