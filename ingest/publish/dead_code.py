"""Keeps a published workspace from calling code unreachable that another repository may use.

A join judges only the repositories that it has whole. So each repository stores what its live code may lead
to, and the links that lead to its dead code. Where the two meet, that code loses its verdict. Names and ids
are kept as checksums, and two that are equal by chance only leave more code unjudged.
"""

import zlib
from collections.abc import Iterable, Set
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from cypher.repositories import Repositories, RepositoryWriter
from graph_model.ids import file_id
from ingest.link.mentions import keys_in, keys_to
from ingest.link.spreading import reached_from
from ingest.publish.joining import Joined

Keys = NDArray[np.uint32]
_KEY = np.dtype("<u4")


class Dead(NamedTuple):
    ids: list[str]
    links: bytes  # Pairs of keys, from which code that is not in use leads to these, or on from them.


class Usage(NamedTuple):
    uses: Keys
    awaited: Keys  # Those at which one of its dead links starts, or that are its dead code's own.
    dead: Dead | None = None  # A stored one is fetched only when something that it awaits is used.


def usage_of(joined: Joined, repo: str) -> Usage:
    link, graph = joined.links[repo], joined.linked
    ids, code, links, is_possible, is_dead = joined.reachability.judged(list(map(file_id, link.files)))
    uses = [ids[at] for at in np.setdiff1d(links[is_possible[links[:, 0]], 1], code).tolist()]
    for file, mentions in link.mentions.items():
        uses += keys_in(mentions, link.judgements[file].role)

    dead, links = code[is_dead[code]], links[~is_possible[links].any(axis=1)]
    leads_to_dead = reached_from(is_dead, links[:, ::-1])
    links = links[leads_to_dead[links[:, 1]] | is_dead[links[:, 0]]]
    ends = [ids[at] for at in links.ravel().tolist()]
    for node in (graph.nodes[ids[at]] for at in code[leads_to_dead[code]].tolist()):
        ends += (end for key in keys_to(node) for end in (key, node.id))
    return _usage(_keys(uses), [ids[at] for at in dead.tolist()], _keys(ends).reshape(-1, 2))


def spare_what_is_used(
    repositories: Repositories, records: RepositoryWriter, judged: dict[str, Usage], complete: Set[str]
) -> None:
    """Call it once the nodes are written. Of a repository that is not `complete`, more code may be live."""
    usages = {
        repo: Usage(np.frombuffer(uses, _KEY), np.frombuffer(awaited, _KEY))
        for repo, uses, awaited in repositories.usages()
    }
    for repo, usage in judged.items():
        earlier = usage if repo in complete else usages.get(repo, usage)
        usages[repo] = usage._replace(uses=np.union1d(usage.uses, earlier.uses))
    spared: list[str] = []
    news = [usage.uses for usage in usages.values()]
    used = np.zeros(0, _KEY)
    while news:
        used, news = np.sort(np.concatenate([used, *news])), []
        for repo in [repo for repo, usage in usages.items() if _among(usage.awaited, used).any()]:
            dead = usages[repo].dead or msgspec.msgpack.decode(repositories.dead_code(repo), type=Dead)
            usages[repo], ids = _revived(usages[repo].uses, dead, used)
            news.append(usages[repo].uses)
            spared += ids
    records.unjudge(spared)
    for repo, (uses, awaited, own) in usages.items():
        if own:
            records.save_usage(repo, uses.tobytes(), awaited.tobytes(), msgspec.msgpack.encode(own))


def _revived(uses: Keys, dead: Dead, used: Keys) -> tuple[Usage, list[str]]:
    """What is left, and the ids that the used keys lead to."""
    links, own = np.frombuffer(dead.links, _KEY).reshape(-1, 2), _keys(dead.ids)
    keys = np.union1d(links, own)
    numbered = np.searchsorted(keys, links).astype(np.int32)
    is_reached = reached_from(_among(keys, used), numbered)
    is_spared = is_reached[np.searchsorted(keys, own)].tolist()
    staying, spared = (
        [id for id, one in zip(dead.ids, is_spared, strict=True) if one == side] for side in (0, 1)
    )
    return _usage(
        np.append(uses, keys[is_reached]), staying, links[~is_reached[numbered].any(axis=1)]
    ), spared


def _usage(uses: Keys, ids: list[str], links: Keys) -> Usage:
    return Usage(np.unique(uses), np.union1d(links[:, 0], _keys(ids)), Dead(ids, links.tobytes()))


def _keys(texts: Iterable[str]) -> Keys:
    return np.fromiter((zlib.crc32(text.encode(errors="replace")) for text in texts), _KEY)


def _among(keys: Keys, ordered: Keys) -> NDArray[np.bool_]:
    return np.searchsorted(ordered, keys) < np.searchsorted(ordered, keys, "right")
