"""Names for interchangeable parts. A part's module is imported only when the part is asked for."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Generic, TypeVar

from facerec.errors import InputError, unknown

Part = TypeVar("Part")


class Registry(Generic[Part]):
    """The parts of one kind, each given as ``"module:attribute"``."""

    def __init__(self, kind: str, parts: Mapping[str, str]) -> None:
        self.kind = kind
        self._parts = dict(parts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __getitem__(self, name: str) -> Part:
        if name not in self._parts:
            raise InputError(unknown(self.kind, name, self._parts))
        return resolve_name(self._parts[name])
