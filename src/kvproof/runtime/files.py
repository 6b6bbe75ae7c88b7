"""Writes files whole or not at all."""

import errno
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import get_ident

from kvproof.runtime.errors import InputError
from kvproof.runtime.interrupts import uninterrupted


def typed_path(path: str | os.PathLike[str], what: str) -> Path:
    """Empty text is refused, as an unset shell variable would otherwise mean the current folder."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or not text or "\0" in text:
        raise InputError(f"{what} needs a path, not {text!r}. Write . for the current folder.")
    return Path(os.path.expanduser(text))


def contents(path: Path) -> bytes:
    """The bytes of a regular file, or none if there is no such file that can be read."""
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""


def check_target(path: Path, what: str) -> None:
    """Refuse an output path that cannot work before any time is spent on its contents."""
    if os.path.isdir(path):
        raise InputError(f"{what} names the folder {str(path)!r}. Give a file name.")
    if not os.path.isdir(path.parent):
        raise InputError(f"{what} is in {str(path.parent)!r}, which is no folder. Create it first.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{what} names {str(path)!r}, which is a device or a pipe. Give a file name.")
    check_folder(Path(os.path.realpath(path)).parent, what)


def check_not_input(path: Path, source: str, what: str) -> None:
    """Refuse an output path that leads to a file which the command reads."""
    read = os.path.expanduser(source)
    if os.path.exists(path) and os.path.exists(read) and os.path.samefile(path, read):
        raise InputError(f"{what} would replace the input {source!r}. Name another file.")


def check_folder(path: Path, what: str) -> None:
    """Refuse an output folder that could not be made or written to. Nothing is made yet."""
    nearest = next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(
            f"{what} needs {str(nearest)!r} to be a folder that can be written to. Name another."
        )


def write_files(files: Mapping[Path, bytes]) -> None:
    """Every file is drafted before any is replaced, so a failure or Ctrl-C leaves an earlier set whole."""
    drafts: dict[Path, Path] = {}
    with uninterrupted():
        try:
            for path, data in files.items():
                target = path.resolve()
                if target.is_dir():
                    raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
                target.parent.mkdir(parents=True, exist_ok=True)
                drafts[target] = target.with_name(f".kvproof-{os.getpid()}-{get_ident()}-{len(drafts)}.tmp")
                _write_draft(drafts[target], data, target)
            for path, draft in drafts.items():
                draft.replace(path)
        except OSError as error:
            raise InputError(f"Cannot write {str(path)!r}: {error.strerror}. Choose another place.") from None
        finally:
            for draft in filter(os.path.lexists, drafts.values()):
                draft.unlink()


def _write_draft(draft: Path, data: bytes, target: Path) -> None:
    draft.write_bytes(data)
    # Otherwise a power cut could leave an empty file, and a network disk may say only now that it is full.
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    # Some file systems have no permissions to copy.
    with suppress(OSError):
        shutil.copymode(target, draft)


def write_whole(path: Path, data: bytes) -> None:
    write_files({path: data})
