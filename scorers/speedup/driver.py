"""Runs beside a program: takes a batch of instances, solves it when told, and hands the answers back.

The three steps are separate calls, so that the parent can read its clock between them. Nothing here is
trusted, since the program could replace it.
"""

import contextlib
import enum
import faulthandler
import functools
import io
import logging
import operator
import os
import pickle
import random
import signal
import sys
import tempfile
import types
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

OBJECT = "<object>"
"""Starts (OBJECT, the name of a type, its state) that stands for a value that is not plain data."""
TASK_MODULE = "algotune_task"
"""The name under which a checkout's task is loaded, and its instances pickled."""
SPARSE = "<sparse>"
"""Starts (SPARSE, shape, flat positions, values)."""

TOLERANCES: dict[str, tuple[dict[str, float], dict[str, int]]] = {
    "curve_fit": (dict.fromkeys(("ftol", "xtol", "gtol"), 1.49e-8), {"maxfev": 10**5}),
    "fsolve": ({"xtol": 1.49e-8}, {}),
    "solve_ivp": ({"rtol": 1e-3, "atol": 1e-6}, {}),
    "odeint": (dict.fromkeys(("rtol", "atol"), 1.49e-8), {"mxstep": 10**7}),
    "quad": (dict.fromkeys(("epsrel", "epsabs"), 1.49e-8), {"limit": 1000}),
    "dblquad": (dict.fromkeys(("epsrel", "epsabs"), 1.49e-8), {}),
}
"""For each of scipy's solvers its usual tolerances, and the limits that a tighter run needs."""

_SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
# A solver may reach the same answer in other steps.
_WORK_COUNTS = ("nfev", "njev", "nlu")
_DENSE_SAMPLES = 37
# scipy's solvers take no relative tolerance below 100 roundings.
_TIGHTER, _TIGHTEST = 1e-5, 3e-14
_SAMPLE_SECONDS, _LONGEST_DUMP = 0.002, 5_000_000
# The same loop can take half as long again because of where its data happen to lie in memory. Each batch
# therefore gets other places on the stacks and the heap, which makes such a bias one more kind of noise.
_MOST_FRAMES, _MOST_BALLAST = 32, 128
_layout = random.SystemRandom()
_ballast: list[Any] = []
_batch: list[Any] = []
_answers: list[Any] = []
_reasons: dict[int, str] = {}

_FOLDER = os.getcwd() if __name__ == "driver" else ""
if _FOLDER:
    sys.path.append(_FOLDER)  # For `numsearch score`, the user's modules are linked into this folder.
    # The filter keeps the first reason, and lets no record through.
    logging.getLogger("compiled").setLevel(logging.DEBUG)
    logging.getLogger("compiled").addFilter(lambda record: not _reasons.setdefault(0, record.getMessage()))


def gave_way(program: Any) -> str:
    """What compiled code said when it first left its work to Python."""
    return _reasons.get(0, "")


def stage(program: Any, instances: list[bytes]) -> None:
    # The first call may print, but thousands would pass the limit.
    if _batch and getattr(sys.stdout, "name", None) != os.devnull:
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    sys.modules.setdefault(TASK_MODULE, program)  # An instance may be of a class that the task defines.
    _first_files()
    _answers.clear()
    _ballast[:] = [(n / 2, bytes(n % 16 * 16), [n]) for n in range(_layout.randrange(_MOST_BALLAST))]
    _batch[:] = map(pickle.loads, instances)


def run(program: Any, entry: str, protocol: str) -> int:
    """Solve the batch. Returns how many threads are alive."""
    solve = _solver(program, entry, protocol)
    _answers[:] = _beneath(_layout.randrange(_MOST_FRAMES), lambda: [solve(instance) for instance in _batch])
    return len(sys._current_frames())


