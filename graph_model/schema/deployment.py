"""The part of the schema that comes from deployments, and their joins to code."""

from graph_model.schema.terms import EdgeType, NodeType

_CODE = ("File", "Symbol")
_ENVIRONMENT = {"environment": "The name of its environment."}

NODES = [
    NodeType(
        "Environment",
        "One way in which the system is deployed.",
        "env:prod",
        {
            "formats": "`kubernetes`, `helm`, `terraform`, ...",
            "inputs": "The files and folders it is read from.",
            "input_repos": "The repository of each of `inputs`, in the same order.",
        },
    ),
    NodeType(
        "Service",
        "Whatever can be depended on in one environment.",
        "svc:prod:shop/checkout",
        {
            **_ENVIRONMENT,
            "kind": "`workload`, `job`, `function`, `workflow`, `gateway`, `database`, `cache`, `broker`, "
            "`queue`, `topic`, `stream`, `bucket`, `secret`, `email` or `external`.",
            "technology": "`postgres`, `sqs`, `lambda`, ...",
            "namespace": "Its Kubernetes namespace.",
            "image": "The image of its main container.",
            "ports": "The ports that its containers declare.",
            "replicas": "How many copies it asks for.",
            "resources": "Those of its main container, each as `requests.cpu=500m`.",
            "autoscaling": "Its bounds and the target of each metric, each as `min=2` or `cpu=70%`.",
            "unseen": "What kg cannot see of it, so that its dependencies may be incomplete.",
            "telemetry": "True when it collects or shows traces, metrics or logs.",
        },
    ),
    NodeType(
        "Resource",
        "A Kubernetes object or a Terraform block.",
        "res:prod:aws_sqs_queue.receipts",
        {**_ENVIRONMENT, "type": "`Deployment`, `aws_sqs_queue`, `module`, ..."},
    ),
    NodeType(
        "Setting",
        "A name and its effective value in one service. Its place is where the service is given the name.",
        "set:prod:shop/checkout:PAYMENT_URL",
        {
            **_ENVIRONMENT,
            "service": "The name of its service.",
            "value": "Redacted. Absent when it cannot be known.",
            "holes": "The names of what the shell or a command puts where the value has `<unknown>`.",
            "origin": (
                "`env`, `configmap`, `secret`, `env_file`, `terraform`, `image`, `dotenv`, `config`, ..."
            ),
            "via": "Each other place that the value came through, as `path:line`.",
            "via_repos": "The repository of each place in `via`, in the same order.",
            "secret": "True when the value is withheld.",
            "container": "The sidecar or init container that has it.",
        },
    ),
    NodeType(
        "Flag",
        "A feature flag's key, or a boolean setting that gates code.",
        "flag:new-checkout",
        {"settings": "Where code defines the setting: `true in settings.py:12`."},
    ),
    NodeType(
        "Finding",
        "A disagreement between code and deployment. Its name is the rule that found it.",
        "finding:unread-variable:checkout:OLD_URL",
        {
            "severity": "`error`, `warning` or `note`.",
            "message": "What is wrong.",
            "service": "The name of the service concerned.",
            "subject": "The variable, host or resource concerned.",
            "environments": "Where it holds.",
            "accepted": "The reason that kg.toml gives for accepting it.",
        },
    ),
]

EDGES = [
    EdgeType("DEPLOYS", ("Environment",), ("Service", "Resource"), "What an environment holds."),
    EdgeType("DECLARED_BY", ("Service",), ("Resource",), "The object or block that makes a service."),
    EdgeType("REFERS_TO", ("Resource",), ("Resource",), "One object or block names another."),
    EdgeType(
        "BUILT_FROM",
        ("Service",),
        ("Repo", "Directory"),
        "The folder that holds a service's own source.",
        {"via": "How kg knows: `build context`, `Skaffold`, `image name`, ..."},
    ),
    EdgeType(
        "RUNS_IN",
        ("File",),
        ("Service",),
        "The file is part of what the service runs, as code or as configuration.",
        {"entry": "True when the service starts in this file."},
    ),
    EdgeType("HAS_SETTING", ("Service",), ("Setting",), "A service and one of its settings."),
    EdgeType("SETS", ("Setting",), ("EnvVar",), "A setting gives a variable its value."),
    EdgeType(
        "READS_SETTING",
        _CODE,
        ("Setting",),
        "Code reads a variable, and runs in the service that has this setting of it.",
    ),
    EdgeType("POINTS_TO", ("Setting",), ("Service",), "A value names a service."),
    EdgeType(
        "DEPENDS_ON",
        ("Service",),
        ("Service",),
        "One service needs another. A producer and a consumer both depend on their queue.",
        {
            "via": "The variable, key or statement that is the best evidence.",
            "use": "`code` when the service's code reads or holds the address, `config` when its "
            "configuration or a library does, and `declared` when only the deployment says so.",
            "telemetry": "True when it only carries traces, metrics or logs.",
            "observed": "What traces show of it. One that only they show has the `use` `observed`.",
            "evidence": (
                "Each step of the evidence, as JSON with `repo`, `path`, `line`, `via`, `step` and `value`. "
                "A `step` is `set`, `value`, `reference`, `stored`, `route`, `read`, `default`, `literal`, "
                "`config`, `command` or `declared`."
            ),
        },
    ),
    EdgeType(
        "DEFINES_FLAG",
        ("Environment",),
        ("Flag",),
        "A flag's state in one environment.",
        {
            "system": "`flagd`, `launchdarkly`, ...",
            "enabled": "Whether it is switched on.",
            "variants": "JSON: each variant's name with its value.",
            "default_variant": "Absent when the default written in code applies.",
            "rollout": "The percentage of untargeted users who get a truthy value.",
            "targeting": "Each rule in a few words.",
            "description": "As its definition gives it.",
        },
    ),
]
