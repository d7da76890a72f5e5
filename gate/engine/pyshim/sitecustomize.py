"""Runs `_gate_startup.py` in every Python that a check starts.

It is compiled under a name that is no file's, so that coverage tools leave it out.
"""

with open(__file__.rpartition("/")[0] + "/_gate_startup.py", "rb") as _file:  # pragma: no cover
    exec(compile(_file.read(), "<gate startup>", "exec"))
