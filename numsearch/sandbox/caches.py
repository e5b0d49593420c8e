"""Removes the compiled code that changes to the library, and earlier releases, have left behind."""

import contextlib
import shutil
import time

from numsearch.seeds.jit import _cache_root

# Another installation may share the folder, so code is not stale just because this one has no use for it.
_UNUSED_SECONDS = 30 * 24 * 3600
_DIGEST = "[0-9a-f]" * 16


def remove_stale() -> None:
    """Where a file system keeps no time of access, code in use may go too. It is then compiled again."""
    for folder in _cache_root().glob(_DIGEST):
        with contextlib.suppress(OSError):  # Another run may be at the same work.
            files = [path for path in folder.rglob("*") if not path.is_dir()]
            # NUMBA_CACHE_DIR may name a folder that holds other things.
            is_ours = all(path.suffix in (".nbi", ".nbc") for path in files)
            used = max([folder.stat().st_mtime, *(path.stat().st_atime for path in files)])
            if is_ours and time.time() - used > _UNUSED_SECONDS:
                shutil.rmtree(folder)
