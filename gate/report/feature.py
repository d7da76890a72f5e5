"""One feature: its line, and the evidence and history behind it."""

from collections.abc import Iterator, Mapping
from typing import Any

from gate.claims.overview import Row
from gate.project.feature import Feature
from gate.project.pending import Pending
from gate.project.record import Record
from gate.project.standing import PROVEN
from gate.report.contents import Event, Report
from gate.report.markup import Child, Markup, joined, moment, tag
from gate.system.redact import Redactor
from gate.system.secrets import redact
from gate.terminal.text import counted

_MOST_EVENTS = 30
_MOST_DOTS = 6
_MOST_FINDINGS = 30
_TONES = {"proven": "good", "failed": "bad", "waiting": "warn", "not_run": "idle"}
_LEVELS = {"block": "bad", "warn": "warn", "note": "idle"}
_DIFF_TONES = {"-": "bad", "+": "good"}
_EVENTS = {
    "start": ("idle", "started"),
    "block": ("warn", "blocked"),
    "request": ("warn", "requested"),
    "approval": ("info", "approved"),
    "confirmed": ("good", "confirmed"),
    "refuted": ("bad", "refuted"),
    "undecided": ("warn", "undecided"),
}
_SOURCES = {"declared": "self-declared", "manual": "checked by hand"}


def summary(row: Row, report: Report) -> Markup:
    claims = [event.what for event in report.events.get(row.feature.id, ()) if event.source]
    alert = f"It {row.worth.reason}." if row.worth.reason else row.blocked_reason
    dots = "".join(f'<i class="{what}"></i>' for what in claims[-_MOST_DOTS:])
    return tag(
        "summary",
        tag("b", row.feature.id),
        tag("span", row.feature.contract.behavior, tag("span.reason", alert) if alert else None),
        tag("small", Markup(dots), counted(len(claims), "claim")) if claims else None,
    )


def detail(row: Row, report: Report) -> Markup:
    feature, events = row.feature, report.events.get(row.feature.id, [])
    proven = row.worth.standing in PROVEN
    last_run = next((event.record for event in reversed(events) if event.source == "gate"), None)
    record = report.read(feature.proof["record"] if proven and feature.proof else last_run)
    return joined(
        [
            _run(feature, record, proven) if record else _contract(feature),
            tag("p.facts", f"Depends on {', '.join(feature.depends_on)}") if feature.depends_on else None,
            [tag("h4", "History"), history(events)] if events else None,
        ]
    )


def history(events: list[Event]) -> Markup:
    earlier = len(events[:-_MOST_EVENTS])
    rows = [_line("idle", "earlier", f"{counted(earlier, 'record')} in the ledger")] if earlier else []
    for event in events[-_MOST_EVENTS:]:
        source = _SOURCES.get(event.source or "")
        who = ", ".join(filter(None, (event.who, source)))
        facts = [
            moment(event.at),
            [" at ", tag("code", event.commit[:7])] if event.commit else None,
            tag("span.dim", f" by {who}") if who else None,
        ]
        rows.append(_line(*_EVENTS.get(event.what, ("idle", event.what)), facts, event.remark))
    return tag("ul.lines", rows)


def waiting(everything: list[Pending]) -> Markup:
    rows = []
    for pending in everything:
        about = " ".join(filter(None, (pending.feature, pending.criterion, pending.guard)))
        what = [tag("b", about), f" {pending.subject} ", tag("code", pending.digest), _diff(pending.diff)]
        rows.append(_line("warn", "requested" if pending.reason else "waiting", what, pending.reason))
    return tag("ul.lines", rows)


def _diff(diff: str | None) -> Child:
    if not diff:
        return None
    lines = diff.split("\n")
    return tag("pre.diff", (tag(f"span.{_DIFF_TONES.get(line[:1], 'idle')}", line) for line in lines))


