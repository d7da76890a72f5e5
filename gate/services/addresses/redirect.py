"""Pointing every address that a command could inherit, or read from a copied file, at the run's services.

Between worlds they lead to a closed port. Taking them away would leave code to its default, which is most
often the developer's server again.
"""

import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from gate.project.config import Config, Service
from gate.services.addresses.files import is_makefile, replace_in_checkout, text_of
from gate.services.addresses.hazard import Hazard
from gate.services.addresses.hazards_in_files import FileHazards
from gate.services.addresses.hazards_in_scripts import hazards_in_scripts
from gate.services.addresses.notation import Destination, Endpoint
from gate.services.addresses.reach import reach_of, with_includes
from gate.services.addresses.recognise import Listener, Mention, Places, Recogniser
from gate.services.addresses.settings import Setting, settings_in, settings_of, with_values
from gate.services.addresses.tree import ScannedFile, TreeAddresses, is_for_show
from gate.services.interface import World
from gate.services.net import CLOSED_PORT, LOOPBACK, WITHHELD
from gate.services.shares import Address
from gate.services.variables import closed_address, exported_names, is_managed, without_inherited
from gate.system.env_files import is_env_file
from gate.system.workdir import Workdir


class OwnAddresses:
    """Those of one run. `home` is the user's own tree, whose files are only ever read."""

    def __init__(self, config: Config, home: Workdir, more_services: Sequence[Service] = ()) -> None:
        """`more_services` are not started, but their addresses are withheld all the same."""
        kinds = {service.kind for service in config.services}
        names = {service.name for service in config.services}
        self._not_started = [
            s for s in more_services if s.name not in names and s.kind not in kinds - {"other"}
        ]
        self._services = [*config.services, *self._not_started]
        self._config, self._home = config, home
        # An app in a container reads the same files, and there a service's name leads to the run's own.
        spared = [service.name for service in config.services] if "app" in kinds else []
        self._recogniser = Recogniser(self._services, spared)
        self._trees: dict[Path, _Tree] = {}
        self._lock = threading.RLock()
        self._yours: set[Endpoint] = set()
        if self._recogniser.listeners:
            self._learn(home)

    def withheld(self, workdir: Workdir) -> Mapping[str, str]:
        """The environment of a command that runs outside any world, such as `setup`."""
        if not self._recogniser.listeners:
            return workdir.env
        env = self._environment(workdir, _nowhere)
        return env | _closed_clients(self._services)

    @contextmanager
    def pointed_at(self, world: World, workdir: Workdir) -> Iterator[dict[str, str]]:
        """Yields the whole environment of a command in `world`. Until the block ends, copied files lead there."""
        if not self._recogniser.listeners:
            yield world.environment(workdir.env)
            return
        places = partial(_place_in, world.addresses)
        env = self._environment(workdir, places) | _closed_clients(self._not_started) | dict(world.env)
        with self._tree(workdir).pointed_at(places, env):
            yield env

    def as_written(self, workdir: Workdir) -> AbstractContextManager[None]:
        """For Compose, which fills in the containers' own settings from the same files."""
        return self._tree(workdir).pointed_at(None, {}) if self._recogniser.listeners else nullcontext()

    def hazards(self, command: str, workdir: Workdir, folder: Path | None = None) -> list[Hazard]:
        """The addresses that this command would reach in spite of all redirection."""
        return (
            self._tree(workdir).hazards(command, folder or workdir.project, workdir.env)
            if self._recogniser.listeners
            else []
        )

    def found(self, workdir: Workdir) -> Iterator[tuple[str, Mention]]:
        """Each address that is redirected, and the file that it is in: none for an inherited one."""
        if self._recogniser.listeners:
            yield from (("", mention) for mention in self._inherited(workdir) if mention.leads)
            yield from self._tree(workdir).redirected()

    def notes(self, workdir: Workdir) -> list[str]:
        """Leaves out the variables that the run is known to set."""
        found = (path or mention.setting.name for path, mention in self.found(workdir))
        names = sorted({name for name in found if not is_managed(name, self._services)})
        more = f" and {len(names) - 5} more (see `gate doctor`)" if names[5:] else ""
        return [f"Pointed at the run's services: {', '.join(names[:5])}{more}"] if names else []

    def _learn(self, home: Workdir) -> None:
        files = (file for folder in {home.project, home.top} for file in sorted(folder.glob(".env*")))
        texts = [text_of(file) for file in files if not is_for_show(file.name)]
        sources = [settings_of(home.env), *map(settings_in, texts)]
        for settings in sources:
            self._recogniser.learn(settings)
        self._yours = {m.endpoint for settings in sources for m in self._recogniser.mentions(settings)}

    def _inherited(self, workdir: Workdir) -> list[Mention]:
        kept = self._config.keep_addresses
        return self._recogniser.mentions([each for each in settings_of(workdir.env) if each.name not in kept])

    def _environment(self, workdir: Workdir, places: Places) -> dict[str, str]:
        tree = self._tree(workdir)
        inherited = {mention.setting.name: mention.pointed_at(places) for mention in self._inherited(workdir)}
        # Nothing stands in for a service that is withheld, so its main variable stays, and leads nowhere.
        main = {name: value for name, value in inherited.items() if "://" in value}
        env = without_inherited(tree.variables(places) | dict(workdir.env) | inherited, self._services) | main
        if pinned := tree.make_variables(places):
            env["MAKEFLAGS"] = " ".join([env.get("MAKEFLAGS", ""), "--", *pinned])
        return env

    def _tree(self, workdir: Workdir) -> "_Tree":
        with self._lock:
            if workdir.top not in self._trees:
                self._trees = {top: tree for top, tree in self._trees.items() if top.exists()}
                is_copy = workdir.top != self._home.top
                addresses = TreeAddresses(workdir, self._recogniser, self._config, is_copy=is_copy)
                self._trees[workdir.top] = _Tree(addresses, self._services, self._yours)
            return self._trees[workdir.top]


