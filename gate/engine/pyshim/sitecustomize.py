"""Loaded by every Python that a check starts, so it keeps to old syntax and imports nothing.

It points editable installs of the user's tree at the clean checkout, and reports any module that
is loaded from the user's tree all the same.
"""

import os
import sys

_ENVIRONMENT_FOLDERS = ("site-packages", "dist-packages", "node_modules")


def _within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _redirect(origin: str, checkout: str) -> None:
    def moved(path: str) -> str:
        real = os.path.realpath(path)
        inside = _within(real, origin) and not _within(real, checkout)
        if not os.path.isabs(path) or not inside or is_environment(real):
            return path
        return checkout + real[len(origin) :]

    def is_environment(path: str) -> bool:
        own = os.path.realpath(getattr(sys, "base_prefix", sys.prefix)) + os.sep
        return path.startswith(own) or any(name in path.split(os.sep) for name in _ENVIRONMENT_FOLDERS)

    sys.path[:] = [path if path == _HERE else moved(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        # setuptools maps packages to folders in a module of its own.
        if name.startswith("__editable__"):
            mapping, namespaces = getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})
            mapping.update({key: moved(path) for key, path in mapping.items()})
            namespaces.update({key: [moved(p) for p in paths] for key, paths in namespaces.items()})


def _report_leaked_imports(origins: "list[str]", checkout: str, report: str) -> None:
    def write() -> None:
        files = [vars(m).get("__file__") for m in list(sys.modules.values()) if type(m) is type(sys)]
        real = [os.path.realpath(f) for f in files if isinstance(f, str) and "site-packages" not in f]
        real = [f for f in real if not _within(f, _HERE) and not _within(f, checkout)]
        leaked = [f[len(top) + 1 :] for f in real for top in origins if _within(f, top)]
        if leaked and os.path.isdir(os.path.dirname(report)):
            with open(report, "ab") as file:
                file.write(b"".join(os.fsencode(path) + b"\0" for path in leaked))

    import atexit

    atexit.register(write)


def _run_file(path: str, name: str) -> None:
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), {"__name__": name, "__file__": path})


def _start() -> None:
    origins = os.environ.get("GATE_ORIGIN", "").splitlines()
    for origin in origins:
        _redirect(origin, os.environ["GATE_CHECKOUT"])
    # A borrowed environment loads this file early too, in case a command resets PYTHONPATH.
    if not hasattr(sys, "_gate_started"):
        vars(sys)["_gate_started"] = True
        if origins:
            _report_leaked_imports(origins, os.environ["GATE_CHECKOUT"], os.environ["GATE_LEAKED_IMPORTS"])
        for hook in os.environ.get("GATE_PYTHON_HOOKS", "").split(os.pathsep):
            if os.path.isfile(hook):
                _run_file(hook, "_gate_hook")
    if __name__ == "sitecustomize":
        shadowed = [os.path.join(folder, "sitecustomize.py") for folder in sys.path if folder]
        for path in shadowed:
            if os.path.isfile(path) and os.path.basename(os.path.dirname(path)) != "pyshim":
                _run_file(path, "sitecustomize")
                break


_HERE = os.path.dirname(__file__)
_start()
