"""Takes out of deployment files what their formats declare secret, whatever its name or its shape.

Readers do this to the values that they have read. This does it to the text, which keeps its lines and its
syntax, so that it can be read later with other repositories' files.
"""

import base64
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from graph_model.secret_names import looks_generated
from graph_model.secrets import REDACTED, is_secret_name
from infra_parsers.kubernetes.stores import decoded
from infra_parsers.redaction import address_of_secret

YAML = (".yaml", ".yml", ".json", ".gotmpl", ".tpl", ".template")
HCL = (".tf", ".tofu", ".tfvars", ".hcl")

_ENTRY = re.compile(r"""(\s*(?:-\s+)*)(?:["']?((?:[\w./-]|(?>\{\{.*?\}\}))+)["']?\s*:(?:\s+|$))?(.*)""")
_SCALAR = re.compile(r"""(?:[&!]\S+\s+)*(?:"((?:\\.|[^"\\])*)"?|'((?:''|[^'])*)'?|(.*?)(?=\s+#|\s*$))""")
_DOCUMENT_START = re.compile(r"(?m)^(?=---)")
_IS_SECRET = re.compile(r"""\bkind["']?\s*:\s*["']?Secret\b""")
_DATA = ("data", "stringData", "binaryData")
_FLOW_DATA = re.compile(
    r"""\b(data|stringData|binaryData)["']?\s*:\s*\{(?!\{)((?:"(?:\\.|[^"\\])*"|[^{}"])*)\}"""
)
_FLOW_PAIR = re.compile(r"""([\w.-]+)["']?\s*:\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^,\s"']+))""")
_ACTION = re.compile(r"\{\{.*?\}\}")
_LITERAL_IN_ACTION = re.compile(r'(?:(?<=default )|(?<=b64enc )|(?<=\{\{ )|(?<=\{\{- )|(?<=\{\{))"([^"%]+)"')
_VALUES_PATH = re.compile(r"\.Values((?:\.\w+)+)")
_POINTING = re.compile(r"(secretKeyRef|secretRef)\.(name|key)$|\.secretName$")
_NOT_THE_SECRET = re.compile(r"(?i)(host|hostname|port|name|enabled|database|scheme|ref|existingsecret)$")
_FROM_ELSEWHERE = re.compile(r"\$\{[^}]*\}|\$\w+|<path:.*>|ENC\[.*|ref\+.*|[|>][+-]?\d?|[{\[*].*")
_GENERATED_FILES = ("files", "envs", "env")
_BLOCK = r"(?ms)^(?P<indent>[ \t]*){}[^\n{{]*\{{(?:[^\n]*\}}[ \t]*$|.*?^(?P=indent)\}})"
_VARIABLE = re.compile(_BLOCK.format(r'(?:variable|output)\s+"?(?P<name>[\w-]+)'))
_SENSITIVE = re.compile(r"\b(?:sensitive|ephemeral)\s*=\s*true")
_SECRET_RESOURCE = re.compile(_BLOCK.format(r'(?:resource|module)\s+"\w*(?:secret|ssm_parameter)'))
_ASSIGNED = r"""(?ms)(?<![\w.-])"?(?:{})"?\s*[=:]\s*(?:\w+\(\s*)*(?P<value>"(?:\\.|[^"\\\n])*"|<<-?(?P<end>\w+)\n.*?^\s*(?P=end)$|\{{(?:[^{{}}]|\{{[^{{}}]*\}})*\}}|\[[^\]]*\])"""  # noqa: E501
_HOLDING_SECRET = "value|secret_string|secret_binary|secret_data|data|data_json|binary_data|plaintext_value"
_HEREDOC_LINE = re.compile(r"(?m)(?<=\n)[^\n]*\S[^\n]*(?=\n)")
_NOT_A_KEY = re.compile(r'"((?:\\.|[^"\\\n])*)"(\s*[=:])?')


class _Line(NamedTuple):
    path: tuple[str, ...]  # The keys that lead to it, with its own.
    head: str
    value: str


