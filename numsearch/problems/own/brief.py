"""What a model, and the reader of a verdict, are told about the user's problem."""

import inspect
import os
import textwrap
from typing import Any

from numsearch.core import Problem
from numsearch.programs.private import without_variables
from numsearch.scorers.own.judge import CaseJudge

_MARKS = (
    "A number with no `# tune` mark may be a physical constant or exact mathematics: do not adjust it. "
    "End the line of a free parameter with `# tune`, or `# tune LOW:HIGH`, and an optimiser will tune it."
)
_EXAMPLES = 2


def brief(problem: Problem, judge: CaseJudge, training: list[Any]) -> str:
    if judge.alone:
        task = (
            f"Define `{problem.entry}`. It is called once, with no arguments, and must return the same kind "
            "of answer as the seed. That answer's score counts."
        ) + _source_of(problem.score)
    else:
        task = (
            f"Define `{problem.entry}` with the seed's parameters. It is called once for each case, and must "
            "return the same kind of answer. The mean score counts. For example:\n"
        ) + "\n".join(f"- {judge.wording.case(case)}" for case in training[:_EXAMPLES])
    timing = "The score also depends on the program's running time." * judge.grader.timed
    return "\n\n".join(filter(None, (problem.brief, task, timing, _MARKS)))


def remark(problem: Problem, alone: bool) -> str:
    sentences = [
        "Lower scores are better."
        if problem.minimise
        else "Higher scores are better. If yours is an error, give the problem minimise=True."
    ]
    if problem.good_enough is None and not alone:
        sentences.append("A regression is a case that scores worse than with the seed.")
    if needs := [os.path.basename(n) if os.path.isabs(n) else n for n in (*problem.files, *problem.programs)]:
        sentences.append(f"Like the seed, it needs {', '.join(needs)}.")
    return " ".join(sentences)


def _source_of(score: Any) -> str:
    """With one instance, the score is the task. With cases it often holds the answers, so it is not shown."""
    try:
        source = textwrap.dedent(inspect.getsource(score)) if score.__name__.isidentifier() else ""
    except (OSError, TypeError, AttributeError):
        return ""
    return source and f" The score is:\n\n```python\n{without_variables(source)}```"
