"""Mappings that never change. The next version shares the last, so making and comparing them is cheap."""

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, ValuesView
from itertools import compress, repeat
from operator import ne
from typing import Any, TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")

_ABSENT: Any = object()
_SHARE_KEPT_APART = 64  # Once the changes pass one in so many keys, they are merged into a new base.
_ALWAYS_KEPT_APART = 16


class _Revision(Mapping[_K, _V]):
    def __init__(self, base: Mapping[_K, _V], changes: dict[_K, _V], size: int) -> None:
        self.base, self.changes, self._size = base, changes, size

    def __getitem__(self, key: _K) -> _V:
        value = self.changes[key] if key in self.changes else self.base[key]
        if value is _ABSENT:
            raise KeyError(key)
        return value

    def get(self, key: _K, default: Any = None) -> Any:
        if key not in self.changes:
            return self.base.get(key, default)
        return default if self.changes[key] is _ABSENT else self.changes[key]

    def __contains__(self, key: Any) -> bool:
        return self.changes[key] is not _ABSENT if key in self.changes else key in self.base

    def __iter__(self) -> Iterator[_K]:
        return iter(as_dict(self))

    def items(self) -> ItemsView[_K, _V]:
        return as_dict(self).items()

    def values(self) -> ValuesView[_V]:
        return as_dict(self).values()

    def __len__(self) -> int:
        return self._size


class Lazy(Mapping[_K, _V]):
    """It has the keys of another mapping, and works out a value whenever it is asked for."""

    def __init__(self, keys: Mapping[_K, object], value_of: Callable[[_K], _V]) -> None:
        self._keys, self._value_of = keys, value_of

    def __getitem__(self, key: _K) -> _V:
        if key not in self._keys:
            raise KeyError(key)
        return self._value_of(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[_K]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def revised(mapping: Mapping[_K, _V], added: Mapping[_K, _V], removed: Iterable[_K] = ()) -> Mapping[_K, _V]:
    """The next version. A key that is both added and removed stays. Its order depends on earlier versions."""
    recent = {key: _ABSENT for key in removed if key in mapping and key not in added}
    if not (recent or added):
        return mapping
    base, earlier = _parts(mapping)
    changes = {**earlier, **recent, **added}
    if len(changes) > _ALWAYS_KEPT_APART + len(base) // _SHARE_KEPT_APART:
        return _merged(base, changes)
    return _Revision(base, changes, len(mapping) - len(recent) + sum(key not in mapping for key in added))


def changed_keys(earlier: Mapping[_K, Any], later: Mapping[_K, Any]) -> set[_K]:
    """Those that came, went or have another value."""
    if (recent := _recent_keys(earlier, later)) is not None:
        return {key for key in recent if earlier.get(key, _ABSENT) != later.get(key, _ABSENT)}
    old, new = as_dict(earlier), as_dict(later)
    differing = compress(new, map(ne, map(old.get, new, repeat(_ABSENT)), new.values()))
    return {*differing, *old.keys() - new.keys()}


def came_or_went(earlier: Mapping[_K, Any], later: Mapping[_K, Any]) -> set[_K]:
    if (recent := _recent_keys(earlier, later)) is not None:
        return {key for key in recent if (key in earlier) != (key in later)}
    return as_dict(earlier).keys() ^ as_dict(later).keys()


def as_dict(mapping: Mapping[_K, _V]) -> dict[_K, _V]:
    """For a pass over all of it. It must not be changed."""
    return mapping if isinstance(mapping, dict) else _merged(*_parts(mapping))


def _recent_keys(earlier: Mapping[_K, Any], later: Mapping[_K, Any]) -> Iterable[_K] | None:
    """All that can differ. None if the two have different bases."""
    if earlier is later:
        return ()
    (old_base, old), (new_base, new) = _parts(earlier), _parts(later)
    return old.keys() | new.keys() if old_base is new_base else None


def _parts(mapping: Mapping[_K, _V]) -> tuple[Mapping[_K, _V], dict[_K, _V]]:
    return (mapping.base, mapping.changes) if isinstance(mapping, _Revision) else (mapping, {})


def _merged(base: Mapping[_K, _V], changes: dict[_K, _V]) -> dict[_K, _V]:
    merged = {**base, **changes}
    for key in [key for key, value in changes.items() if value is _ABSENT]:
        del merged[key]
    return merged
