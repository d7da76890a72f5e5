"""Keeping a run away from the developer's own database and mail server.

`settings`, `notation` and `recognise` find their addresses. `redirect` points those at the run's services,
and the `hazards_*` stop a command that would still reach one.
"""
