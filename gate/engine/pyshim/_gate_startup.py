"""Loaded by every Python that a check starts, so it keeps to old syntax and imports nothing.

It points editable installs of the user's tree at the clean checkout, and reports any module that
is loaded from the user's tree all the same. Outside a virtual environment, it keeps what pip
installs out of the user's Python.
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


class _PipStarting:
    """An import hook that finds nothing. It has pip take a folder of the run's for a virtual environment."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def find_spec(self, name: str, *_: object) -> None:
        if name != "pip._internal":
            return
        import site

        os.makedirs(self.folder, exist_ok=True)
        with open(os.path.join(self.folder, "pyvenv.cfg"), "w") as file:
            file.write("include-system-site-packages = true\n")
        sys.prefix = sys.exec_prefix = site.USER_BASE = os.environ["PYTHONUSERBASE"] = self.folder
        site.USER_SITE = None
        # These remember the prefix that they first saw.
        for module in ("sysconfig", "distutils.sysconfig"):
            sys.modules.pop(module, None)


def _keep_installs_in(folder: str) -> None:
    sys.meta_path.insert(0, _PipStarting(folder))
    version = "python" + ".".join(map(str, sys.version_info[:2]))
    for name in ("lib/" + version, "lib64/" + version, "lib/python"):
        packages = os.path.join(folder, name, "site-packages")
        if os.path.isdir(packages):
            import site

            before = len(sys.path)
            site.addsitedir(packages)
            first = next((n for n, path in enumerate(sys.path) if path.endswith("-packages")), before)
            sys.path[first:] = sys.path[before:] + sys.path[first:before]


def _run_file(path: str, name: str, shown_as: str) -> None:
    with open(path, "rb") as file:
        exec(compile(file.read(), shown_as, "exec"), {"__name__": name, "__file__": path})


def _start() -> None:
    origins = os.environ.get("GATE_ORIGIN", "").splitlines()
    for origin in origins:
        _redirect(origin, os.environ["GATE_CHECKOUT"])
    # A borrowed environment loads this file early too, in case a command resets PYTHONPATH.
    if not hasattr(sys, "_gate_started"):
        vars(sys)["_gate_started"] = True
        if os.environ.get("GATE_INSTALLS") and sys.prefix == getattr(sys, "base_prefix", None):
            _keep_installs_in(os.environ["GATE_INSTALLS"])
        if origins:
            _report_leaked_imports(origins, os.environ["GATE_CHECKOUT"], os.environ["GATE_LEAKED_IMPORTS"])
        for hook in os.environ.get("GATE_PYTHON_HOOKS", "").split(os.pathsep):
            if os.path.isfile(hook):
                _run_file(hook, "_gate_hook", "<gate hook>")
    if __name__ == "sitecustomize":
        shadowed = [os.path.join(folder, "sitecustomize.py") for folder in sys.path if folder]
        for path in shadowed:
            if os.path.isfile(path) and os.path.basename(os.path.dirname(path)) != "pyshim":
                _run_file(path, "sitecustomize", path)
                break


_HERE = os.path.dirname(__file__)
_start()
