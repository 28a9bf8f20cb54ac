"""Downloads the server's jars, and accepts only the pinned bytes."""

import hashlib
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

import httpx
from filelock import FileLock

from cypher.progress import Progress, silent
from graph_model.errors import DatabaseError

_CONNECTIONS = 8
_PAUSES_BEFORE_RETRY = (0.2, 1.0)


class Jar(NamedTuple):
    address: str  # Within a Maven repository.
    size: int
    sha256: str

    @property
    def name(self) -> str:
        return self.address.rpartition("/")[2]


class _DownloadError(Exception):
    """One attempt failed, for this reason."""


def read_pins(file: Path) -> list[Jar]:
    rows = map(str.split, file.read_text().splitlines())
    return [Jar(address, int(size), sha256) for address, size, sha256 in rows]


def install(jars: list[Jar], folder: Path, progress: Progress = silent) -> None:
    """Leave exactly these jars in the folder, fetching each that is missing or damaged."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        for stray in set(folder.glob("*.jar")) - {folder / jar.name for jar in jars}:
            stray.unlink()
        missing = [jar for jar in jars if not _is_intact(folder / jar.name, jar)]
        if missing:
            _download_all(sorted(missing, key=lambda jar: -jar.size), folder, progress)


def _is_intact(file: Path, jar: Jar) -> bool:
    return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == jar.sha256


def _repository() -> str:
    if mirror := os.environ.get("KG_MAVEN_MIRROR"):
        return mirror
    from jgo.constants import MAVEN_CENTRAL_URL

    return str(MAVEN_CENTRAL_URL)


def _download_all(jars: list[Jar], folder: Path, progress: Progress) -> None:
    total = sum(jar.size for jar in jars)
    received = dict.fromkeys(jars, 0)
    abandoned = threading.Event()

    def report(jar: Jar, size: int) -> None:
        if abandoned.is_set():
            raise InterruptedError
        received[jar] = size
        progress("Downloading Neo4j", sum(received.values()), total)

    try:
        client = httpx.Client(base_url=_repository(), follow_redirects=True, timeout=30)
    except httpx.InvalidURL as error:
        raise DatabaseError("KG_MAVEN_MIRROR or the proxy is not a URL. Correct it, or unset it.") from error
    with client, ThreadPoolExecutor(_CONNECTIONS) as pool:
        try:
            for download in as_completed([pool.submit(_download, client, j, folder, report) for j in jars]):
                download.result()
        except _DownloadError as error:
            raise DatabaseError(
                f"Could not download Neo4j: {error}. Run the command again to resume. "
                "Behind a firewall, set KG_MAVEN_MIRROR to a mirror of Maven Central, "
                "or NEO4J_URI to a server."
            ) from None
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def _download(client: httpx.Client, jar: Jar, folder: Path, report: Callable[[Jar, int], None]) -> None:
    partial = folder / f"{jar.name}.part"
    for pause in (0, *_PAUSES_BEFORE_RETRY):
        time.sleep(pause)
        try:
            _continue_download(client, jar, partial, report)
        except (httpx.HTTPError, _DownloadError) as error:
            reason = str(error) or type(error).__name__
        else:
            partial.replace(folder / jar.name)
            return
    raise _DownloadError(f"{jar.name} failed, since {reason}")


def _continue_download(
    client: httpx.Client, jar: Jar, partial: Path, report: Callable[[Jar, int], None]
) -> None:
    kept = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={kept}-"} if 0 < kept < jar.size else {}
    with client.stream("GET", jar.address, headers=headers) as response:
        if not response.is_success:
            raise _DownloadError(f"the repository answered {response.status_code}")
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        with partial.open("ab" if resumed else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > jar.size:
                    break
                report(jar, file.tell())
    if not _is_intact(partial, jar):
        partial.unlink()
        raise _DownloadError("its checksum is not the pinned one")
