"""From the options to stored facts, and from those to the problem."""

import functools
import hashlib
import os
import shlex
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from numsearch.core import InputError, Kind, Problem, Splits
from numsearch.core.problem import Language
from numsearch.problems import Setup
from numsearch.problems.project import ProjectOptions, tools
from numsearch.problems.project.evolve_task import read_task
from numsearch.problems.project.layout import check_links_are_safe, layout_of, snapshot
from numsearch.problems.project.texts import Originals, matching_files, read_files
from numsearch.programs.files import overlay, split_files
from numsearch.programs.marks import settings_in
from numsearch.programs.moved import moved
from numsearch.proposers.settings import SettingRules
from numsearch.sandbox.machine import guards
from numsearch.sandbox.policy import uses_pool
from numsearch.scorers.project.judge import TIME, Goal, ProjectJudge
from numsearch.scorers.project.trial import Workspace

# A build takes longer than a function, and compilers and runtimes reserve far more memory than they use.
_DEFAULTS = {"iterations": 60, "candidate_timeout": 300.0, "memory": 8192}
_NAMED_FILES = 40


def prepare(name: str, options: ProjectOptions, rng: object, whole: bool) -> Setup:
    if sys.platform == "win32":
        raise InputError("A project's commands need a Unix shell. On Windows, use WSL.")
    evaluation = None
    if options.program or options.evaluator or options.config:
        task = read_task(options)
        options, evaluation = task.options, {n: v for n, v in vars(task).items() if n != "options"}
    elif not (options.edit and options.measure and options.metric):
        raise InputError("A project needs --edit, --measure and --metric, or else --program and --evaluator.")
    folder = Path(options.dir or ".").resolve()
    if not folder.is_dir():
        raise InputError(f"--dir {options.dir} is no folder.")
    if Path.home().resolve().is_relative_to(folder):
        raise InputError(f"Candidates could read all of {folder}. Give --dir a folder with just the project.")
    if missing := [path for path in options.read if not os.path.exists(path)]:
        raise InputError(f"--read {missing[0]} does not exist.")
    files = read_files(folder, matching_files(folder, options.edit))
    if evaluation and evaluation["evaluator"] in files:
        raise InputError("--edit must not name the evaluator.")
    for file, text in files.items():
        settings_in(text, file)
    commands = {
        role: getattr(options, role) for role in ("measure", "check", "test") if getattr(options, role)
    }
    facts = {
        "folder": str(folder),
        "folder as typed": os.path.relpath(folder),
        "files": files,
        "commands": commands,
        "metric": options.metric,
        "minimise": options.minimise or options.metric == TIME,
        "read": [os.path.abspath(path) for path in options.read],
        "evaluation": evaluation,
    }
    return Setup(None, facts)


def assemble(setup: Setup) -> Problem:
    facts, evaluation = setup.facts, setup.facts["evaluation"]
    folder, originals = Path(facts["folder"]), Originals(facts["files"])
    if not folder.is_dir():
        raise InputError(f"This run needs its project's folder, {folder}, which is gone.")
    present = read_files(folder, [name for name in originals.files if (folder / name).is_file()])
    if changed := [name for name, text in originals.files.items() if present.get(name) != text]:
        raise InputError(
            f"{changed[0]} has changed since the run began, so this run's patches no longer apply. If you "
            "applied one, take it back with `git apply -R`. Or start a new run from the files as they are."
        )
    layout = layout_of(folder, originals.files)
    if not guards().landlock:
        check_links_are_safe(folder, layout)
    commands = dict(facts["commands"])
    if evaluation:
        words = [sys.executable, "../evaluating.py", evaluation["evaluator"], evaluation["program"]]
        commands = {"measure": shlex.join(words), **commands}
    searched = {role: command for role, command in commands.items() if role != "test"}
    copied = snapshot(folder, [*layout.copied, *originals.files])
    scripts = (content for name, (content, *_) in copied.items() if name.endswith(".py"))
    pools = any(uses_pool(script.decode(errors="replace")) for script in scripts)
    written = functools.partial(_written, originals, pools)
    variables = tools.variables(folder, originals.files)
    workspace = Workspace(
        str(folder), copied, layout.linked | _neighbours(folder, facts["read"]), written, variables
    )
    goal = Goal(facts["metric"], facts["minimise"], evaluated=bool(evaluation))
    judge = ProjectJudge(workspace, goal, functools.partial(_changes, originals))
    linked = list(filter(os.path.isabs, layout.linked.values()))
    # Not the empty folders: runs/ appears as one once the search has begun.
    times = {name: modified for name, (_, mode, modified) in copied.items() if not stat.S_ISDIR(mode)}
    here = facts["folder as typed"]
    return Problem(
        name="project",
        seed=originals.source,
        cases=Splits(searched, searched, commands),
        minimise=goal.minimise,
        judge=judge,
        rules=SettingRules(),
        brief="\n\n".join(_brief(facts, {*times, *layout.linked}.difference(originals.files))),
        imports=(),
        files=[*linked, *facts["read"], *map(str, tools.readable(folder, commands.values()))],
        kind=Kind(
            title=f"{folder.name}: {goal.metric}",
            replaces=f"the project {folder.name}",
            held_out="test" in commands,
            counts_regressions=False,
            defaults=_DEFAULTS | ({"candidate_timeout": evaluation["seconds"]} if evaluation else {}),
            judge_both=judge.both,
            language=Language(
                check=originals.failure,
                merged=overlay,
                file_name="change.patch",
                file_text=originals.patch,
                usage="git apply {}" if here == "." else f"git -C {shlex.quote(here)} apply < {{}}",
                surroundings=_digest(times, linked),
            ),
        ),
    )


