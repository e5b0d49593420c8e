"""Several files as one source text. Each starts with a line `==> relative/path <==`."""

import re
from collections.abc import Mapping

_HEADER = re.compile(r"^==> (.+?) <==[ \t]*(?:\n|\Z)", re.MULTILINE)


def split_files(text: str) -> dict[str, str]:
    """By path. Empty unless the text starts with a header, so that a program may hold one in a string."""
    before, *parts = _HEADER.split(text)
    return {} if before.strip() else dict(zip(parts[::2], parts[1::2], strict=True))


def join_files(files: Mapping[str, str]) -> str:
    ended = (text if text.endswith("\n") or not text else text + "\n" for text in files.values())
    return "".join(f"==> {path} <==\n{text}" for path, text in zip(files, ended, strict=True))


def overlay(parent: str, changed: str) -> str:
    """The parent's files, with those in `changed` in their place. Raises `ValueError` for any other file."""
    files, given = split_files(parent), split_files(changed)
    if not given:
        if len(files) != 1:
            raise ValueError(f"each file must start with a line such as `==> {next(iter(files))} <==`")
        given = dict.fromkeys(files, changed)
    if unknown := [path for path in given if path not in files]:
        raise ValueError(f"{unknown[0]} is not among the files that may change: {', '.join(files)}")
    return join_files(files | given)
