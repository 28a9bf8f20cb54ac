"""The Neo4j releases that kg can run, and the settings it runs them with."""

from dataclasses import dataclass
from pathlib import Path

_SETTINGS = {
    "server.default_listen_address": "127.0.0.1",
    "server.default_advertised_address": "127.0.0.1",
    "server.bolt.enabled": "true",
    "server.http.enabled": "true",
    "dbms.security.auth_enabled": "true",
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "server.bolt.telemetry.enabled": "false",
    # LOAD CSV reads files and URLs even in a read-only transaction.
    "dbms.security.allow_csv_import_from_file_urls": "false",
    "internal.dbms.cypher_ip_blocklist": "0.0.0.0/0,::/0",
    # An empty store takes half a gigabyte otherwise.
    "db.tx_log.preallocate": "false",
    "db.tx_log.rotation.retention_policy": "keep_none",
    "server.memory.pagecache.size": "768m",
    # Or a statement is compiled again once it is in use, for a code generator that this edition lacks.
    "internal.cypher.expression_engine": "interpreted",
}


@dataclass(frozen=True)
class Release:
    version: str
    main_class: str
    settings: dict[str, str]

    @property
    def pins(self) -> Path:
        """Its jars, as scripts/pin_neo4j.py lists them."""
        return Path(__file__).parent / "pins" / f"{self.version}.txt"


CURRENT = Release(
    "2026.08.1",
    "org.neo4j.server.Neo4jCommunity",
    {
        **_SETTINGS,
        # Both are on by default, and discovery broadcasts on the local network.
        "dbms.fleet_manager.enabled": "false",
        "server.fleet_discovery.enabled": "false",
        "internal.dbms.bolt.netty_server_shutdown_quiet_period_duration": "0s",
    },
)
OLDEST = Release(
    "5.26.30",
    "org.neo4j.server.CommunityEntryPoint",
    {**_SETTINGS, "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0"},
)
RELEASES = {release.version: release for release in (CURRENT, OLDEST)}