def _run(feature: Feature, record: Record, proven: bool) -> Iterator[Child]:
    body = record.body
    labels = [("suite only", "suite_only"), ("partly ADVISORY", "advisory"), ("flaky", "flaky")]
    baseline = body.get("baseline")
    yield tag(
        "h4",
        "Proof" if proven else "Last claim",
        (tag("em", label) for label, key in labels if body.get(key)),
    )
    yield tag(
        "p.facts",
        tag("span", "commit ", tag("code", body["commit"][:7], title=body["commit"])),
        baseline and tag("span", "baseline ", tag("code", baseline["commit"][:7], title=baseline["reason"])),
        tag("span", moment(record.at), " UTC"),
        tag("span", f"services: {body['backend']}") if body["backend"] != "none" else None,
    )
    # The list's wording says nothing of a run that was about another contract.
    same = body["contract"] == feature.contract.digest
    texts = {criterion.id: criterion.text for criterion in feature.contract.all_criteria if same}
    yield tag("ul.lines", (_criterion(item, texts.get(item["id"])) for item in body["criteria"]))
    if body["checks"] or body["services"]:
        yield tag("h4", "Runs")
        yield tag("ul.lines", map(_check, body["checks"]), map(_service, body["services"]))
    if (evidence := body.get("evidence")) and evidence["functions"]:
        yield tag("h4", "Evidence")
        yield tag("p.facts", evidence["summary"])
        yield tag("ul.lines", map(_function, evidence["functions"][:_MOST_FINDINGS]))
    if body["guards"]:
        findings = sorted(body["guards"], key=lambda finding: list(_LEVELS).index(finding["level"]))
        more = len(findings[_MOST_FINDINGS:])
        yield tag("h4", "Guards")
        yield tag(
            "ul.lines",
            map(_finding, findings[:_MOST_FINDINGS]),
            _line("idle", "more", str(more)) if more else None,
        )


def _contract(feature: Feature) -> Iterator[Child]:
    contract = feature.contract
    rows = [
        _line("idle", "not run", tag("code", redact(Redactor().text(command))))
        for command in contract.commands
    ]
    for criterion in contract.all_criteria:
        level = "ENFORCED" if criterion.enforced else "ADVISORY"
        rows.append(_line("idle", "not run", _named(criterion.id, criterion.text, level, criterion.required)))
    yield tag("h4", "Contract")
    yield tag("ul.lines", rows) if rows else tag("p.facts", "It has no command and no criterion.")


def _criterion(item: Mapping[str, Any], text: str | None) -> Markup:
    name = _named(item["id"], text, item["level"], item["required"])
    detail = item["detail"] if item["detail"] != "not run" else None
    return _line(_TONES[item["status"]], item["status"].replace("_", " "), name, detail)


def _named(name: str, text: str | None, level: str, required: bool) -> Child:
    return [tag("b", name), f" {text or ''} ", tag("em", level), None if required else tag("em", "optional")]


def _check(check: Mapping[str, Any]) -> Markup:
    tests = [f"{count} {word}" for word, count in (check["tests"] or {}).items() if count]
    ending = "timed out" if check["timed_out"] else f"exit {check['exit_code']}"
    facts = ", ".join([ending, *tests, f"{check['seconds']:.1f} s"])
    tone, word = ("good", "passed") if check["passed"] else ("bad", "failed")
    return _line(tone, word, [tag("code", check["command"]), " ", tag("span.dim", facts)])


def _service(usage: Mapping[str, Any]) -> Markup:
    tone, word = {True: ("good", "used"), False: ("bad", "unused"), None: ("idle", "unseen")}[usage["used"]]
    return _line(tone, word, [tag("b", usage["service"]), " ", tag("span.dim", usage["summary"])])


def _function(function: Mapping[str, Any]) -> Markup:
    if function["noticed"]:
        tone, word = "good", "noticed"
    else:
        tone, word = ("idle", "ran") if function["ran"] else ("warn", "not run")
    place = tag("code", f"{function['file']}:{function['line']}")
    breaks = tag("span.dim", ", ".join(function["breaks"]))
    return _line(tone, word, [tag("b", function["name"]), " ", place, " ", breaks])


def _finding(finding: Mapping[str, Any]) -> Markup:
    place = ":".join(str(part) for part in (finding["file"], finding["line"]) if part)
    what = [tag("b", finding["guard"]), " ", tag("code", place) if place else None, f" {finding['error']}"]
    shown = [what, _diff(finding.get("diff"))]
    if finding["approval"]:
        return _line("info", "approved", shown, finding["approval"])
    if finding.get("in_review"):
        return _line("warn", "requested", shown, finding["request"])
    return _line(_LEVELS[finding["level"]], finding["level"], shown)


def _line(tone: str, word: str, what: Child, remark: str | None = None) -> Markup:
    parts = [tag("code", part) if n % 2 else part for n, part in enumerate((remark or "").split("`"))]
    below = tag("p", parts if len(parts) % 2 else remark) if remark else None
    return tag("li", tag(f"span.chip.{tone}", word), tag("div", what, below))
