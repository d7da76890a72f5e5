"""An address that a run would use as it is written, in a file that the gate may not change.

The run exports its own address under every name that it knows, so a default that a variable overrides is
harmless. What is left is text that sets or uses an address regardless of the environment.
"""

from typing import NamedTuple

from gate.project.config import CONFIG_NAME
from gate.services.addresses.recognise import Mention
from gate.services.addresses.settings import line_of
from gate.services.addresses.tree import ScannedFile
from gate.services.variables import main_variables
from gate.system.errors import BrokenEnvironment


class Hazard(NamedTuple):
    file: ScannedFile | None
    """Where the address is written. None for a command itself."""
    mention: Mention
    use: str
    """How the run would come to use it."""
    remedy: str = ""
    line: int | None = None

    def refusal(self) -> BrokenEnvironment:
        mention, service = self.mention, self.mention.listener.service
        names = " and ".join(main_variables(service))
        fix = self.remedy or f"Take the address from {names}, and keep this one as the default at most."
        if self.file:
            fix += f" If no check uses it, add `keep_addresses: [{self.file.path}]` to {CONFIG_NAME}."
        return BrokenEnvironment(
            f"{mention.setting.name or 'an address'} leads to {mention.endpoint}, not to the run's {service.name},"
            f" and {self.use}",
            why="Checks empty tables and mailboxes. The gate cannot point this address at its own service without"
            " changing your file, so it stopped before running the command.",
            fix=fix,
            file=self.file.path if self.file else None,
            line=self.line or (line_of(self.file.text, mention.setting.start) if self.file else None),
        )
