"""Digests that tell whether what a run's scores rest on has changed."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple, Self

from numsearch.core import InputError
from numsearch.problems.own.sources import files_in
from numsearch.programs.source import fingerprint, read_program


class Digest(NamedTuple):
    """Two digests of one thing. It is unchanged if either is."""

    text: bytes
    """The same under every version of Python."""
    syntax: bytes
    """Ignores the comments and layout of Python source, but may differ between versions of Python."""

    @classmethod
    def of_source(cls, source: str) -> Self:
        return cls(hashlib.sha256(source.encode(errors="surrogatepass")).digest(), fingerprint(source))

    @classmethod
    def of_path(cls, path: Path) -> Self:
        """Of a file or a folder."""
        text, syntax = hashlib.sha256(), hashlib.sha256()
        for file in files_in(path):
            name, digest = os.fsencode(file.relative_to(path)), cls._of_file(file)
            text.update(name + digest.text)
            syntax.update(name + digest.syntax)
        return cls(text.digest(), syntax.digest())

    @classmethod
    def _of_file(cls, file: Path) -> Self:
        if file.suffix == ".py":
            return cls.of_source(read_program(file))
        try:
            with file.open("rb") as data:
                digest = hashlib.file_digest(data, "sha256").digest()
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from error
        return cls(digest, digest)

    def matches(self, stored: tuple[bytes, bytes]) -> bool:
        text, syntax = stored
        return self.text == text or self.syntax == syntax