def _solver(program: Any, entry: str, protocol: str) -> Callable[[Any], Any]:
    target = getattr(program, entry)
    solvers: dict[str, Callable[[Any], Any]] = {
        "function": lambda args: (target(*args), args),
        "plain": lambda problem: target().solve(problem),
        "upstream": lambda problem: walked(target().solve(problem)),
    }
    return solvers[protocol]


def _beneath(frames: int, action: Callable[[], Any]) -> Any:
    """Through C, so that its stack moves as well as Python's."""
    return operator.call(_beneath, frames - 1, action) if frames else action()


def profile(program: Any, entry: str, protocol: str) -> str:
    """Solve the batch again, and return the stacks that a timer found.

    `faulthandler` writes them at once. A handler in Python would run late, and blame the wrong line.
    """
    if sys.platform == "win32":
        return ""
    solve = _solver(program, entry, protocol)
    with tempfile.TemporaryFile("w+") as stacks:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)  # The sampler of `try` would show in the stacks.
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        faulthandler.register(signal.SIGALRM, stacks, all_threads=False)
        signal.setitimer(signal.ITIMER_REAL, _SAMPLE_SECONDS, _SAMPLE_SECONDS)
        try:
            _answers[:] = map(solve, _batch)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            faulthandler.unregister(signal.SIGALRM)
        stacks.seek(0)
        return stacks.read(_LONGEST_DUMP)


def trial(program: Any, entry: str, instance: bytes, seconds: float) -> dict[str, Any]:
    """One call, with all that it does. Unless `seconds` is 0, the process ends after computing so long."""
    for path in _files() - _first_files():
        os.remove(path)
    arguments, result, raised = pickle.loads(instance), None, ""
    timer = getattr(signal, "setitimer", None)
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", ".*Run with full_output")  # So ends each warning of `odeint`'s.
        try:
            if timer:
                timer(signal.ITIMER_VIRTUAL, seconds)
            result = getattr(program, entry)(*arguments)
        except MemoryError:
            raise
        except Exception as error:
            raised = type(error).__name__
        finally:
            if timer:
                timer(signal.ITIMER_VIRTUAL, 0)
    files = {os.path.relpath(path, _FOLDER): Path(path).read_bytes() for path in _files() - _first_files()}
    effects = {"result": described(result), "arguments": described(arguments)}
    effects["gave up"] = any(each.category.__name__ == "ODEintWarning" for each in said)
    return {**effects, "raised": raised, "printed": printed.getvalue(), "files": files}


def tighter_trial(program: Any, entry: str, instance: bytes, seconds: float) -> dict[str, Any]:
    """A `trial` in which the solvers of `TOLERANCES` work to far tighter tolerances."""
    from unittest import mock

    import scipy.integrate
    import scipy.optimize

    def tightened(solver: Any, defaults: dict[str, float], further: dict[str, int]) -> Any:
        def solve(*args: Any, **options: Any) -> Any:
            for name, usual in defaults.items():
                tight = np.multiply(usual if options.get(name) is None else options[name], _TIGHTER)
                options[name] = tight if name in ("atol", "epsabs") else np.maximum(tight, _TIGHTEST)
            options.pop("max_nfev", None)
            return solver(*args, **options | further)

        return solve

    solvers = {
        name: getattr(scipy.integrate, name, 0) or getattr(scipy.optimize, name) for name in TOLERANCES
    }
    tighter = {id(solvers[name]): tightened(solvers[name], *each) for name, each in TOLERANCES.items()}
    with contextlib.ExitStack() as stack:
        for module in (program, scipy.integrate, scipy.optimize):
            for name in [name for name, value in vars(module).items() if id(value) in tighter]:
                stack.enter_context(mock.patch.object(module, name, tighter[id(getattr(module, name))]))
        return trial(program, entry, instance, seconds)


def _files() -> set[str]:
    """Those in the scratch folder, apart from links to the user's and from packages' hidden caches."""
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(_FOLDER) for name in names)
    return {path for path in paths if not os.path.islink(path) and f"{os.sep}." not in path[len(_FOLDER) :]}


