"""Reading and writing whole files, with errors that name the file."""

from __future__ import annotations

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qlearn_bridge import InputError, LimitError

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike, most: int) -> bytes:
    """The content of a file of at most ``most`` bytes."""
    try:
        with open(path, "rb") as file:
            data = file.read(most + 1) if os.fstat(file.fileno()).st_size <= most else None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if data is None or len(data) > most:
        raise LimitError(f"{path} is larger than the limit of {most >> 20:,} MB")
    return data


def read_text(path: PathLike, most: int, encoding: str = "utf-8") -> str:
    """The text of such a file, without any byte-order mark."""
    try:
        return read_bytes(path, most).decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        name = encoding.removesuffix("-sig").upper()
        raise InputError(f"{path}, line {line}: not {name} text; save it as UTF-8") from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name before any error about its content."""
    try:
        yield
    except InputError as error:
        joint = "," if str(error).startswith("line ") else ":"
        raise type(error)(f"{path}{joint} {error}") from None


def check_writable(path: PathLike) -> None:
    """Fail before long work, where its result could not be written."""
    target = Path(path)
    try:
        if target.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {target.parent}")
        if target.is_file() or not target.exists():  # else a pipe or a device
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Leave either the old file or the whole new one, with the old one's permissions."""
    check_writable(path)
    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    part = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device
            Path(path).write_bytes(data)
            return
        try:
            with open(part, "xb") as file:
                if target.exists():
                    shutil.copymode(target, part)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            os.replace(part, target)
        finally:
            part.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