def _neighbours(folder: Path, paths: Sequence[str]) -> dict[str, str]:
    """Links that let a command reach ../data from the copy too."""
    beside = (path for path in map(Path, paths) if folder.parent in path.parents)
    return {os.path.relpath(path, folder): str(path) for path in beside if not path.is_relative_to(folder)}


def _digest(times: Mapping[str, int], linked: Sequence[str]) -> str:
    targets = [(path, os.stat(path).st_mtime_ns) for path in linked if os.path.exists(path)]
    return hashlib.sha256(ascii([*times.items(), *targets]).encode()).hexdigest()


def _written(originals: Originals, pools: bool, source: str) -> dict[str, str]:
    files = originals.saved(source)
    files["../evaluating.py"] = _script("numsearch.scorers.project", "evaluating.py")
    parts = ["no_proc.py", "pools.py"] if pools or uses_pool(source) else ["no_proc.py"]
    files["../site/sitecustomize.py"] = "".join(_script("numsearch.sandbox", name) for name in parts)
    return files


@functools.cache
def _script(package: str, name: str) -> str:
    return resources.files(package).joinpath(name).read_text(encoding="utf-8")


def _changes(originals: Originals, source: str) -> list[str]:
    before, after = split_files(originals.source), split_files(source)
    changed = {name: moved(before[name], text) for name, text in after.items() if text != before[name]}
    if not changed and not settings_in(originals.source):
        return ["With no model, only marked values change. Mark one with a comment such as `# tune 1:2`."]
    return [f"It changes {name}{': ' * bool(moves)}{'; '.join(moves)}." for name, moves in changed.items()]


def _brief(facts: Mapping[str, Any], fixed: Iterable[str]) -> Iterator[str]:
    """It leaves out the test command, which is held out."""
    commands, evaluation, metric = facts["commands"], facts["evaluation"], facts["metric"]
    aim = f"Make {metric} as {'low' if facts['minimise'] else 'high'} as you can"
    if evaluation:
        yield from filter(None, [evaluation["message"]])
        yield f"{aim}. It is computed from {evaluation['program']} by {evaluation['evaluator']}."
    elif metric == TIME:
        yield f"{aim}: the processor time of `{commands['measure']}`, in which more threads gain nothing."
    else:
        yield f"{aim}. It is printed by `{commands['measure']}`."
    if "check" in commands:
        yield f"After that, `{commands['check']}` must exit with 0."
    yield (
        "The program is a set of files, each after a line `==> NAME <==`. You may change any of them, but "
        "not add or remove one. They run in a copy of their folder, with no network."
    )
    if others := sorted(fixed, key=lambda name: (name.count("/"), name)):
        more = ", and more" * (len(others) > _NAMED_FILES)
        yield f"The folder's other files must stay as they are: {', '.join(others[:_NAMED_FILES])}{more}."