@functools.cache
def _first_files() -> frozenset[str]:
    """Those that were there before the first call."""
    return frozenset(_files())


def collect(program: Any, protocol: str) -> list[Any]:
    return [described(walked(answer) if protocol == "plain" else answer) for answer in _answers]


def hold(program: Any, answers: list[Any]) -> None:
    """Take another process's answers, to show what collecting them should cost."""
    _answers[:] = answers


def walked(value: Any) -> Any:
    """AlgoTune's timed pass over a result, which leaves nothing lazy and makes long lists costly."""
    if hasattr(value, "__array__"):
        return np.asarray(value)[()]
    if isinstance(value, dict):
        return dict(zip(value, map(walked, value.values()), strict=True))
    if isinstance(value, list):
        return [walked(item) for item in value]
    return tuple(map(walked, value)) if isinstance(value, tuple) else value


def described(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Any value as plain data that keeps the names of its types. Raises TypeError if it shows no state."""
    kind = type(value)
    if kind in _SCALARS or (
        (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biufcU"
    ):
        return value
    if id(value) in within:
        return (OBJECT, "cycle", None)
    within = (*within, id(value))
    if kind in (list, tuple, set):
        plain = _SCALARS.issuperset(map(type, value))
        if plain or kind is not set:
            return value if plain else kind(described(item, within) for item in value)
    if kind is dict:
        return {_key(key): described(item, within) for key, item in value.items()}
    return (OBJECT, kind.__name__, described(_state(value), within))


def _key(key: Any) -> Any:
    if isinstance(key, np.generic):
        key = key.item()
    if type(key) is tuple:
        return tuple(map(_key, key))
    return key if type(key) in _SCALARS else repr(key)


def _state(value: Any) -> Any:
    package = type(value).__module__.partition(".")[0]
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, np.ndarray | np.generic):
        return _array_state(value)
    if isinstance(value, dict):
        counts = _WORK_COUNTS if hasattr(value, "nfev") else ()
        return {key: item for key, item in value.items() if key not in counts}
    if isinstance(value, set | frozenset):
        return sorted(map(_key, value), key=repr)
    if isinstance(value, list | tuple):
        return list(value) if isinstance(value, list) else tuple(value)
    if package == "scipy" and hasattr(value, "tocoo"):
        entries = value.tocoo(copy=True)
        entries.sum_duplicates()
        return (
            SPARSE,
            tuple(map(int, value.shape)),
            np.ravel_multi_index(entries.coords, value.shape),
            entries.data,
        )
    if package == "pandas" and hasattr(value, "to_numpy"):
        columns = [(name, column.to_numpy()) for name, column in value.items()] if value.ndim == 2 else None
        return (columns or value.to_numpy(), [axis.to_numpy() for axis in getattr(value, "axes", ())])
    if callable(value) and hasattr(value, "t_min"):  # The dense output of an ODE solver.
        return value(np.linspace(value.t_min, value.t_max, _DENSE_SAMPLES))
    if isinstance(value, types.FunctionType):
        return [cell.cell_contents for cell in value.__closure__ or ()]
    if isinstance(value, type | types.ModuleType) or (callable(value) and hasattr(value, "__name__")):
        return value.__name__
    reduced = value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return reduced
    arguments, state, items = [*reduced, None, None][1:4]
    arguments = [argument for argument in arguments or () if not isinstance(argument, type)]
    return (arguments, state, list(items or ())) if arguments or items else state


def _array_state(array: Any) -> Any:
    if isinstance(array, np.ma.MaskedArray):
        return (array.filled(0), np.ma.getmaskarray(array))
    if array.dtype.names:
        return {name: np.asarray(array[name]) for name in array.dtype.names}
    if array.dtype.kind in "biufcU":
        return (np.asarray(array), str(getattr(array, "unit", "")))
    return (str(array.dtype), array.tolist())
