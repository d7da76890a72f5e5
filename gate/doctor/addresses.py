"""The developer's own addresses: which a run redirects, and which would stop it."""

from gate.doctor.checkup import Checkup
from gate.project.config import Config
from gate.project.feature import Feature
from gate.services.addresses.redirect import OwnAddresses
from gate.system.workdir import Workdir


def examine_addresses(config: Config, features: list[Feature], workdir: Workdir, checkup: Checkup) -> None:
    own = OwnAddresses(config, workdir)
    places: dict[tuple[str, str], list[str]] = {}
    for path, mention in own.found(workdir):
        where = f"{mention.setting.name} in {path}".removeprefix(" in ") if path else mention.setting.name
        places.setdefault((str(mention.endpoint), mention.listener.service.name), []).append(where)
    for (address, service), names in places.items():
        checkup.notes.append(
            f"{address or 'A local server'} is named by {', '.join(dict.fromkeys(names))}."
            f" A run points that at its own {service}."
        )
    commands = [(command, ".") for command in _project_commands(config)]
    commands += [
        (command, feature.contract.cwd) for feature in features for command in feature.contract.commands
    ]
    hazards = (
        h
        for command, cwd in dict.fromkeys(commands)
        for h in own.hazards(command, workdir, workdir.project / cwd)
    )
    for hazard in {hazard.refusal().problem.headline: hazard for hazard in hazards}.values():
        refusal = hazard.refusal()
        if hazard.file and not hazard.file.is_tracked and config.isolation == "clean":
            checkup.notes.append(
                f"`gate try` and `gate exec` will stop at {refusal.problem.headline}. {refusal.problem.fix}"
            )
        else:
            checkup.obstacles.append(refusal)


def _project_commands(config: Config) -> list[str]:
    commands = [
        config.setup,
        config.check,
        config.e2e,
        *(config.migrations or ()),
        config.app and config.app.run,
    ]
    return [command for command in commands if command]