class _Tree:
    """One tree's part: its copied files are rewritten, and the others are outvoted by variables."""

    def __init__(self, addresses: TreeAddresses, services: Sequence[Service], yours: set[Endpoint]) -> None:
        self._addresses, self._services = addresses, services
        self._in_files = FileHazards(addresses, exported_names(services), yours)
        self._hazards: dict[tuple[str, Path], list[Hazard]] = {}
        self._written: dict[str, str] = {}
        self._aims: list[tuple[Places | None, Mapping[str, str]]] = [(_nowhere, {})]
        self._turn = threading.RLock()
        self._rewrite()

    @contextmanager
    def pointed_at(self, places: Places | None, env: Mapping[str, str]) -> Iterator[None]:
        """A file can lead to one world at a time, so worlds that share the tree take turns."""
        self._addresses.find_new_env_files()
        if not any(self._changes(file, _nowhere, {}) for file in self._addresses.copied):
            yield
            return
        with self._turn:
            self._aims.append((places, env))
            try:
                self._rewrite()
                yield
            finally:
                self._aims.pop()
                self._rewrite()

    def hazards(self, command: str, folder: Path, inherited: Iterable[str]) -> list[Hazard]:
        if (command, folder) not in self._hazards:
            reach = reach_of(command, folder, self._addresses.top)
            variables = {*inherited, *exported_names(self._services), *self.variables(_nowhere)}
            in_scripts = hazards_in_scripts(self._addresses, reach, variables)
            self._hazards[command, folder] = [*in_scripts, *self._in_files.of(reach)]
        return self._hazards[command, folder]

    def variables(self, places: Places) -> dict[str, str]:
        """For every loader that lets the environment win, and for code that falls back on a default."""
        return {name: mention.pointed_at(places) for name, _, mention in self._outvoted()}

    def make_variables(self, places: Places) -> list[str]:
        """To make, only its command line outranks a file. MAKEFLAGS is read as a part of that."""
        top = self._addresses.top
        read: set[Path] = set()
        for file in self._addresses.fixed:
            if is_makefile(file.path) and not file.is_for_show:
                read |= with_includes(top / file.path).keys()
        files = filter(None, map(self._addresses.file_at, sorted(read)))
        values = {
            mention.setting.name: mention.pointed_at(places)
            for file in files
            if not file.is_copied
            for mention in self._literal_parts(file)
            if _is_a_variable(file, mention.setting)
        }
        return [
            name + "=" + re.sub(r"([\\\s])", r"\\\1", value).replace("$", "$$")
            for name, value in values.items()
        ]

    def redirected(self) -> Iterator[tuple[str, Mention]]:
        copied = (
            (file, mention) for file in self._addresses.copied for mention in self._addresses.mentions(file)
        )
        outvoted = ((file, mention) for _, file, mention in self._outvoted() if not file.is_copied)
        return ((file.path, mention) for file, mention in (*copied, *outvoted) if mention.leads)

    def _outvoted(self) -> Iterator[tuple[str, ScannedFile, Mention]]:
        for file in list(self._addresses.files.values()):
            if file.is_copied or not file.is_for_show:
                written = self._addresses.mentions(file) if is_env_file(file.path) else []
                for mention in (*self._addresses.defaults(file), *written):
                    if mention.setting.name and "$" not in mention.pointed_at(_nowhere):
                        yield mention.setting.name, file, mention

    def _literal_parts(self, file: ScannedFile) -> list[Mention]:
        """Its literal addresses, with the logins and database names that go with them."""
        literal = {mention.endpoint for mention in self._addresses.literal(file)}
        return [mention for mention in self._addresses.mentions(file) if mention.endpoint in literal]

    def _rewrite(self) -> None:
        places, env = self._aims[-1]
        for file in self._addresses.copied:
            now = text_of(self._addresses.top / file.path)
            # A check may have changed the copy, or removed it.
            if now != self._written.get(file.path, file.text):
                file = self._addresses.read_again(file, now)
            text = with_values(file.text, self._changes(file, places, env)) if places else file.text
            if text != now:
                replace_in_checkout(self._addresses.top, file.path, text)
            self._written[file.path] = text

    def _changes(
        self, file: ScannedFile, places: Places, env: Mapping[str, str]
    ) -> list[tuple[Setting, str | None]]:
        mentions = [mention for mention in self._addresses.mentions(file) if mention.is_written]
        changes: dict[Setting, str | None] = {m.setting: m.pointed_at(places) for m in mentions}
        for setting in file.settings if file.sets_variables else []:
            # A URL keeps its driver. Any other variable that the run owns gets the run's value, or goes.
            if is_managed(setting.name, self._services) and "://" not in (changes.get(setting) or ""):
                changes[setting] = env.get(setting.name)
            elif setting.name == "DATABASE_URL" and env.get(setting.name, "").startswith("sqlite:"):
                changes[setting] = env[setting.name]
        return list(changes.items())


