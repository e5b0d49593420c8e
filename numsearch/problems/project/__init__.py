"""A folder of files in any language, and a command that prints a number."""

from dataclasses import dataclass

from numsearch.core.options import option
from numsearch.problems import Listing


@dataclass(frozen=True)
class ProjectOptions:
    dir: str | None = option(
        None, str, "The project's folder, which is never written. Default: this one.", "DIR"
    )
    edit: tuple[str, ...] = option(
        (), str, "The files that may change, counted from --dir. Repeat it for more.", "GLOB", many=True
    )
    measure: str | None = option(None, str, "A shell command that prints the metric.", "COMMAND")
    metric: str | None = option(None, str, "The name that the number is printed under, or `time`.", "NAME")
    minimise: bool = option(False, bool, "A lower metric is better. That is always so for `time`.")
    check: str | None = option(None, str, "A command that must exit with 0 for every candidate.", "COMMAND")
    test: str | None = option(None, str, "A command that is run only at the end.", "COMMAND")
    read: tuple[str, ...] = option(
        (), str, "A file or folder elsewhere that the commands need. Repeat it for more.", "PATH", many=True
    )
    program: str | None = option(
        None, str, "The initial program of an OpenEvolve or SkyDiscover task.", "FILE"
    )
    evaluator: str | None = option(None, str, "That task's file with `evaluate(program_path)`.", "FILE.py")
    config: str | None = option(None, str, "That task's settings, for their system message.", "FILE.yaml")


LISTINGS = (
    Listing(
        "project",
        "Improve the files of a folder, by a command's number.",
        ProjectOptions,
        f"{__name__}.problem",
    ),
)
