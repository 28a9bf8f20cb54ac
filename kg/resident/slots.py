"""Where residents listen. A client holds a slot's lock while it uses or starts that slot's resident."""

import os
import stat
import sys
import zlib

SWITCH = "KG_NO_RESIDENT"
# Updates and questions have separate residents, so that no question waits behind an ingest.
UPDATES, QUESTIONS = "updates", "questions"

# Python and the libraries read these once, so a resident serves only clients that agree on them.
_READ_AT_START = (
    *("PYTHON", "LD_", "DYLD_", "SSL_", "COVERAGE_", "OPENBLAS_", "OMP_", "CUDA_"),
    *("HF_", "HUGGINGFACE_", "TRANSFORMERS_", "SENTENCE_TRANSFORMERS_", "TOKENIZERS_"),
)
_HOMES = ("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[3:]; from kg.resident.server import main; main()"


class Slot:
    def __init__(self, stem: str) -> None:
        self.stem = stem
        self.socket, self.lock, self.record = f"{stem}.socket", f"{stem}.lock", f"{stem}.json"
        self.lane, number = stem.split("-")[-2:]
        self.is_spare = number != "0"

    def claim(self) -> int | None:
        """A descriptor that holds the lock until `release`. None while another process holds it."""
        import fcntl

        descriptor = os.open(self.lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(descriptor).st_nlink:  # Or its last holder has just deleted it.
                return descriptor
        except BlockingIOError:
            pass
        os.close(descriptor)
        return None

    def release(self, descriptor: int | None) -> None:
        """Takes what `claim` gave. A slot with no resident leaves no file."""
        if descriptor is not None:
            try:
                if not os.path.exists(self.socket) and os.fstat(descriptor).st_nlink:
                    os.unlink(self.lock)
            finally:
                os.close(descriptor)


def is_supported() -> bool:
    """These have Unix sockets that pass descriptors and name their peer's user."""
    return sys.platform in ("linux", "darwin")


def is_wanted() -> bool:
    return is_supported() and os.environ.get(SWITCH, "") in ("", "0")


def slots_of(lane: str, count: int) -> list[Slot]:
    prefix = f"{home_prefix()}{_short(identity())}"
    return [Slot(f"{prefix}-{lane}-{number}") for number in range(count)]


def home_prefix() -> str:
    """How the paths of this KG_HOME's slots start. A socket's path has room for only 103 bytes."""
    return f"{private_folder(f'/tmp/kg-{os.geteuid()}')}/{_short(_home())}-"


def private_folder(path: str) -> str:
    """Raises OSError if it cannot be made, or if another user made it or can enter it."""
    os.makedirs(path, 0o700, exist_ok=True)
    status = os.lstat(path)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise PermissionError(f"{path} is not a folder that only you can enter")
    return path


def command_line(slot: Slot, *descriptors: int) -> list[str]:
    """Of a resident that inherits these sockets."""
    arguments = [slot.stem, ",".join(map(str, descriptors)), *map(os.path.abspath, sys.path)]
    return [sys.executable, "-P", "-c", _BOOTSTRAP, *arguments]


def starting_variables() -> dict[str, str]:
    """A resident's own environment, with no client's password in it."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_READ_AT_START) or name.upper().endswith("_PROXY") or name in _HOMES
    }
    return variables | ({"KG_HOME": _home()} if os.environ.get("KG_HOME") else {})


def identity() -> str:
    """All that a process cannot take on for one command. Two that differ in it do not share a resident."""
    import resource

    installation = sys.prefix, sys.version, __file__, sys.getfilesystemencoding()
    limits = [resource.getrlimit(limit) for limit in (resource.RLIMIT_AS, resource.RLIMIT_FSIZE)]
    rights: list[object] = [os.getegid(), os.getgroups(), os.getpriority(os.PRIO_PROCESS, 0), limits]
    if sys.platform == "linux":  # A container or a sandbox may share /tmp, and see other files and hosts.
        rights += [os.readlink(f"/proc/self/ns/{kind}") for kind in ("mnt", "net", "pid")]
        rights.append(sorted(os.sched_getaffinity(0)))
    return repr((installation, rights, sorted(starting_variables().items())))


def _home() -> str:
    if home := os.environ.get("KG_HOME"):
        return os.path.realpath(os.path.expanduser(home))
    return repr([os.environ.get(name) for name in _HOMES])


def _short(text: str) -> str:
    """Each request carries the whole identity, so a collision only replaces a resident."""
    return f"{zlib.crc32(os.fsencode(text)):08x}"
