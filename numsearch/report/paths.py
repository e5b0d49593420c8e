"""Keeps this machine's folders, which often name a person or a project, out of files that are shared."""

import os
import re

# A quoted path may hold spaces. What stands before a bare one tells it from a quotient or an address.
_PATH = re.compile(
    r"""(?<=["'])(?:[A-Za-z]:\\|/)[^"'\n]*[/\\](?=[^"'\n]*["'])|(?<![^\s(\[=,`])/(?:[^\s/"'()]+/)+"""
)


def without_folders(text: str) -> str:
    """Each absolute path is cut to its last part."""

    def cut(found: re.Match[str]) -> str:
        is_path = not found[0].startswith("/") or os.path.isdir("/" + (found[0].split("/")[1] or "?"))
        return ".../" if is_path else found[0]

    return _PATH.sub(cut, text)
