"""`fallback: sqlite`: a file for each world, on a machine with no PostgreSQL."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gate.services.shares import Address, Share, counted, unobserved
from gate.services.usage import Usage
from gate.system.scratch import RunFolder, remove_tree

_CHANGE_COUNTER = slice(24, 28)


class SqliteFiles:
    def __init__(self, service: str, run: RunFolder) -> None:
        self._service = service
        self._run = run

    @contextmanager
    def share(self, kept: str | None) -> Iterator[Share]:
        # A folder, because the write-ahead log lies beside the database.
        folder = Path(tempfile.mkdtemp(prefix="sqlite-", dir=self._run.folder))
        if kept:
            shutil.copytree(kept, folder, dirs_exist_ok=True)
        share = _File(self._service, folder / "database.sqlite3")
        try:
            yield share
        finally:
            if not share.kept:
                remove_tree(folder)

    def ensure_alive(self) -> None:
        pass


class _File(Share):
    def __init__(self, service: str, path: Path) -> None:
        url = f"sqlite:///{path}"
        super().__init__(service, Address({"url": url, "database": str(path)}, {}, {"DATABASE_URL": url}))
        path.touch()
        self._path = path
        self._log = Path(f"{path}-wal")
        self.kept = self._unread = False
        self.start_counting()

    def keep(self) -> str:
        self.kept = True
        return str(self._path.parent)

    def start_counting(self) -> None:
        self._forget_reads()
        self._before = self._state()
        # Reading the state was a test of the file system. With a write-ahead log, reads may skip the file.
        self._shows_reads = self._was_read() and not self._log.exists()
        self._forget_reads()
        self._after: tuple[int, list[tuple[int, int]]] | None = None

    def stop_counting(self) -> None:
        if self._after is None:
            self._unread = self._shows_reads and not self._was_read()
            self._after = self._state()

    def usage(self) -> Usage:
        if self._after is None or self._after == self._before:
            if self._unread:
                return counted(self.service, "transactions", 0)
            return unobserved(self.service, "nothing was written, and SQLite keeps no count of reads")
        # With a write-ahead log the counter stands still.
        return counted(self.service, "transactions", max(1, self._after[0] - self._before[0]))

    def _forget_reads(self) -> None:
        """Even with `relatime`, a read renews an access time that is older than the last change."""
        with suppress(FileNotFoundError):
            os.utime(self._path, ns=(0, self._path.stat().st_mtime_ns))

    def _was_read(self) -> bool:
        return not self._path.exists() or self._path.stat().st_atime_ns != 0

    def _state(self) -> tuple[int, list[tuple[int, int]]]:
        files = [path.stat() for path in (self._path, self._log) if path.exists()]
        header = b""
        if self._path.exists():
            with self._path.open("rb") as file:
                header = file.read(100)
        return int.from_bytes(header[_CHANGE_COUNTER]), [
            (f.st_size, f.st_mtime_ns) for f in files if f.st_size
        ]
