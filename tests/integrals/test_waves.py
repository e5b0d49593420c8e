"""Oscillating tails: what they cost, and the bumps that must be found beneath them."""

import math

import numpy as np
import pytest

from numsearch.seeds.integrals.estimate import RELATIVE_ONLY
from numsearch.seeds.integrals.far_field import dies_out, profile
from numsearch.seeds.integrals.integrand import Curve, Integrand
from numsearch.seeds.integrals.marching import march
from numsearch.seeds.integrals.mesh import Job, Mesh
from numsearch.seeds.integrals.panels import kronrod
from tests.integrals.recipes import quad

pytestmark = pytest.mark.filterwarnings("error::scipy.integrate.IntegrationWarning")


@pytest.mark.parametrize(("order", "most"), [(15, 1.7), (30, 1.1)])
@pytest.mark.parametrize("power", [1, 2])
def test_a_march_fills_its_panels_and_seldom_splits_one(order, most, power):
    integrand = Integrand(lambda x: np.sin(x**power) / x, ())
    integrand.begin_in_earnest(10**6)
    rule = kronrod(order)
    mesh = Mesh(Job(integrand, rule, RELATIVE_ONLY), Curve(integrand), np.empty(0, rule.panel))
    next(edge for edge, _ in march(mesh, 20 ** (1 / power), 1e6, 1.0) if edge**power > 500)
    assert mesh.panels["depth"].sum() <= 2 * (power - 1)
    assert integrand.evaluations < most * power**0.5 * mesh.panels["high"][-1] ** power


def test_waves_that_pile_up_slowly_are_not_first_taken_for_a_power():
    value, _, details = quad(lambda x: np.cos(2 * np.tan(x)), 0, math.pi / 2, full_output=1)
    assert value == pytest.approx(math.pi / 2 * math.exp(-2), rel=1e-12)
    assert details["neval"] < 2000


@pytest.mark.parametrize(
    ("frequencies", "centre"),
    [
        ((0.33, 4.98), 2538),  # Taps that suit the quick wave cannot remove the slow one.
        ((0.78, 1.41, 1.72, 4.53), 2000),
        ((0.51, 0.53, 4.36, 4.67), 3378),  # Two pairs that look like two frequencies over a short stretch.
        ((0.1047, 3.285), 16557),  # Too far for a cut-off, and the moving average keeps the slow wave.
        *(((0.77, 0.88), centre) for centre in (140, 195, 275, 390)),  # Just beyond a cut-off.
    ],
)
def test_a_low_bump_is_found_among_up_to_four_frequencies(frequencies, centre):
    def f(x):
        waves = np.mean([np.sin(frequency * x) for frequency in frequencies], axis=0) / x
        return waves + 0.1 / centre * np.exp(-(((x / centre - 1) / 0.03) ** 2))

    assert quad(f, 0, math.inf)[0] == pytest.approx(math.pi / 2 + 0.003 * math.sqrt(math.pi), rel=1e-9)


def test_a_harmonic_in_step_with_the_taps_is_not_taken_for_a_bump():
    w = 0.894128
    value, _, details = quad(
        lambda x: abs(np.cos(w * x)) * (np.sin(w * x) / x) ** 2, 0, math.inf, full_output=1
    )
    assert value == pytest.approx(w, rel=1e-12)
    assert details["neval"] < 30_000


@pytest.mark.parametrize("slope", [0.01, 0.1, 0.5])
@pytest.mark.parametrize("power", [0, 0.3])
def test_waves_with_jumps_and_slopes_die_out_only_if_they_fall(slope, power):
    curve = Curve(lambda x: (np.sign(np.sin(x)) + slope * np.sin(x)) / x**power)
    for start in np.geomspace(100, 300, 8):
        assert dies_out(curve, profile(curve, start, sparse=True)) == bool(power)
