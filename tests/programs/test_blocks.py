"""What may change around an EVOLVE-BLOCK."""

import pytest

from numsearch.programs.blocks import fixed_text_failure

SEED = """import math
from cmath import exp

SCALE = 2  # Exact.


def f(x):
    # EVOLVE-BLOCK-START
    y = exp(x)
    # EVOLVE-BLOCK-END
    return math.pi * SCALE * y
"""
HELPED = SEED.replace("y = exp(x)", "y = quick(x)").replace("from cmath import exp\n", "")


@pytest.mark.parametrize(
    "text",
    [
        SEED.replace("exp(x)", "1 + x").replace("\n\n", "  \n"),
        f"# Written by numsearch 1.\n#\n# Tested.\n\n{SEED}\n# [changed] nothing\n",
        f"from numpy import exp as quick\n{HELPED}",
        f"import numba\n{HELPED}\n# A series.\n@numba.njit\ndef quick(x):\n    return 1 + x\n",
    ],
)
def test_a_block_may_change_and_gain_helpers(text):
    assert fixed_text_failure(SEED, text) is None


@pytest.mark.parametrize(
    "text",
    [
        SEED.replace("= 2", "= 3"),
        SEED.replace("Exact", "Rough"),
        SEED.replace("import math", "import numpy as math"),
        SEED.replace("import math\n", ""),
        SEED.replace("import math", "import math; math.pi = 3"),
        SEED.replace("    # EVOLVE-BLOCK-END\n", ""),
        *(SEED + more for more in ("SCALE = 3", "def f(x): ...", "from math import exp", "math.pi = 3")),
        *(SEED + more for more in ("IDLE = 1", "import os", "from os import *", "# More.", "(")),
    ],
)
def test_all_else_is_fixed(text):
    assert fixed_text_failure(SEED, text).kind == "fixed"
