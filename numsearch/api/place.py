"""Where one sitting's programs run: in a sandbox on this machine, or on a Dask cluster."""

import atexit
import contextlib
import os
import threading
import time
from collections.abc import Mapping
from functools import cached_property, partial
from importlib import util
from typing import TYPE_CHECKING, Any

from numsearch.api.progress import Progress
from numsearch.api.recipe import Recipe
from numsearch.api.settings import Limits, RunSettings
from numsearch.core import InputError, Problem
from numsearch.core.options import parse
from numsearch.engine.scoring import Runner, SandboxScorer, policy_for, usable_cores
from numsearch.proposers.model.settings import ModelSettings
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import Policy

if TYPE_CHECKING:
    from numsearch.engine.cluster import Cluster

_DEFAULT_WORKERS_AT_MOST = 8
# Sandboxes that an earlier sitting left for the next, by process and policy.
_spare: dict[tuple[int, str], Sandbox] = {}
_sharing = threading.Lock()


class ScoringPlace:
    """Nothing is started until it is needed."""

    def __init__(self, settings: Mapping[str, Any], progress: Progress) -> None:
        self._settings = settings
        self._run = parse(RunSettings, settings)
        self._progress = progress
        self._local_workers = self._run.workers or min(usable_cores(), _DEFAULT_WORKERS_AT_MOST)
        # With a model most workers only wait for it, so many workers must not mean many programs at once.
        self._at_once = usable_cores() if parse(ModelSettings, settings).has_model else self._local_workers
        self._opened = contextlib.ExitStack()
        self._sandbox: Sandbox | None = None

    @property
    def workers(self) -> int:
        """How many attempts to keep in flight."""
        if self._run.dask is None or self._run.workers:
            return self._local_workers
        return max(self._cluster.threads, 1)

    def processor_seconds(self) -> float:
        """A clock of the work done on this machine."""
        return time.process_time() + (self._sandbox.processor_seconds if self._sandbox else 0.0)

    def runner(self, recipe: Recipe, problem: Problem) -> Runner:
        return self._here(problem) if self._run.dask is None else self._on_cluster(recipe)

    def leave_sandbox(self) -> None:
        """Leave it running for this process's next sitting. Starting one takes longer than a short search."""
        if self._sandbox is not None:
            self._sandbox.end_children()
            with _sharing:
                if _spare.setdefault(_key(self._sandbox.policy), self._sandbox) is self._sandbox:
                    self._sandbox = None

    def close(self) -> None:
        self._opened.close()
        if self._sandbox is not None:
            self._sandbox.close()
            self._sandbox = None

    def _here(self, problem: Problem) -> Runner:
        if self._sandbox is None:
            compiling = " (the first run also compiles the method library)" if problem.kind.library else ""
            self._progress.stage(f"Starting the sandbox{compiling}")
            policy = _policy(problem, self._settings)
            self._sandbox = _spare.pop(_key(policy), None) or Sandbox(policy)
        return SandboxScorer(problem, self._sandbox, self._at_once)

    def _on_cluster(self, recipe: Recipe) -> Runner:
        cluster = self._cluster
        from numsearch.engine.cluster import ClusterRunner

        build = partial(_build, recipe, self._settings)
        runner = ClusterRunner(cluster, build, parse(Limits, self._settings).allow_unconfined)
        self._opened.callback(runner.close)
        return runner

    @cached_property
    def _cluster(self) -> "Cluster":
        if util.find_spec("distributed") is None:
            raise InputError("--dask needs Dask. Install it with: pip install 'dask[distributed]'")
        from numsearch.engine.cluster import connect

        assert self._run.dask is not None
        self._progress.stage("Waiting for the Dask cluster and its first worker")
        return self._opened.enter_context(connect(self._run.dask, self._local_workers))


def _key(policy: Policy) -> tuple[int, str]:
    return os.getpid(), repr(policy)


@atexit.register
def _close_spare() -> None:
    for key in [key for key in _spare if key[0] == os.getpid()]:
        _spare.pop(key).close()


def _policy(problem: Problem, settings: Mapping[str, Any]) -> Policy:
    limits = parse(Limits, settings)
    return policy_for(problem, limits.candidate_timeout, limits.memory)


def _build(recipe: Recipe, settings: Mapping[str, Any]) -> tuple[Problem, Policy]:
    """Runs on each worker."""
    problem = recipe.assemble(settings)
    return problem, _policy(problem, settings)
