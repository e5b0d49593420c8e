"""Asks a model to rewrite the parent, and once more if its program fails to run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numsearch.core import Attempt, Failure, Problem, Proposal, Record
from numsearch.core.options import parse
from numsearch.engine.store import Store
from numsearch.programs.imports import with_guards_settled
from numsearch.programs.source import fingerprint
from numsearch.proposers.mix import nothing_to_gain
from numsearch.proposers.model.client import Client, Reply
from numsearch.proposers.model.edits import Unusable
from numsearch.proposers.model.markup import answer_of
from numsearch.proposers.model.prompt import Prompts
from numsearch.proposers.model.reply import read_reply
from numsearch.proposers.model.settings import ModelSettings


class ModelProposer:
    def __init__(self, problem: Problem, settings: Mapping[str, Any], store: Store) -> None:
        model = parse(ModelSettings, settings)
        self._problem = problem
        self._repairs = model.repairs > 0
        self._store = store
        self._prompts = Prompts(problem, settings)
        self._client = Client(model, store)

    def propose(self, attempt: Attempt) -> Proposal:
        if nothing_to_gain(attempt, self._store):
            if attempt.failed is not None:
                return replace(attempt.failed[0], failure=attempt.failed[1])
            return Proposal("", "no request", "model", Failure("exhausted", "nothing is left to gain"))
        if attempt.failed is not None:
            return self._repair(attempt, *attempt.failed)
        parents = tuple({parent.id: parent for parent in map(self._with_source, attempt.parents)}.values())
        request = self._prompts.rewrite(replace(attempt, parents=parents))
        messages = (("system", self._prompts.system), ("user", request))
        shortest = [parent.id for parent in parents] == [0] and not attempt.tried
        proposal = self._read(self._client.ask(messages, attempt.rng, shortest=shortest), parents[0].source)
        return replace(proposal, repairable=self._repairs, transcript=messages + proposal.transcript)

    def _repair(self, attempt: Attempt, broken: Proposal, failure: Failure) -> Proposal:
        *opening, (role, reply) = broken.transcript
        request = ("user", self._prompts.repair(broken.source, failure))
        # The model's reasoning is not sent back, since it would be billed again.
        answer = self._client.ask([*opening, (role, answer_of(reply)), request], attempt.rng)
        mended = self._read(answer, broken.source)
        both = replace(
            broken,
            repairable=False,
            spend=broken.spend + mended.spend,
            transcript=(*broken.transcript, request, *mended.transcript),
        )
        if mended.failure is None and fingerprint(mended.source) != fingerprint(broken.source):
            return replace(both, source=mended.source, change=f"{broken.change} (repaired)")
        why = mended.failure.detail if mended.failure else "the model gave the same program again"
        return replace(both, failure=Failure(failure.kind, f"{failure.detail}\n\nNo repair came: {why}."))

    def _read(self, reply: Reply, parent: str) -> Proposal:
        transcript = (("assistant", reply.text),)
        nothing = Proposal("", "no program", "model", reply.failure, spend=reply.spend, transcript=transcript)
        if reply.failure is not None:
            return nothing
        try:
            revision = read_reply(reply.text, parent, self._problem.entry)
        except Unusable as error:
            return replace(nothing, failure=Failure("reply", str(error)))
        source = with_guards_settled(revision.source, self._problem)
        return replace(nothing, source=source, change=revision.change, foreign=True)

    def _with_source(self, record: Record) -> Record:
        """A user's committer may admit a node that holds no program. Its nearest ancestor stands in."""
        while not record.source and record.parents:
            record = self._store.record(record.parents[0])
        return record
