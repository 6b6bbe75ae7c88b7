"""A folder of results, in which a command replaces only the files that it wrote itself.

One file of the folder lists the SHA-256 checksum of each. That is the HTML page if there is one, so that the
folder holds nothing but the results.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from kvproof.runtime.errors import InputError
from kvproof.runtime.files import check_folder, contents, write_files

_HEADING = "<!-- By these checksums, kvproof knows which files it may replace.\n"
_CHECKSUMS = re.compile(rf"{re.escape(_HEADING)}(?P<lines>(?:[0-9a-f]{{64}}  [!-~]+\n)+)-->\n".encode())


@dataclass(frozen=True)
class Folder:
    """Files are named by their paths inside the folder.

    what: the folder as messages call it.
    index: the file that lists the checksums.
    recognise: names the command's files in a folder without checksums, as the first release wrote them.
    """

    path: Path
    what: str
    index: str
    recognise: Callable[[Path], Iterable[str]]

    def check(self, names: Iterable[str]) -> None:
        """Refuse to go on if these files cannot be written, or would replace any of the user's."""
        targets = dict.fromkeys([self.index, *names])
        for parent in dict.fromkeys((self.path / name).parent for name in targets):
            check_folder(parent, self.what)
        present = [name for name in targets if os.path.lexists(self.path / name)]
        own = self._own() if present else {}
        foreign = [repr(str(self.path / name)) for name in present if name not in own]
        if foreign:
            them = "it" if len(foreign) == 1 else "them"
            raise InputError(
                f"{self.what} would replace {', '.join(foreign)}, which kvproof does not know as its own "
                f"unchanged output. Move {them} away, or name another folder."
            )

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write all the files or none."""
        # The user may have put a file there while the work went on.
        self.check(files)
        files = {self.index: b"", **files}
        checksums = self._own() | {name: _checksum(data) for name, data in files.items()}
        files[self.index] = _with_checksums(files[self.index], checksums)
        write_files({self.path / name: data for name, data in files.items()})

    def _own(self) -> dict[str, str]:
        """The checksums of the files that are as an earlier run left them."""
        listed = _CHECKSUMS.search(contents(self.path / self.index))
        if listed is None:
            return {name: self._current(name) for name in self.recognise(self.path)}
        pairs = (line.split() for line in listed["lines"].decode().splitlines())
        return {name: checksum for checksum, name in pairs if checksum == self._current(name)}

    def _current(self, name: str) -> str:
        data = contents(self.path / name)
        return _checksum(_CHECKSUMS.sub(b"", data, count=1) if name == self.index else data)


def _checksum(data: bytes) -> str:
    return sha256(data).hexdigest()


def _with_checksums(page: bytes, checksums: Mapping[str, str]) -> bytes:
    lines = "".join(f"{checksums[name]}  {name}\n" for name in sorted(checksums))
    before, end_tag, after = page.rpartition(b"</html>")
    return before + f"{_HEADING}{lines}-->\n".encode() + end_tag + after
