"""Tells libraries that there is no /proc/self, so that they take their portable way.

Landlock can grant only folders that exist, so the processes that a child starts cannot read their own. All of
/proc would show the command lines of the user's other programs. threadpoolctl, and so much of scikit-learn,
fails if the folder is there but closed. Like `pools`, this is part of a project's `sitecustomize`.
"""

import functools
import os


def hide_own_process() -> None:
    exists = os.path.exists
    vars(os.path)["exists"] = functools.wraps(exists)(lambda path: exists(path) and path != "/proc/self")


if __name__ == "sitecustomize":
    hide_own_process()