class DeclaredSecrets:
    """Of one repository. `texts` has its deployment files by path."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.files: set[str] = set()  # Each of these is one secret.
        self._env_files: set[str] = set()
        self._variables: set[str] = set()  # Terraform's.
        in_secrets: set[str] = set()
        elsewhere: set[str] = set()
        pointing: set[str] = set()
        for path, text in texts.items():
            if path.endswith(HCL):
                blocks = _VARIABLE.finditer(text) if _SENSITIVE.search(text) else ()
                self._variables.update(block["name"] for block in blocks if _SENSITIVE.search(block[0]))
            elif path.endswith(YAML):
                self._note_files(path, text)
                for document in _DOCUMENT_START.split(text) if ".Values" in text else ():
                    used = in_secrets if _IS_SECRET.search(document) else elsewhere
                    for line in _lines(document):
                        is_pointer = _POINTING.search(".".join(line.path))
                        (pointing if is_pointer else used).update(
                            _VALUES_PATH.findall(line.head + line.value)
                        )
        # The values of charts that only a Secret's template takes.
        self._values = {
            path for path in in_secrets - elsewhere - pointing if not _NOT_THE_SECRET.search(path)
        }
        # Those that only say which Secret is meant, or which of its keys.
        self._pointers = pointing - in_secrets - elsewhere

    def pointing_lines(self, path: str, text: str) -> list[int]:
        """Their positions. Redaction would take a value such as `passwordKey: db-password` for a secret."""
        lines = _lines(text) if self._pointers and path.endswith(YAML) else ()
        return [at for at, line in enumerate(lines) if self._is_pointer(line)]

    def _is_pointer(self, line: _Line) -> bool:
        name = line.value.strip("\"' ")
        is_name = re.fullmatch(r"[\w.-]+", name) and not looks_generated(name)
        return bool(is_name) and "".join(f".{key}" for key in line.path) in self._pointers

    def removed_from(self, path: str, text: str) -> str:
        if path in self._env_files:
            return re.sub(r"(?m)^([^#=\n]+)=(.+)", lambda line: f"{line[1]}={_kept(line[1], line[2])}", text)
        if path.endswith(HCL) or path.endswith((".tf.json", ".tfvars.json")):
            return self._from_terraform(text)
        if path.endswith(YAML):
            return "".join(map(self._from_document, _DOCUMENT_START.split(text)))
        return text

    def _note_files(self, path: str, text: str) -> None:
        for keys, _, value in _lines(text) if "secretGenerator" in text or "secrets:" in text else ():
            is_generated = keys[:1] == ("secretGenerator",) and keys[-1] in _GENERATED_FILES
            if is_generated or (keys[:1], keys[2:]) == (("secrets",), ("file",)):
                named = self.files if keys[-1].startswith("file") else self._env_files
                for word in re.findall(r"""[^\s,\[\]"']+""", value):
                    named.add(posixpath.normpath(posixpath.join(path, "..", word.rpartition("=")[2])))

    def _from_document(self, text: str) -> str:
        is_secret = bool(_IS_SECRET.search(text))
        if not (is_secret or self._values or re.search("secretGenerator|NoEcho|SecretString", text)):
            return text
        if is_secret:
            text = _FLOW_DATA.sub(_from_flow, text)
        lines = list(_lines(text))
        unechoed = {line.path[:-1] for line in lines if line.path[-1:] == ("NoEcho",) and "rue" in line.value}
        return "\n".join(line.head + self._value(line, is_secret, unechoed) for line in lines)

    def _value(self, line: _Line, is_secret: bool, unechoed: set[tuple[str, ...]]) -> str:
        path, value = line.path, line.value
        name = "".join(path[-1:])
        if not value or value.startswith("#") or "metadata" in path:
            return value
        if is_secret and (section := next((key for key in path if key in _DATA), "")):
            return _rewritten(value, lambda text: _in_section(section, name, text))
        if path[:1] == ("secretGenerator",) and name == "literals":
            return re.sub(
                r"""([\w.-]+)=(["']?)([^"'\]\n]+)""", lambda m: f"{m[1]}={m[2]}{_kept(m[1], m[3])}", value
            )
        dotted = "".join(f".{key}" for key in path) + "."
        if (
            name == "SecretString"
            or (name == "Default" and path[:-1] in unechoed)
            or any(f"{secret}." in dotted for secret in self._values)
        ) and not (value.startswith("!") or _NOT_THE_SECRET.search(name)):
            return _rewritten(value, lambda text: _kept(name, text))
        return value

    def _from_terraform(self, text: str) -> str:
        def from_variable(block: re.Match[str]) -> str:
            is_secret = _SENSITIVE.search(block[0]) or is_secret_name(block["name"])
            return _from_assigned("default|value", block[0]) if is_secret else block[0]

        def from_resource(block: re.Match[str]) -> str:
            is_plain = "ssm_parameter" in block[0] and "SecureString" not in block[0]
            return block[0] if is_plain else _from_assigned(_HOLDING_SECRET, block[0])

        text = _SECRET_RESOURCE.sub(from_resource, _VARIABLE.sub(from_variable, text))
        text = re.sub(r'(\bsensitive\(\s*)("[^"\n]*")', lambda call: call[1] + _from_hcl(call[2]), text)
        given = [name for name in self._variables if name in text]
        return _from_assigned("|".join(given), text) if given else text


