"""Methods for integrals. Programs import them from here."""

from numsearch.seeds.integrals.accelerators import sidi_w, wynn_epsilon
from numsearch.seeds.integrals.assembly import full_quad, integrator
from numsearch.seeds.integrals.breaks import find_breaks
from numsearch.seeds.integrals.cutoffs import cutoff
from numsearch.seeds.integrals.far_field import stationary_phase
from numsearch.seeds.integrals.nested import nested
from numsearch.seeds.integrals.panels import kronrod
from numsearch.seeds.integrals.steady_tails import extrapolated, logarithmic
from numsearch.seeds.integrals.substituted import in_logarithm, local_mean
from numsearch.seeds.integrals.tail import oscillates, steady, step
from numsearch.seeds.integrals.vectors import componentwise

__all__ = [
    "componentwise",
    "cutoff",
    "extrapolated",
    "find_breaks",
    "full_quad",
    "in_logarithm",
    "integrator",
    "kronrod",
    "local_mean",
    "logarithmic",
    "nested",
    "oscillates",
    "sidi_w",
    "stationary_phase",
    "steady",
    "step",
    "wynn_epsilon",
]
