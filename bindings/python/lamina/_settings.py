"""Keyword arguments as the library's settings."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._arrays import Gpu
from ._library import MESSAGE_SIZE, Status, c


def _spell(value: Any) -> str:
    if value is None:
        return "unset"
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    return ",".join(map(str, value)) if isinstance(value, (list, tuple, np.ndarray)) else str(value)


def _flatten(settings: Mapping[Any, Any], group: str = "") -> Iterator[tuple[str, str]]:
    """A dict nests as JSON does."""
    for name, value in settings.items():
        key = str(name) if not group else group if name == "type" else f"{group}.{name}"
        if isinstance(value, Mapping):
            yield from _flatten(value, key)
        else:
            yield key, _spell(value)


@contextmanager
def configuration(settings: Mapping[str, Any], gpu: Gpu | None) -> Iterator[int]:
    """Later sources win: the GPU that holds the caller's arrays, the LAMINA_* variables, and the settings."""
    error = ctypes.create_string_buffer(MESSAGE_SIZE)
    config = c.lamina_config_create()
    if config is None:
        raise MemoryError

    def check(status: int) -> None:
        if status != Status.OK:
            raise ValueError(error.value.decode(errors="replace"))

    def apply(some: Mapping[str, Any]) -> None:
        for key, value in _flatten(some):
            check(c.lamina_config_set(config, key.encode(), value.encode(), error))

    try:
        if gpu is not None and settings.get("backend", gpu.backend) == gpu.backend and settings.get("enabled", True):
            apply({"backend": gpu.backend, "check": "device"})
            apply({} if "device_selection" in settings else {"device_ordinal": gpu.ordinal})
        check(c.lamina_config_read_environment(config, error))
        apply(settings)
        yield config
    finally:
        c.lamina_config_destroy(config)