def _lines(text: str) -> Iterator[_Line]:
    """By their indentation alone, since a template is no YAML."""
    above: list[tuple[int, str]] = []
    block: int | None = None  # The indentation of the key whose text goes on below it.
    for line in text.split("\n"):
        entry = _ENTRY.fullmatch(line)
        assert entry  # Each piece of the pattern may be empty.
        margin, key, value = entry.groups()
        indent = len(line) - len(line.lstrip())
        if not line.strip() or (block is not None and indent > block):
            yield _Line(tuple(key for _, key in above), line[:indent], line[indent:])
            continue
        if key or not value.startswith(("{{", "#")):
            above = [(depth, name) for depth, name in above if depth < len(margin)]
            above += [(len(margin), key)] if key else []
            block = len(margin) if key and value.startswith(("|", ">")) else None
        yield _Line(tuple(key for _, key in above), line[: len(line) - len(value)], value)


def _rewritten(value: str, change: Callable[[str], str]) -> str:
    """With its quotes and its comment. What a template or a variable fills in is not there to remove."""
    if _ACTION.search(value):
        return _LITERAL_IN_ACTION.sub(f'"{REDACTED}"', value)
    scalar = _SCALAR.match(value)
    assert scalar and scalar.lastindex  # Its last choice matches any text.
    start, end = scalar.span(scalar.lastindex)
    if start == end or (_FROM_ELSEWHERE.fullmatch(value[start:end]) and '"' not in value[start:end]):
        return value
    return value[:start] + change(value[start:end]) + value[end:]


def _kept(name: str, value: str) -> str:
    return value if value in ("true", "false", "null") else address_of_secret(name, value)


def _in_section(section: str, name: str, value: str) -> str:
    if section == "stringData":
        return address_of_secret(name, value)
    return base64.b64encode(address_of_secret(name, decoded(value)).encode()).decode()


def _from_flow(data: re.Match[str]) -> str:
    def from_pair(pair: re.Match[str]) -> str:
        start, end = (at - pair.start() for at in pair.span(pair.lastindex or 0))
        return pair[0][:start] + _in_section(data[1], pair[1], pair[0][start:end]) + pair[0][end:]

    return data[0][: data.start(2) - data.start()] + _FLOW_PAIR.sub(from_pair, data[2]) + "}"


def _from_assigned(names: str, text: str) -> str:
    def from_value(match: re.Match[str]) -> str:
        head, value = match[0][: match.start("value") - match.start()], match["value"]
        is_own_name = head.split()[0] == value.strip('"')
        return match[0] if is_own_name else head + _from_hcl(value)

    return re.sub(_ASSIGNED.format(names), from_value, text)


def _from_hcl(value: str) -> str:
    """A text that is put together from other values is left to redaction by names and shapes."""
    if value.startswith("<<"):
        return _HEREDOC_LINE.sub(lambda line: line[0] if "${" in line[0] else REDACTED, value)
    if "${" in value and value.startswith('"'):
        return value
    return _NOT_A_KEY.sub(
        lambda text: text[0] if text[2] or not text[1] or "${" in text[1] else f'"{_kept("", text[1])}"',
        value,
    )
