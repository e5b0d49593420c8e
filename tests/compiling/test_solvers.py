"""Solvers inside compiled loops, against true solutions and against scipy."""

import numpy as np
import pytest
from scipy import special

from tests.compiling.harness import check, loaded, program

pytestmark = pytest.mark.slow


def test_roots_of_closures():
    text = """
        def f(anomalies, e):
            def residual(x, mean):
                return x - e * math.sin(x) - mean
            return np.array([brentq(residual, -1, 8, args=(mean,)) for mean in anomalies])
    """
    odd = [
        (np.array([20.0]), 0.5),
        (np.array([np.nan]), 0.5),
        (np.array([3.0]), 9.0),
        (np.array([-1.0]), 0.0),
    ]
    translated = check(text, lambda rng: (rng.uniform(0.1, 6, 9), rng.uniform(0, 0.99)), odd)
    roots = np.linspace(0.1, 6, 200)
    np.testing.assert_allclose(
        translated.compiled(roots - 0.9 * np.sin(roots), 0.9), roots, atol=2e-12, rtol=0
    )


def test_the_root_is_scipys_among_several_and_a_missing_one_is_caught():
    text = """
        def f(levels):
            roots = []
            for level in levels:
                try:
                    roots.append(brentq(lambda x: math.sin(x) + x / 9 - level, -9, 11, xtol=1e-3))
                except ValueError:
                    roots.append(math.nan)
                    continue
                roots.append(optimize.newton(lambda x: x**3 - level - 4, 1.0))
                roots.append(optimize.newton(lambda x: x**3 - level - 4, 1.0, lambda x: 3 * x * x))
            return np.array(roots)
    """
    check(text, lambda rng: (rng.uniform(-2, 2, 200),), [(np.array([np.nan]),)])


def test_integrals_of_lambdas():
    text = """
        def f(orders, low, high):
            areas = []
            for s in orders:
                area, error = quad(lambda x: x ** (s - 1) * np.exp(-x), low, high)
                areas.append(area)
            return areas
    """
    orders = np.linspace(2, 9, 30)
    odd = [(orders, 3.0, 1.0), (orders, 1.0, 1.0), (orders - 2.5, 0.0, 1.0), (orders, 1.0, np.nan)]
    translated = check(text, lambda rng: (rng.uniform(2, 9, 9), rng.random(), rng.uniform(2, 40)), odd, 1e-8)
    for high in (5.0, np.inf):
        true = special.gamma(orders) * (special.gammainc(orders, high) - special.gammainc(orders, 0.5))
        mine, scipys = (
            abs(f(orders, 0.5, high) / true - 1) for f in (translated.compiled, translated.original)
        )
        assert np.median(mine) < 1e-12 and all(mine < scipys + 1e-9)


def test_double_integrals():
    text = """
        def f(rates):
            return [dblquad(lambda y, x: k * math.exp(-k * y), 0, 1, 0, lambda x: x)[0] for k in rates]
    """
    rates = np.linspace(0.5, 9, 7)
    translated = check(text, lambda rng: (rng.uniform(0.5, 9, 2),))
    np.testing.assert_allclose(translated.compiled(rates), 1 + np.expm1(-rates) / rates, rtol=1e-12)


def test_bounded_minima():
    text = """
        def f(slopes):
            best = np.empty((len(slopes), 2))
            for i, slope in enumerate(slopes):
                found = minimize_scalar(lambda x: np.exp(x) - slope * x, bounds=(-1, 3), method="bounded")
                best[i] = found.x, found.fun
            return best
    """
    translated = check(text, lambda rng: (rng.uniform(0.1, 30, 40),), [(np.array([np.nan]),)])
    slopes = np.linspace(0.5, 15, 30)
    np.testing.assert_allclose(translated.compiled(slopes)[:, 0], np.log(slopes), atol=1e-5)


def test_least_squares_fits():
    text = """
        def peak(x, height, centre, width, base):
            return height * np.exp(-((x - centre) ** 2) / (2 * width**2)) + base

        def f(x, spectra):
            fits = []
            for y in spectra:
                try:
                    best, spread = curve_fit(peak, x, y, p0=[y.max(), x[np.argmax(y)], 1.0, 0.5], maxfev=2000)
                except RuntimeError:
                    continue
                fits.append(np.concatenate([best, np.sqrt(np.diag(spread))]))
            return np.array(fits)
    """
    x = np.linspace(0, 10, 60)

    def spectra(rng, noise):
        true = rng.uniform([2, 3, 0.4, 1], [5, 7, 2, 2], (40, 4))
        height, centre, width, base = true.T[..., None]
        clean = height * np.exp(-((x - centre) ** 2) / (2 * width**2)) + base
        return true, clean + rng.normal(0, noise, clean.shape)

    odd = [
        (x, np.full((1, 60), np.nan)),
        (x[:3], np.ones((1, 3))),
        (x, np.ones((2, 60))),
        (x, np.ones((1, 9))),
    ]
    translated = check(text, lambda rng: (x, spectra(rng, 0.1)[1]), odd, rtol=1e-3)
    curves = spectra(np.random.default_rng(1), 0.1)[1]
    tight = loaded(program(text.replace("maxfev", "ftol=1e-14, xtol=1e-14, maxfev"))).f(x, curves)
    mine, scipys = (abs(f(x, curves) - tight).max() for f in (translated.compiled, translated.original))
    assert mine < scipys / 10
    true, curves = spectra(np.random.default_rng(0), 1e-9)
    np.testing.assert_allclose(abs(translated.compiled(x, curves)[:, :4]), true, rtol=1e-8)


