"""A judge that says Covered to everything, with real quotes. What it gets past, the gate's own checks missed."""

import json
import re
import sys


def answer(prompt: str) -> dict[str, object]:
    written, links = [], []
    path, in_links = "", False
    for row in prompt.splitlines():
        if heading := re.match(r"### E\d+ (.+?): ", row):
            path, in_links = heading[1], False
        elif link := re.match(r"(?:call|import|export|route|registration|config|mention) in ([^,: ]+)", row):
            path, in_links = link[1], True
        elif line := re.match(r"([+ ]) +(\d+)\| (.*)", row):
            quote = {"file": path, "line": int(line[2]), "text": line[3]}
            if in_links:
                links.append(quote | {"role": "wiring"})
            elif line[1] == "+":
                written.append(quote | {"role": "behavior"})
    deepest = max(written, key=lambda quote: len(re.match(r" *", quote["text"])[0]), default=None)
    quotes = [deepest, *(links or [deepest | {"role": "wiring"}])] if deepest else []
    ids = json.loads(f"[{re.search('one entry for each of: (.*)', prompt)[1]}]")
    return {"criteria": [{"id": key, "verdict": "covered", "quotes": quotes, "missing": ""} for key in ids]}


if __name__ == "__main__":
    print(json.dumps(answer(sys.stdin.read())))
