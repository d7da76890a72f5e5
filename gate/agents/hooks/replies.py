"""Each host's way to hear an answer. Codex rejects keys that it does not know, so none is spare."""

import sys

from gate.agents.hooks.payload import Payload, Reply

# Codex keeps about 2,500 tokens, the fewest of any host.
_MOST_CHARACTERS = 6000


def brief(payload: Payload, text: str) -> Reply:
    text = _capped(text)
    if payload.host == "cursor":
        return {"additional_context": text}
    return _specific(payload, "SessionStart", {"additionalContext": text})


def deny(payload: Payload, reason: str) -> Reply:
    reason = _capped(reason)
    if payload.host == "cursor":
        return {"permission": "deny", "agent_message": reason, "user_message": reason}
    if payload.host == "gemini":
        return {"decision": "deny", "reason": reason}
    return _specific(
        payload, "PreToolUse", {"permissionDecision": "deny", "permissionDecisionReason": reason}
    )


def send_back(payload: Payload, reason: str) -> Reply:
    if payload.ends_autopilot:
        return deny(payload, reason)
    if payload.host == "cursor":
        return {"followup_message": _capped(reason)}
    return {"decision": "deny" if payload.host == "gemini" else "block", "reason": _capped(reason)}


def tell_user(payload: Payload, text: str) -> Reply:
    """Lets the turn end. Cursor and Copilot document no message to the user, so it goes to their hook log."""
    if payload.host in ("cursor", "copilot"):
        print(text, file=sys.stderr)
        return {}
    return {"systemMessage": _capped(text)}


def _specific(payload: Payload, event: str, fields: Reply) -> Reply:
    nested: Reply = {"hookSpecificOutput": {"hookEventName": event, **fields}}
    if payload.host != "copilot":
        return nested
    # A payload in Claude Code's style means a hook configured in that style, so both are given.
    return fields | nested if payload.event == event else fields


def _capped(text: str) -> str:
    """The end is kept, since it says what to run."""
    if len(text) <= _MOST_CHARACTERS:
        return text
    return f"{text[: _MOST_CHARACTERS - 1000]}\n[...]\n{text[-990:]}"
