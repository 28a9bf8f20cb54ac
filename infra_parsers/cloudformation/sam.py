"""What the SAM transform adds to a template: Globals, implicit APIs, connectors and definitions in files."""

import posixpath
from collections.abc import Iterator
from typing import Any

from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.scope import Scope
from infra_parsers.cloudformation.values import Value

ALIAS = (
    "kg:alias"  # A key of Metadata, for a resource that its tool knows by another name than its logical id.
)

# For each type of event: its API's property, then the logical id and the type of the API that is implied.
API_EVENTS = {
    "Api": ("RestApiId", "ServerlessRestApi", "AWS::Serverless::Api"),
    "HttpApi": ("ApiId", "ServerlessHttpApi", "AWS::Serverless::HttpApi"),
}
# For each other type of event: paths to what it listens to, as in the catalog.
EVENT_SOURCES = {
    "SQS": "Queue:sqs",
    "SNS": "Topic:sns SqsSubscription.QueueArn:sqs",
    "S3": "Bucket:s3",
    "DynamoDB": "Stream:dynamodb",
    "Kinesis": "Stream:kinesis",
    "DocumentDB": "Cluster:rds",
    "MSK": "Stream:kafka",
    "MQ": "Broker:amazon-mq",
    "SelfManagedKafka": "KafkaBootstrapServers:kafka",
    "EventBridgeRule": "EventBusName:eventbridge Pattern.detail.bucket.name:s3",
    "CloudWatchEvent": "EventBusName:eventbridge Pattern.detail.bucket.name:s3",
}
EVENT_FAILURES = "DestinationConfig.OnFailure.Destination DeadLetterConfig.Arn"
# What connectors join where the destination listens to the source, so that it is the one that depends.
_SOURCES_OF_EVENTS = (
    "AWS::SQS::Queue", "AWS::SNS::Topic", "AWS::DynamoDB::Table", "AWS::Serverless::SimpleTable",
    "AWS::S3::Bucket",
)  # fmt: skip
PREFIX = "AWS::Serverless::"


def expand(stack: Scope, resources: dict[str, Any]) -> dict[str, Any]:
    result = dict(resources)
    for name, body in resources.items():
        for kind, event in _events(body):
            key, api, api_type = API_EVENTS.get(kind, ("", "", ""))
            if key and v.at(event, "Properties", key) is None and api not in result:
                result[v.made_from(api, kind)] = {"Type": api_type}
        for label, connector in v.map_at(body, "Connectors").items():
            properties = {**v.map_at(connector, "Properties"), "Source": {"Id": name}}
            result[v.made_from(name + label, label)] = {
                "Type": f"{PREFIX}Connector",
                "Properties": properties,
            }
    return {name: _completed(stack, name, v.map_at(body), result) for name, body in result.items()}


def _events(body: Value) -> Iterator[tuple[str, Value]]:
    for event in v.map_at(body, "Properties", "Events").values():
        yield v.text_at(event, "Type"), event


def _completed(stack: Scope, name: str, body: dict[str, Any], resources: dict[str, Any]) -> dict[str, Any]:
    kind = v.text_at(body, "Type")
    if not kind.startswith(PREFIX):
        return body
    shared = v.map_at(stack.template, "Globals", kind.removeprefix(PREFIX))
    ignored = v.list_at(body, "IgnoreGlobals")
    shared = {key: value for key, value in shared.items() if key not in ignored and "*" not in ignored}
    properties = v.map_at(_merged(shared, v.map_at(body, "Properties")))
    if file := _definition_file(stack, name, properties):
        key = "Definition" if kind.endswith("StateMachine") else "DefinitionBody"
        properties[key] = v.Deferred(lambda: stack.account.read(file))
    if kind.endswith("Connector"):
        properties = _connection(properties, resources)
    return {**body, "Properties": properties}


def _merged(shared: Value, own: Value) -> Value:
    """Maps are merged, lists are joined, and anything else is replaced. An intrinsic counts as a scalar."""
    if isinstance(shared, list) and isinstance(own, list):
        return [*shared, *own]
    if not all(isinstance(side, dict) and not v.is_intrinsic(side) for side in (shared, own)):
        return own
    first, second = v.map_at(shared), v.map_at(own)
    inherited = {key: value for key, value in first.items() if key not in second}
    return inherited | {key: _merged(first.get(key), value) for key, value in second.items()}


def _definition_file(stack: Scope, name: str, properties: dict[str, Any]) -> str | None:
    location = v.text_at(properties, "DefinitionUri")
    if not location or "://" in location:
        return None
    file = stack.account.tree.join(posixpath.dirname(stack.file), location)
    if file in stack.account.tree:
        return file
    message = f"the definition of {name}, {location}, is not in the workspace"
    stack.account.report(stack.place(location), "include not read", message)
    return None


def _connection(properties: dict[str, Any], resources: dict[str, Any]) -> dict[str, Any]:
    """With the dependent as its source, and each end that is given by its logical id as a reference."""

    def ends(key: str) -> list[Value]:
        return [
            {"Arn": {"Ref": v.at(end, "Id")}} if v.at(end, "Id") else end
            for end in v.list_at(properties, key)
        ]

    source = v.at(properties, "Source")
    kind = v.text_at(source, "Type") or v.text_at(resources, v.text_at(source, "Id"), "Type")
    first, second = ("Destination", "Source") if kind in _SOURCES_OF_EVENTS else ("Source", "Destination")
    return {"Source": ends(first), "Destination": ends(second)}