def test_scipy_calls_a_compiled_function_where_the_loop_stays_in_python():
    text = """
        def f(rates):
            lines = []
            for rate in rates:
                area, error = quad(lambda x: math.exp(-rate * x * x) / math.sqrt(x), 0, 1)
                lines.append(f"{area:.8f} {error < 1e-6}")
            return lines
    """
    assert "plain_callback" in check(text, lambda rng: (rng.random(5),), [(np.array([-1e6]),)]).source


def test_fits_within_bounds():
    text = """
        def decay(t, height, time, base):
            return height * np.exp(-t / time) + base

        def f(t, curves):
            fits = []
            for y in curves:
                one = curve_fit(decay, t, y, [2, 1, 0.5], 0.05, bounds=([0, 0.1, 0], [np.inf, 2.5, 1]))[0]
                other = curve_fit(decay, t, y, bounds=(0, 6))[0]
                fits.append(np.concatenate([one, other]) + 1)
            return np.array(fits)
    """
    t = np.linspace(0, 10, 40)

    def curves(rng):
        return t, 3 * np.exp(-t / rng.uniform(1, 3, (12, 1))) + rng.normal(0, 0.05, (12, 40))

    data = curves(np.random.default_rng(9))[1]
    translated = check(text, curves, [(t, data * 1e-9), (t, data * 1e9), (t, -data), (t, 0 * data)], 1e-4)
    fits = translated.compiled(t, data) - 1
    assert 2.5 - 1e-9 < fits[:, 1].max() <= 2.5 and 0 <= fits[:, 2].min() < 1e-9 and fits[:, 4].max() > 2.5


def test_a_fit_from_a_poor_start_is_scipys_or_is_left_to_it():
    text = """
        def f(x, y, rate):
            return [curve_fit(lambda x, a, b, c: a * np.sin(b * x + c), x, y, [1, b, 0.1])[0] for b in [rate]]
    """
    x, rng = np.linspace(0, 10, 50), np.random.default_rng(0)
    y = 2 * np.sin(1.5 * x + 0.5) + rng.normal(0, 0.05, 50)
    translated = check(text, lambda rng: (x, y, rng.uniform(1.45, 1.55)), rtol=1e-2)
    reasons = [translated.agrees(x, y, rate) for rate in rng.uniform(0.3, 4, 200).tolist()]
    assert any(reasons) and not all(reasons)


def test_break_points_bisection_and_the_minimum_among_several():
    text = """
        def f(places):
            found = []
            for c in places:
                peak = quad(lambda x: math.exp(-2e3 * abs(x - c)) + x * (x > 1), 0, 3, points=[c, 1, 7])[0]
                found.append(peak)
                found.append(optimize.bisect(lambda x: math.sin(3 * x) + x - c, -4, 7, xtol=1e-4))
                found.append(optimize.fminbound(lambda x: math.sin(5 * x * c) + x / 9, -4, 7, xtol=1e-3))
            return np.array(found)
    """
    check(text, lambda rng: (rng.uniform(0.1, 2.9, 40),), [(np.array([np.nan, 1.0, 0.0, 9.0]),)], 1e-7)


def test_systems_of_equations():
    text = """
        def f(flows, start):
            def linkage(angles, reach):
                a, b = angles
                return [np.cos(a) + 2 * np.cos(b) - reach, np.sin(a) - 2 * np.sin(b)]
            found = []
            for flow in flows:
                found.append(optimize.fsolve(lambda y: y**3 - 4 * y * (start < 0) - flow, start)[0])
                found.append(optimize.fsolve(linkage, [0.9, 0.4], args=(2.4 + flow / 99,)).sum())
            return found
    """
    odd = [(np.array([flow]), start) for flow in (0.5, 2.0, 30.0, np.nan) for start in np.linspace(-4, 0, 40)]
    translated = check(text, lambda rng: (rng.uniform(1, 5, 30), np.float64(1.0)), odd, 1e-7)
    flows = np.linspace(1, 5, 9)
    np.testing.assert_allclose(translated.compiled(flows, np.float64(1.0))[::2], np.cbrt(flows), rtol=1e-14)