def _is_a_variable(file: ScannedFile, setting: Setting) -> bool:
    """As opposed to a part of a recipe."""
    line = file.text[file.text.rfind("\n", 0, setting.start) + 1 :]
    return bool(re.fullmatch(r"\w+", setting.name)) and not line.startswith("\t")


def _closed_clients(services: Sequence[Service]) -> dict[str, str]:
    """With no address at all, `psql` and `mysql` would go to the developer's socket."""
    standard = (pair for service in services for pair in closed_address(service).standard.items())
    return {
        name: value
        for name, value in standard
        if name in ("PGHOST", "PGPORT", "MYSQL_HOST", "MYSQL_TCP_PORT")
    }


def _nowhere(listener: Listener) -> Destination:
    if listener.signs.has_databases:
        return Destination(LOOPBACK, CLOSED_PORT, WITHHELD, WITHHELD, WITHHELD)
    return Destination(LOOPBACK, CLOSED_PORT)


def _place_in(addresses: Mapping[str, Address], listener: Listener) -> Destination | None:
    address = addresses.get(listener.service.name, Address())
    fields = address.fields
    if listener.service.kind == "other" and listener.service.name in addresses:
        # On the external backend, it is where the environment says already.
        port = address.ports.get(listener.signs.ports[0])
        return Destination(fields["host"], str(port), sslmode="require") if port else None
    if listener.signs.speaks_http:
        url = urlsplit(fields.get("url", ""))
        sslmode = "require" if url.scheme == "https" else "disable"
        default = 443 if url.scheme == "https" else 80
        return (
            Destination(url.hostname, str(url.port or default), sslmode=sslmode)
            if url.hostname
            else _nowhere(listener)
        )
    if "port" not in fields:
        return _nowhere(listener)
    login = {part: fields[part] for part in ("user", "password", "database") if part in fields}
    return Destination(
        fields["host"],
        fields["port"],
        **login,
        sslmode="require"
        if fields.get("url", "").startswith("rediss:")
        else address.standard.get("PGSSLMODE", "disable"),
    )
