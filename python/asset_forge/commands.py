"""`forge cook`, `audit` and `measure` as calls.

Each takes models or folders, or else those of forge.toml, and the command's flags as keywords. A bad
flag is a `ValueError`. A model that cannot be read does not stop the others: when they are done, it
is a `ForgeError` or, with `strict=False`, a `ForgeWarning`.
"""

from __future__ import annotations

import json
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from . import _native, cluster
from .errors import ForgeError, ForgeWarning
from .flags import AuditFlags, CookFlags, MeasureFlags, Path, Paths, command_line
from .rows import AuditRow, CookRow, MeasureRow

if TYPE_CHECKING:
    from typing_extensions import Unpack


def cook(
    inputs: Paths | None = None,
    output: Path | None = None,
    *,
    strict: bool = True,
    **flags: Unpack[CookFlags],
) -> list[CookRow]:
    """Writes a copy of each model with colliders, into the folder `output`."""
    return _call("cook", inputs, {"output": output, **flags}, strict)


def audit(
    inputs: Paths | None = None, *, strict: bool = True, **flags: Unpack[AuditFlags]
) -> list[AuditRow]:
    """Measures colliders against the art. A check that fails is a row, and no exception."""
    return _call("audit", inputs, flags, strict)


def measure(
    inputs: Paths | None = None, *, strict: bool = True, **flags: Unpack[MeasureFlags]
) -> list[MeasureRow]:
    """The dimensions of models."""
    return _call("measure", inputs, flags, strict)


def _call(command: str, inputs: Paths | None, flags: Mapping[str, Any], strict: bool) -> list[Any]:
    arguments = command_line(command, inputs, flags)
    with ExitStack() as cleanup:
        if address := flags.get("ray"):
            # Here, since Ray wants to be started on the caller's own thread.
            cluster.connect(None if address is True else address, flags.get("jobs"), cleanup)
        transcript = json.loads(_native.call(arguments, cluster.dispatcher(arguments, cleanup)))
    rows: list[Any] = transcript["rows"]
    errors: list[str] = transcript["errors"]
    for text in transcript["warnings"]:
        warnings.warn(text, ForgeWarning, stacklevel=3)
    if errors and (strict or not rows):
        raise ForgeError(errors, rows)
    for text in errors:
        warnings.warn(text, ForgeWarning, stacklevel=3)
    return rows
