"""A numsearch problem: a quick formula for erf. Edit the three parts, then `numsearch run` this file."""

import math

import numpy as np

import numsearch


# 1. The seed: the program to improve. Only the numbers on a line marked `tune` are changed.
def quick_erf(x):
    return np.tanh(1.0 * x + 0.01 * x**3)  # tune


# 2. The cases. A program is given only what the seed's parameters name, so here it never sees "exact".
cases = [{"x": x, "exact": math.erf(x)} for x in np.linspace(0, 3, 60)]


# 3. The score of one answer. The search improves its mean over the cases.
def squared_error(answer, case):
    return (answer - case["exact"]) ** 2


problem = numsearch.Problem(seed=quick_erf, cases=cases, score=squared_error, minimise=True)
