"""Throwaway Neo4j servers. No test uses the one that NEO4J_URI names, nor kg's everyday local one."""

import os
import secrets
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import docker
import psutil
from docker.errors import DockerException

from cypher.address import Address, configured_address
from cypher.home import cache_home
from cypher.local.release import CURRENT, RELEASES
from cypher.local.server import LocalServer

RELEASE = RELEASES[os.environ.get("KG_TEST_NEO4J_VERSION", CURRENT.version)]
# The tests fill and empty a server again and again, and it would plan its statements anew each time.
_STEADY = {"dbms.cypher.min_replan_interval": "1d"}

# Found before the tests move KG_HOME. Models need no entry: they are in the Hugging Face cache.
_DOWNLOADS = {
    "cache/neo4j": cache_home() / "neo4j",
    "cache/programs": cache_home() / "programs",
    "data/programs": cache_home() / "programs-for-tests",
}


def new_home(folder):
    """Make the folder an empty KG_HOME, but for downloads, which are kept from one run to the next."""
    for name, kept in _DOWNLOADS.items():
        kept.mkdir(parents=True, exist_ok=True)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(kept, target_is_directory=True)
    return folder


@contextmanager
def throwaway_server(folder, release=RELEASE):
    server = LocalServer(folder, release=replace(release, settings=release.settings | _STEADY), ports=(0, 0))
    try:
        yield server.start()
    finally:
        server.stop()


@contextmanager
def any_server(home):
    """Yields the address of a developer's warm server, a container, or a local server in this folder."""
    if address := configured_address("KG_TEST_NEO4J_"):
        yield address
    elif _docker_answers():
        with _container() as address:
            yield address
    else:
        with throwaway_server(home) as address:
            yield address


def _docker_answers():
    try:
        return docker.from_env(timeout=5).ping()
    except (DockerException, OSError):
        return False


@contextmanager
def _container():
    from testcontainers.community.neo4j import Neo4jContainer

    password = secrets.token_hex(16)
    container = Neo4jContainer(f"neo4j:{RELEASE.version}-community", username="neo4j", password=password)
    for name, value in (RELEASE.settings | _STEADY).items():
        if not name.endswith("_address"):
            container.with_env("NEO4J_" + name.replace("_", "__").replace(".", "_"), value)
    with container:
        yield Address(container.get_connection_url(), "neo4j", password)


def kill(pid):
    """End a process as a power cut would. It may linger as a zombie, which holds nothing."""
    process = psutil.Process(pid)
    process.kill()
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
            time.sleep(0.02)
