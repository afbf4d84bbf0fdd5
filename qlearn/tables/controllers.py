"""Controllers as synthesis tools write them: which reader a file needs, and dtControl's CSV."""

from __future__ import annotations

import json
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, cast

from qlearn_bridge import InputError, LimitError

from ..files import PathLike, read_text
from ..knowledge.columns import distinct_names
from ..knowledge.values import listing
from .layout import Grid, find_table
from .scots import read_scots
from .source import MAX_BYTES, Source

SUFFIXES = (".scs", ".json", ".zip")
_MEMBERS = (".scs", ".storm.json")
_TOP_ROWS = 6
"""dtControl's two first lines are looked for among so many."""


def read_controller(file: BinaryIO, path: PathLike, encoding: str) -> Source:
    """A file of SCOTS or Storm, by itself or in a zip archive."""
    if Path(path).suffix.lower() != ".zip":
        source = _read(file, str(path), encoding)
        return with_configured_names(source, path) if str(path).lower().endswith(".scs") else source
    try:
        with zipfile.ZipFile(file) as archive:
            member = _only_controller(archive)
            with archive.open(member) as inner:
                return _read(cast(BinaryIO, inner), member.filename, encoding)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"cannot be read as a zip archive: {error}") from None


def _only_controller(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    if len(found := [name for name in names if name.lower().endswith(_MEMBERS)]) != 1:
        raise InputError(f"expected one .scs or .storm.json file in it, not {listing(names, 5)}")
    if (member := archive.getinfo(found[0])).file_size > MAX_BYTES:
        raise LimitError(f"{found[0]} is larger than the limit of {MAX_BYTES >> 20:,} MB")
    return member


def _read(file: BinaryIO, name: str, encoding: str) -> Source:
    if not name.lower().endswith(".scs"):
        from .storm import read_storm  # only it needs ijson

        return read_storm(file)
    try:
        return read_scots(file, "utf-8-sig" if encoding == "utf-8" else encoding)
    except UnicodeError:
        raise InputError(f"not {encoding.upper()} text; name its --encoding") from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None


def dtcontrol_table(grid: Grid, header: bool | None, path: PathLike) -> Source | None:
    """None unless a line ``#BEGIN N M`` announces N columns of states and M of actions.

    The line before it says whether the controller is permissive. Either way, a state has a row
    for each of its actions.
    """
    top = [cell.strip() for cell in grid.columns[0][:_TOP_ROWS].to_pylist()]
    begins = [re.fullmatch(r"#\s*BEGIN\s+(\d{1,6})\s+(\d{1,6})", cell, re.I) for cell in top]
    if not (begin := next(filter(None, begins), None)):
        return None
    skipped, sensors, parts = begins.index(begin) + 1, int(begin[1]), int(begin[2])
    body = replace(
        grid,
        columns=[column[skipped:] for column in grid.columns],
        line=lambda row: grid.line(row + skipped),
        lengths={row - skipped: length for row, length in grid.lengths.items() if row >= skipped},
    )
    source = find_table(body, bool(header), (), keep_blank=False)
    if len(source.columns) != sensors + parts or not sensors * parts:
        raise InputError(
            f"{grid.unit} {grid.line(skipped - 1)}: {begin[0]!r} announces {sensors} sensors and "
            f"{parts} actions, but the rows have {len(source.columns)} cells"
        )
    names = [*(f"x{n + 1}" for n in range(sensors)), *(f"u{n + 1}" for n in range(parts))]
    names = list(source.columns) if header else names
    source = replace(
        source,
        columns=dict(zip(names, source.columns.values(), strict=True)),
        named=True,
        conventions=["."] * (grid.separator == ","),
        action_parts=names[sensors:],
    )
    return source if header else with_configured_names(source, path)


def with_configured_names(source: Source, path: PathLike) -> Source:
    """dtControl keeps the sensors' names beside a controller, in NAME_config.json."""
    config = Path(path).with_name(f"{Path(path).stem}_config.json")
    if not config.is_file():
        return source
    sensors = len(source.columns) - len(source.action_parts)
    try:
        names = json.loads(read_text(config, 1 << 20)).get("x_column_names")
    except (AttributeError, json.JSONDecodeError, RecursionError):
        raise InputError(f"{config} is not a JSON object") from None
    if names is None:
        return source
    if not isinstance(names, list) or len(names) != sensors:
        raise InputError(f"x_column_names in {config} must list {sensors} names")
    names = distinct_names([*map(str, names), *source.action_parts])
    return replace(source, columns=dict(zip(names, source.columns.values(), strict=True)))
