"""What Helm and Kustomize printed, kept so that an edit runs them again only where their input changed.

Their output may hold secrets. So it is sealed with a key that is made from their whole input, and only
someone who has those files, and with them the secrets, can open it.
"""

import hashlib
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from infra_parsers import programs
from infra_parsers.programs import NOT_RENDERED, ProgramError

if TYPE_CHECKING:
    from infra_parsers.kubernetes.releases import Rendered

_NONCE_BYTES = 12

# The objects of Helm's parts, by all their input. They are large and not sealed, so only a process that reads
# one part in several clusters keeps them.
Parts = dict[bytes, "Rendered"]


class RenderCache:
    def __init__(
        self, load: Callable[[str], bytes | None] = lambda _: None, parts: Parts | None = None
    ) -> None:
        self.parts = parts
        self.added: dict[str, bytes] = {}
        self.used: set[str] = set()
        self._load = load

    def run(self, program: str, arguments: list[str], folder: Path, *, fetch: bool, draw: int) -> str:
        """As `programs.run`. Each `draw` is a run of its own, for input that draws random values."""
        key = _key_of([program, *map(str, (*arguments, fetch, draw))], folder)
        name, cipher = hashlib.sha256(key).hexdigest(), AESGCM(key)
        self.used.add(name)
        outcome: tuple[str, str] | None = None
        if sealed := self.added.get(name) or self._load(name):
            with suppress(InvalidTag):
                packed = cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
                outcome = msgspec.msgpack.decode(zlib.decompress(packed), type=tuple[str, str])
        if outcome is None:
            outcome = _outcome(program, arguments, folder, fetch)
            nonce, packed = os.urandom(_NONCE_BYTES), zlib.compress(msgspec.msgpack.encode(outcome), 1)
            self.added[name] = nonce + cipher.encrypt(nonce, packed, None)
        output, refusal = outcome
        if refusal:
            raise ProgramError(refusal)
        return output


def _outcome(program: str, arguments: list[str], folder: Path, fetch: bool) -> tuple[str, str]:
    """The output, or why the input was refused. A failure that may pass is raised, and so is not kept."""
    try:
        return programs.run(program, arguments, folder, fetch=fetch), ""
    except ProgramError as error:
        if error.kind != NOT_RENDERED or fetch:
            raise
        return "", str(error) or f"{program} failed"


def _key_of(words: list[str], folder: Path) -> bytes:
    files = {}
    for parent, _, names in os.walk(folder):  # `rglob` and `relative_to` took a quarter of a release's time.
        for path in (f"{parent}/{name}" for name in names):
            files[path[len(str(folder)) + 1 :]] = Path(path).read_bytes()
    return hashlib.sha256(msgspec.msgpack.encode((words, files), order="deterministic")).digest()
