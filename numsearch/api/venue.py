"""Where one sitting's programs run: in a sandbox on this machine, or on a Dask cluster."""

import contextlib
from functools import cached_property, partial
from importlib import util
from typing import TYPE_CHECKING

from numsearch.api.progress import Progress
from numsearch.api.recipe import Recipe
from numsearch.api.settings import Limits, RunSettings
from numsearch.core import InputError, Problem
from numsearch.engine.scoring import Runner, SandboxScorer, policy_for, usable_cores
from numsearch.proposers.model.settings import ModelSettings
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import Policy

if TYPE_CHECKING:
    from numsearch.engine.cluster import Cluster

_DEFAULT_WORKERS_AT_MOST = 8


class Venue:
    """Nothing is started until it is needed."""

    def __init__(self, run: RunSettings, limits: Limits, model: ModelSettings, progress: Progress) -> None:
        self._run = run
        self._limits = limits
        self._progress = progress
        self._local_workers = run.workers or min(usable_cores(), _DEFAULT_WORKERS_AT_MOST)
        # With a model most workers only wait for it, so many workers must not mean many programs at once.
        self._at_once = usable_cores() if model.has_model else self._local_workers
        self._opened = contextlib.ExitStack()
        self._sandbox: Sandbox | None = None
        self._current: tuple[Problem, Runner] | None = None

    @property
    def workers(self) -> int:
        """How many attempts to keep in flight."""
        if self._run.dask is None or self._run.workers:
            return self._local_workers
        return max(self._cluster.threads, 1)

    def runner(self, recipe: Recipe, problem: Problem) -> Runner:
        if self._current is None or self._current[0] is not problem:
            here = self._run.dask is None
            self._current = (problem, self._here(problem) if here else self._on_cluster(recipe))
        return self._current[1]

    def close(self) -> None:
        self._opened.close()

    def _here(self, problem: Problem) -> Runner:
        if self._sandbox is None:
            compiling = " (the first run also compiles the method library)" if problem.kind.library else ""
            self._progress.stage(f"Starting the sandbox{compiling}")
            self._sandbox = self._opened.enter_context(Sandbox(_policy(problem, self._limits)))
        return SandboxScorer(problem, self._sandbox, self._at_once)

    def _on_cluster(self, recipe: Recipe) -> Runner:
        cluster = self._cluster
        from numsearch.engine.cluster import ClusterRunner

        build = partial(_build, recipe, self._limits)
        runner = ClusterRunner(cluster, build, self._limits.allow_unconfined)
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


def _policy(problem: Problem, limits: Limits) -> Policy:
    return policy_for(problem, limits.candidate_timeout, limits.memory)


def _build(recipe: Recipe, limits: Limits) -> tuple[Problem, Policy]:
    """Runs on each worker."""
    problem = recipe.assemble()
    return problem, _policy(problem, limits)
