"""The state of a live system: a cluster's workloads, Terraform's resources, flags or a database's schema."""

import json
import re
from collections.abc import Iterator
from typing import Any

from graph_model.observation import Observation, state_of
from graph_model.place import Place, Problem
from graph_model.secrets import redact_text, redact_value
from infra_parsers import documents
from infra_parsers.documents import mapping, sequence, text
from infra_parsers.flags import read_embedded
from infra_parsers.redaction import redact_flag
from ingest.link.wire.database.schema_files import script_changes
from ingest.observe.reading import Reading

_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob")
_HEAD = 4096


class BrokenYamlError(ValueError):
    """Its message gives the line."""


def read(name: str, content: str) -> Reading | None:
    if content.lstrip().startswith("{") and '"format_version"' in content[:200]:
        return Reading(_terraform(json.loads(content)), "the state or plan has no managed resource")
    is_cluster = re.search(r'^[\s{]*"?apiVersion"?\s*:', content[:_HEAD], re.MULTILINE) is not None
    if "apiVersion" in content and (cluster := _cluster(name, content)):
        return Reading(cluster, "")
    if flags := read_embedded(Place(f"live/{name}"), content, []):
        for flag in flags:
            redact_flag(flag)
        return Reading(Observation("flags", flags={flag.key: state_of(flag) for flag in flags}), "")
    if is_cluster:
        return Reading(Observation("cluster"), f"it has no object of the kinds {', '.join(_WORKLOADS)}")
    created = (change for change in script_changes(name, content) if change.action == "create")
    tables = {change.table: [column.name for column in change.columns] for change in created}
    return Reading(Observation("schema", tables=tables), "") if tables else None


def _cluster(name: str, content: str) -> Observation | None:
    problems: list[Problem] = []
    listed = [
        item for one in documents.load(name, content, problems) for item in sequence(one, "items") or [one]
    ]
    if problems:
        raise BrokenYamlError(
            f"line {problems[0].place.line}: {redact_text(problems[0].message).rstrip('.')}"
        )
    maps = {
        text(one, "metadata", "name"): mapping(one, "data")
        for one in listed
        if text(one, "kind") == "ConfigMap"
    }
    found = Observation("cluster")
    for workload in (one for one in listed if text(one, "kind") in _WORKLOADS):
        spec = mapping(workload, "spec", "jobTemplate", "spec") or mapping(workload, "spec")
        for container in sequence(spec, "template", "spec", "containers")[:1]:
            values = dict(_variables(container, maps))
            found.settings[str(text(workload, "metadata", "name"))] = _redacted(values)
    return found if found.settings else None


def _variables(
    container: object, maps: dict[documents.Scalar, documents.Mapping]
) -> Iterator[tuple[str, Any]]:
    for source in sequence(container, "envFrom"):
        given = maps.get(text(source, "configMapRef", "name"), documents.Mapping())
        yield from ((text(source, "prefix") + key, value) for key, value in given.items())
    for variable in sequence(container, "env"):
        reference = mapping(variable, "valueFrom", "configMapKeyRef")
        held = maps.get(text(reference, "name"), documents.Mapping()).get(text(reference, "key"))
        yield (
            str(text(variable, "name")),
            held if "valueFrom" in mapping(variable) else text(variable, "value"),
        )


def _terraform(shown: dict[str, Any]) -> Observation:
    found = Observation("terraform")
    modules = [(shown.get("values") or shown.get("planned_values") or {}).get("root_module", {})]
    for module in modules:
        modules += module.get("child_modules", ())
        for resource in (one for one in module.get("resources", ()) if one.get("mode") == "managed"):
            found.resources.append(resource["address"])
            blocks = (resource.get("values") or {}).get("environment")
            marks = (resource.get("sensitive_values") or {}).get("environment") or [{}]
            if (
                isinstance(blocks, list)
                and blocks
                and isinstance(variables := blocks[0].get("variables"), dict)
            ):
                hidden = marks[0].get("variables") if isinstance(marks, list) else True
                plain = {
                    k: None if hidden is True or k in (hidden or ()) else v for k, v in variables.items()
                }
                found.settings[resource["address"]] = _redacted(plain)
    return found


def _redacted(values: dict[str, Any]) -> dict[str, str | None]:
    return {
        str(name): None if value is None else str(redact_value(name, str(value)))
        for name, value in values.items()
    }
