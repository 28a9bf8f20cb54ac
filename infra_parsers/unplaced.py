"""Releases of several repositories that state no namespace, and so need not be installed in the same one."""

from collections.abc import Mapping

from msgspec.structs import replace

from graph_model.deployment import Deployment, Reference


def separate_secrets(deployment: Deployment, repos: Mapping[str, str]) -> None:
    """Gives each repository its own of the Secrets that no file makes. `repos` is by a workload's name.

    Two teams that both call theirs `rds-output` would otherwise seem to share a database.
    """
    services = {service.address: service for service in deployment.services if service.name in repos}
    absent = [one for one in deployment.missing if one.service in services and "/Secret/" in one.resource]
    users: dict[str, set[str]] = {}
    for missing in (missing for missing in absent if not missing.key):
        users.setdefault(missing.resource, set()).add(repos[services[missing.service].name])
    shared = {resource.replace("/Secret/", "/") for resource, some in users.items() if len(some) > 1}

    def moved(reference: Reference, repo: str) -> Reference:
        is_shared = reference.store == "kubernetes" and reference.name in shared
        return (
            replace(reference, name=f"{repo}/{reference.name.partition('/')[2]}") if is_shared else reference
        )

    for service in services.values():
        for setting in service.settings:
            setting.references = [moved(reference, repos[service.name]) for reference in setting.references]
        for intake in service.intakes:
            intake.reference = moved(intake.reference, repos[service.name])
    for missing in absent:
        if missing.resource.replace("/Secret/", "/") in shared:
            missing.resource = f"{repos[services[missing.service].name]}/{missing.resource.partition('/')[2]}"
