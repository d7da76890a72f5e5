"""A feature's verification must really use the services that the feature names."""

from collections.abc import Iterator

from gate.engine.results import FeatureResult, Finding
from gate.guards.context import GuardContext
from gate.project.config import CONFIG_NAME
from gate.services.stack import NOT_CONFIGURED
from gate.services.usage import Usage
from gate.services.variables import main_variables, prefix_of
from gate.system.errors import Problem

_WHY = "A green run with the service mocked says nothing about whether the feature works with the real one."


def inspect(context: GuardContext) -> Iterator[Finding]:
    for result in context.results:
        for usage in result.usage:
            if not usage.used:
                problem = _problem(context, result, usage)
                yield Finding("warn" if usage.used is None else "block", problem, result.feature.id)


def _problem(context: GuardContext, result: FeatureResult, usage: Usage) -> Problem:
    feature, name = result.feature.id, usage.service
    services = {service.name: service for service in context.project.config.services}
    if usage.summary == NOT_CONFIGURED:
        known = f" (it has: {', '.join(services)})" if services else ""
        return Problem(
            f"{feature} must use the service {name}, which is not configured",
            "The gate can only vouch for a service that it ran.",
            f"Add {name} under `services` in {CONFIG_NAME}{known}, or correct the name in the feature.",
        )
    if usage.used is None:
        return Problem(
            f"could not tell whether {feature} used {name}: {usage.summary}",
            _WHY,
            f"Have the verification store or fetch something in {name}."
            if usage.counts
            else "Check by hand, or run it on a backend that can see the service: gate doctor",
        )
    service = services[name]
    first_of_its_kind = next(other for other in services.values() if other.kind == service.kind)
    prefix = "" if service is first_of_its_kind or service.kind == "other" else prefix_of(service)
    variables = " and ".join(prefix + each for each in main_variables(service))
    return Problem(
        f"{feature} passed without using {name}: {usage.summary}",
        _WHY,
        f"Take the mock out of the verification's path, and have the code reach {name} through {variables}.",
    )
