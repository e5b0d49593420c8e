"""Tells noise, which no affordable splitting would cure, from detail that only needs more panels."""

import numpy as np

from numsearch.seeds.integrals.integrand import Curve
from numsearch.seeds.integrals.panels import DOUBT, Rule, sample

# The evaluations that it takes to find a jump and to integrate on both sides of it.
_JUMP_PRICE = 200
# Of this many pieces, two may look smooth by chance, or lie beside the noise.
_PIECES, _EXCEPTIONS = 7, 2


def noise_level(curve: Curve, rule: Rule, panels: np.ndarray, budget: float) -> float:
    """The ripple over the size of the values, if narrow pieces are as rough as the panels. Or else 0."""
    share = _JUMP_PRICE / budget * (panels["high"] - panels["low"]).sum()
    chosen = panels[np.linspace(0, len(panels) - 1, _PIECES).astype(int)]
    widths = chosen["high"] - chosen["low"]
    low = chosen["low"] + widths * np.linspace(0.15, 0.8, _PIECES)
    high = low + np.minimum(share, widths / 64)
    # The middle piece alone clears nearly every curve that is not noise.
    for some, needed in ((slice(_PIECES // 2, _PIECES // 2 + 1), 1), (slice(None), _PIECES - _EXCEPTIONS)):
        pieces = sample(curve, rule, low[some], high[some])
        alike = pieces["ripple"] > np.maximum(chosen["ripple"][some] / DOUBT, 1e-14 * pieces["peak"])
        # Rounding noise is often flat for a stretch. So is a staircase, but that is nowhere restless.
        changes = np.count_nonzero(np.diff(pieces["samples"]), axis=1)
        is_sparse = needed == 1 or np.count_nonzero(alike & (changes > 4)) > 1
        if np.count_nonzero(alike | ((changes == 0) & is_sparse)) < needed:
            return 0.0
    return float((pieces["ripple"][alike] / pieces["peak"][alike]).max())
