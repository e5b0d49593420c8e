"""Every shape of reply, from the endpoint's bytes to the proposal."""

import json
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numsearch.core import Attempt, Failure, Proposal, Record
from numsearch.programs.files import join_files, split_files
from numsearch.proposers.model.edits import Unusable
from numsearch.proposers.model.proposer import ModelProposer
from numsearch.proposers.model.reply import read_reply
from tests import toy
from tests.endpoint import Answer, Endpoint, completion, fenced

PARENT = "import math\n\n\ndef guess(x):\n    if x > 0:\n        y = 0.0 * x\n    return y\n"
FINAL = PARENT.replace("0.0", "3.0")
DRAFT = fenced("def guess(x):\n    return 1.0")
USAGE = fenced("from solver import guess\nprint(guess(2.0))")


def edit(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


EDIT = edit("        y = 0.0 * x", "        y = 3.0 * x")
STRAY_BYTES = completion(fenced(FINAL.replace("3.0 *", "3.0 @*"))).body.replace(b"@", b"\xff\x00")
SHAPES = {
    "one block": fenced(FINAL),
    "no language": f"```\n{FINAL}```",
    "capitals and a title": f"```Python title='solver.py'\n{FINAL}```",
    "tildes": f"~~~py\n{FINAL}~~~",
    "a long fence": f"````python\n{FINAL}````",
    "a wrong language": f"```text\n{FINAL}```",
    "CRLF": fenced(FINAL).replace("\n", "\r\n"),
    "unclosed": f"Here:\n```python\n{FINAL}",
    "unclosed, then prose": f"```python\n{FINAL}\nThis should score higher.",
    "unclosed, then another": f"```python\ndef guess(x): return 1.0\n```python\n{FINAL}```",
    "only a closing fence": f"{FINAL}```\n",
    "a fence after prose": f"Here it is: ```python\n{FINAL}```",
    "a fence after code": f"```python\n{FINAL.rstrip()}```\nDone.",
    "in a list": "1. The program:\n" + "".join(f"   {line}\n" for line in fenced(FINAL).split("\n")),
    "inline code first": f"Use ```x``` or ```y```\n{fenced(FINAL)}",
    "reasoning first": f"<think>\n{DRAFT}</think>\n{fenced(FINAL)}",
    "reasoning last": f"{fenced(FINAL)}<thinking>{DRAFT}</thinking>",
    "an open fence in reasoning": f"<think>```python\ndef guess(x): return 1.0</think>```python\n{FINAL}```",
    "reasoning with no opening tag": f"Let me try.\n{DRAFT}That's wrong.</think>{FINAL}",
    "reasoning left open": f"{fenced(FINAL)}<think>\n{DRAFT}",
    "reasoning in brackets": f"[THINK]{DRAFT}[/THINK]{FINAL}",
    "reasoning in channels": f"<|channel|>analysis<|message|>{DRAFT}<|channel|>final<|message|>{FINAL}",
    "reasoning in its own field": completion(fenced(FINAL), reasoning_content=DRAFT),
    "content in parts": completion([{"type": "thinking", "text": DRAFT}, {"type": "text", "text": FINAL}]),
    "a draft first": DRAFT + "No, better:\n" + fenced(FINAL),
    "a usage example last": fenced(FINAL) + USAGE,
    "a usage example first": USAGE + fenced(FINAL),
    "a demonstration in the block": fenced(FINAL + "\n# Try it.\nx = 2\ny = guess(x)\nprint(y)"),
    "a main guard": fenced(FINAL + 'for z in (1, 2):\n    print(z)\nif __name__ == "__main__":\n    input()'),
    "shell and output": f"```sh\npip install numpy\n```\n{fenced(FINAL)}```text\nguess = 6.0\n```",
    "the parent quoted last": fenced(FINAL) + "It was:\n" + fenced(PARENT),
    "a sketch last": fenced(FINAL) + fenced("def guess(x):\n    ...\n    return y"),
    "an excerpt last": fenced(FINAL) + "The key is\n" + fenced("def guess(x):\n    if x > 0:"),
    "a whole function quoted last": fenced(FINAL) + fenced(FINAL.removeprefix("import math\n")),
    "bare": FINAL,
    "bare among prose": f"Change: a better slope.\n\n{FINAL}\nThis should score higher, I think.",
    "in answer tags": f"<answer>\n{FINAL}</answer>",
    "odd spaces": fenced(FINAL.replace("    return", "\xa0\xa0\xa0\xa0\u200breturn")),
    "a lone surrogate": fenced(FINAL.replace("3.0", "3\ud83d.0")),
    "stray bytes": Answer(STRAY_BYTES),
    "blank lines before the JSON": Answer(b"\n\n\n" + completion(FINAL).body),
    "an edit": EDIT,
    "an edit in a fence": f"solver.py\n```python\n{EDIT}```",
    "an edit with CRLF": EDIT.replace("\n", "\r\n"),
    "an edit with other spacing": edit("if x>0:\n\n    y=0.0*x ", "if x > 0:\n    y = 3.0 * x"),
    "an edit of part of a line": edit("0.0 *", "3.0 *"),
    "two edits": edit("0.0", "1.5") + "and\n" + edit("1.5", "3.0"),
    "an edit after a draft edit": f"<think>{edit('0.0', '1.0')}</think>\n{EDIT}",
    "a failed edit and the whole": edit("absent", "x") + fenced(FINAL),
}
UNUSABLE = {
    "prose": ("I cannot improve this.", "reply", "no program that defines `guess`"),
    "a refusal": (completion(None, refusal="I won't."), "reply", "no program"),
    "another name": (fenced("def solve(x):\n    return x"), "reply", "defines `guess`"),
    "only a usage example": (USAGE, "reply", "defines `guess`"),
    "only reasoning": (f"<think>{DRAFT}</think>", "reply", "only reasoning"),
    "unfinished reasoning": (f"<think>{DRAFT}", "reply", "only reasoning"),
    "a draft, then prose": (f"<think>{DRAFT}</think>I give up.", "reply", "no program"),
    "cut": (completion(fenced(FINAL)[:-20], "length"), "cut", "max_completion_tokens"),
    "cut in its reasoning": (completion(None, "length", reasoning_content=DRAFT), "cut", "length"),
    "filtered": (completion(fenced(FINAL), "content_filter"), "cut", "filter"),
    "an edit of nothing": (edit("z = 1", "z = 2"), "reply", "edit 1 is not in the program: 'z = 1'"),
    "an ambiguous edit": (EDIT + edit("y", "w"), "reply", "edit 2 is in the program more than once"),
    "an empty edit": (edit("", "z = 2"), "reply", "is empty"),
    "an unfinished edit": (EDIT.removesuffix(">>>>>>> REPLACE\n"), "reply", "unfinished"),
}


def propose(store, answer):
    parent = Record(0, (), Proposal(PARENT), Failure("error", ""))
    with Endpoint(answer) as endpoint:
        proposer = ModelProposer(toy.problem(), endpoint.options, store)
        proposal = proposer.propose(Attempt((parent,), (), Random(0), lambda _: True))
    assert len(endpoint.requests) == 1
    return proposal


@pytest.mark.parametrize("shape", SHAPES)
def test_the_final_program_is_taken(store, shape):
    proposal = propose(store, SHAPES[shape])
    assert (proposal.source, proposal.failure, proposal.foreign) == (FINAL, None, True)


@pytest.mark.parametrize("shape", UNUSABLE)
def test_an_unusable_reply_says_why(store, shape):
    answer, kind, why = UNUSABLE[shape]
    proposal = propose(store, answer)
    assert (proposal.source, proposal.failure.kind) == ("", kind)
    assert why in proposal.failure.detail
    assert proposal.spend.tokens == 120


@pytest.mark.parametrize(
    "source",
    [
        'def guess(x):\n    """Use:\n\n    ```\n    guess(1)\n    ```\n    """\n    return x\n',
        '"""Use:\n```python\nguess(1)\n```\n"""\ndef guess(x):\n    return x\n',
        'TAGS = "<think>", "</think>"\ndef guess(x):\n    return x  # not </think> here\n',
        'def guess(x):\n    return len("\u2018\xa0") * x\n',
        "try:\n    from math import cbrt as guess\nexcept ImportError:\n    guess = abs\n",
        "from math import sqrt as guess\n",
        "def guess(x):\n    return x\nguess(1.0)  # Compile it now.\n",
        "print(guess := abs)\n",
        "def guess(x:\n    return x\n",
    ],
)
def test_a_program_is_left_as_it_was_written(source):
    assert read_reply(fenced(source), PARENT, "guess").source == source


def test_what_a_demonstration_shares_with_the_program_is_kept():
    program = "def guess(x):\n    return SLOPE * x\nSLOPE = 3.0\n"
    assert read_reply(fenced(program + "print(SLOPE)"), PARENT, "guess").source == program


def test_a_program_spread_over_blocks_is_joined():
    parts = ["import math\n", "def slope():\n    return math.pi\n", "def guess(x):\n    return slope() * x\n"]
    reply = fenced("unused = 1") + "".join(map(fenced, parts)) + fenced("x = 2\nprint(guess(x))")
    assert read_reply(reply, PARENT, "guess").source == "\n\n".join(parts)


WHOLE = '''"""A program."""
import math

SLOPE = 1.0


@staticmethod
def helper(x):
    return slope * x


class Solver:
    def solve(self, x):
        return helper(x)

    def other(self):
        return 0


def guess(x):
    return Solver().solve(x)
'''
HELPER = "def helper(x):\n    return 3 * x * SLOPE"
PARTS = {
    "a helper": HELPER,
    "a helper and a demonstration": f"{HELPER}\nprint(helper(1))",
    "a helper and a constant": "SLOPE = 3.0\ndef helper(x):\n    return SLOPE * x",
    "what a helper needs": "import cmath\nK = cmath.sqrt(9).real\ndef helper(x, k=K):\n    return k * x",
    "a method": "    def solve(self, x):\n        return 3 * x + self.other()",
    "the entry": "def guess(x):\n    return math.sqrt(9 * SLOPE) * x",
    "a new helper last": "def guess(x):\n    return more(x) * SLOPE\ndef more(x):\n    return 3 * x",
}


@pytest.mark.parametrize("part", PARTS)
def test_a_part_is_merged_into_its_program(part):
    program = {}
    exec(read_reply(fenced(PARTS[part]), WHOLE, "guess").source, program)
    assert (program["guess"](2.0), program["Solver"]().other(), program["__doc__"]) == (6.0, 0, "A program.")


def test_a_part_may_mend_a_syntax_error():
    program = {}
    exec(read_reply(fenced(HELPER), WHOLE.replace("slope * x", "(x *\n\n        2"), "guess").source, program)
    assert program["guess"](2.0) == 6.0


def test_a_program_that_stands_alone_is_not_merged():
    assert read_reply(fenced(FINAL), WHOLE, "guess").source == FINAL


FILES = {"src/a.c": "int a = 1;\n", "Makefile": "all:\n\tcc a.c\n", "b.py": "b = 1\n"}
NEW_C, NEW_MAKE = "int a = 2;\n", "all:\n\tcc -O2 a.c\n"


@pytest.mark.parametrize(
    "reply",
    [
        f"```c\n==> src/a.c <==\n{NEW_C}```\n```make\n==> Makefile <==\n{NEW_MAKE}```\n```sh\nmake\n```",
        f"```\n==> Makefile <==\n{NEW_MAKE}==> src/a.c <==\n{NEW_C}```",
        f"==> src/a.c <==\n```c\n{NEW_C}```\n**Makefile**:\n\n```\n{NEW_MAKE}```",
        f"Change: both.\n==> src/a.c <==\n{NEW_C}==> Makefile <==\n{NEW_MAKE}",
        f"src/a.c\n```c\n{edit('int a = 1;', 'int a = 2;')}```\n{edit('cc a.c', 'cc -O2 a.c')}",
        f"```c\n==> src/a.c <==\n{NEW_C}```\n{edit('cc a.c', 'cc -O2 a.c')}",
    ],
)
def test_a_reply_may_change_several_files(reply):
    source = read_reply(reply, join_files(FILES), "").source
    assert split_files(source) == FILES | {"src/a.c": NEW_C, "Makefile": NEW_MAKE}


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("```\n==> ../c.c <==\nint c;\n```", "not among the files"),
        (f"```c\n{NEW_C}```", "must start with a line"),
        (edit("==> b.py <==", ""), "names a file"),
        ("No.", "no file"),
    ],
)
def test_a_reply_cannot_add_drop_or_guess_a_file(reply, why):
    with pytest.raises(Unusable, match=why):
        read_reply(reply, join_files(FILES), "")


