"""What a container image is, judging by its name."""

from fnmatch import fnmatchcase
from functools import lru_cache

from graph_model.deployment import ServiceKind

# Each technology with the names of its images. A name with a slash must match the end of the repository.
_STORES: dict[ServiceKind, dict[str, str]] = {
    "database": {
        "postgres": "postgres postgresql postgresql-repmgr postgis pgvector timescaledb* spilo*",
        "mysql": "mysql mysql-server percona percona-server percona-xtradb-cluster",
        "mariadb": "mariadb mariadb-galera",
        "sqlserver": "mssql/server mssql-server* azure-sql-edge",
        "oracle": "oracle-xe oracle-free database/express database/free database/enterprise",
        "mongodb": "mongo mongodb mongodb-*-server mongodb-sharded percona-server-mongodb ferretdb",
        "cassandra": "cassandra scylla",
        "cockroachdb": "cockroach cockroachdb",
        "clickhouse": "clickhouse clickhouse-server",
        "couchdb": "couchdb",
        "couchbase": "couchbase couchbase/server",
        "dynamodb": "dynamodb-local",
        "elasticsearch": "elasticsearch elasticsearch-oss",
        "opensearch": "opensearch",
        "solr": "solr",
        "meilisearch": "meilisearch",
        "typesense": "typesense",
        "neo4j": "neo4j",
        "arangodb": "arangodb",
        "influxdb": "influxdb",
        "etcd": "etcd",
        "zookeeper": "zookeeper cp-zookeeper",
        "spanner": "cloud-spanner-emulator/emulator",
        "qdrant": "qdrant",
        "weaviate": "weaviate",
        "milvus": "milvus",
        "chroma": "chroma",
    },
    "cache": {
        "redis": "redis redis-stack redis-stack-server redis-cluster redis-sentinel keydb dragonfly",
        "valkey": "valkey valkey-cluster valkey-bundle",
        "memcached": "memcached",
        "hazelcast": "hazelcast",
    },
    "broker": {
        "kafka": "kafka kafka-native cp-kafka cp-server confluent-local redpanda",
        "rabbitmq": "rabbitmq",
        "nats": "nats nats-streaming",
        "activemq": "activemq activemq-artemis activemq-classic",
        "pulsar": "pulsar pulsar-all",
        "mqtt": "eclipse-mosquitto mosquitto emqx vernemq hivemq*",
        "nsq": "nsq",
    },
    "queue": {"sqs": "elasticmq elasticmq-native", "beanstalkd": "beanstalkd"},
    "bucket": {
        "minio": "minio",
        "s3": "s3mock seaweedfs",
        "azure-storage": "azurite",
        "gcs": "fake-gcs-server",
    },
    "secret": {"vault": "vault openbao"},
    "email": {"smtp": "mailhog mailpit maildev mailcatcher smtp4dev inbucket postfix"},
}

_TELEMETRY = (
    "opentelemetry-collector* otel-collector* otelcol* aws-otel-collector otel-lgtm jaeger jaegertracing/* "
    "zipkin zipkin-slim prometheus prom/* alertmanager grafana grafana/loki grafana/tempo "
    "grafana/mimir grafana/alloy grafana/agent grafana/pyroscope grafana-oss grafana-enterprise promtail "
    "fluentd fluentd-* fluent-bit aws-for-fluent-bit logstash filebeat metricbeat kibana apm-server telegraf "
    "timberio/vector datadog/agent datadoghq/agent aws-xray-daemon cloudwatch-agent cadvisor statsd thanos "
    "node-exporter postgres-exporter mysqld-exporter redis_exporter kafka-exporter *-prometheus-exporter "
    "victoria-metrics aspire-dashboard datalust/seq"
)

# Products that stand beside a system's own programs, and are neither stores nor telemetry.
_SUPPORTING = (
    "consul nacos-server keycloak localstack adminer pgadmin* phpmyadmin mongo-express redis-commander "
    "redisinsight kafka-ui kafdrop akhq kafka-manager cp-* kowl redpandadata/* debezium/* wiremock "
    "selenium/* axonserver eventstore temporalio/* sonarqube seata-server sentinel-dashboard elk "
    "portainer* mc gotenberg tika clamav firebase* stripe-cli ngrok"
)


def repository(image: str) -> str:
    """The image without its tag and digest."""
    folder, slash, name = image.partition("@")[0].rpartition("/")
    return folder + slash + name.partition(":")[0]


def bare_name(image: str) -> str:
    """`cart` for `registry:5000/shop/cart:1.2`."""
    return repository(image).rpartition("/")[2]


def classify(image: str) -> tuple[ServiceKind, str] | None:
    """The kind and technology of a well-known backing service."""
    for kind, technologies in _STORES.items():
        for technology, names in technologies.items():
            if _is_one_of(image, names):
                return kind, technology
    return None


def is_telemetry(image: str) -> bool:
    """Whether it collects, stores or shows traces, metrics or logs."""
    return _is_one_of(image, _TELEMETRY)


def is_stock(image: str) -> bool:
    """Whether it is a well-known product, which holds none of the workspace's programs."""
    return bool(classify(image)) or is_telemetry(image) or _is_one_of(image, _SUPPORTING)


@lru_cache(maxsize=1 << 14)
def _is_one_of(image: str, names: str) -> bool:
    path = "/" + repository(image).lower()
    bare = path.rpartition("/")[2]
    return any(
        fnmatchcase(path, f"*/{name}") if "/" in name else fnmatchcase(bare, name) for name in names.split()
    )
