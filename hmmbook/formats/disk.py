"""Reading and writing whole files, with errors that name them."""

import os
import secrets
import shutil
from pathlib import Path
from typing import Any

from hmmbook.parameters import limits
from hmmbook.parameters.errors import HMMError, quoted


def as_path(given: Any) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise HMMError(f"A file's name is text or a Path, not {quoted(given)}.")
    return Path(given).expanduser()


def read_bytes(path: Path, limit: limits.Limit) -> bytes:
    try:
        limit.check(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise HMMError(f"{quoted(str(path), 200)} cannot be read: {error.strerror}.") from None


def read_text(path: Path, limit: limits.Limit) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HMMError(
            f'{path}, line {line}: this is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.'
        ) from None


def write_atomically(path: Path, content: bytes) -> None:
    """Write beside the file and then swap, so that a failure leaves the old one whole."""
    target = path.resolve()
    draft = target.with_name(f".hmmbook-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            if target.is_file():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise HMMError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        if draft.exists():
            draft.unlink()