@pytest.mark.parametrize(
    ("prose", "change"),
    [
        ("Sure!\n**Change:** use a slope of 3.", "use a slope of 3."),
        ("Sure!\nI used a slope of 3:", "I used a slope of 3"),
        ("", "a rewrite"),
    ],
)
def test_the_change_is_one_line(prose, change):
    assert read_reply(f"{prose}\n{fenced(FINAL)}", PARENT, "guess").change == change


PIECES = [
    *(
        "```",
        "```python",
        "~~~",
        '"""',
        "<think>",
        "</think>",
        "<<<<<<< SEARCH",
        "=======",
        ">>>>>>> REPLACE",
    ),
    *(
        "\n",
        "\n",
        "\r",
        " ",
        "    ",
        "(",
        "#",
        "\\",
        "\x00",
        "Change:",
        "def guess(x):",
        "guess = ",
        "0.0",
        "y",
    ),
    *(FINAL, EDIT),
]


def read_or_refuse(reply):
    try:
        rewrite = read_reply(reply, PARENT, "guess")
    except Unusable as error:
        assert str(error)
    else:
        assert "\r" not in rewrite.source and "\n" not in rewrite.change
        json.dumps(rewrite.source)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join))
def test_any_reply_gives_a_program_or_a_reason(reply):
    read_or_refuse(reply)


@pytest.mark.parametrize(
    "piece", [*sorted(set(PIECES)), "`", "<", "*", "-", "a.", "A", "x+", "```\n", "```\nguess=1\n"]
)
def test_a_long_repetition_does_not_hang(piece):
    """A model that loops repeats one piece to its limit. Quadratic work on this much would take minutes."""
    for start in ("", "```python\nguess = "):
        read_or_refuse(start + piece * (100_000 // len(piece)))
