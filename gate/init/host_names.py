"""The coding agents and CI systems that the gate can be installed in."""

HOSTS = ("claude", "codex", "cursor", "gemini", "copilot", "opencode")
CI_SYSTEMS = ("github", "gitlab")
