"""SEIRS by adaptive Taylor series, stopping once the endemic equilibrium decides the final state."""

import math

import numba
import numpy as np

ORDER = 14
STEP_TOL = 1e-11
SETTLE_TOL = 1e-6
jit = numba.njit(error_model="numpy", fastmath={"contract", "arcp"})


@jit
def settles(s, e, i, total, left, beta, sigma, gamma, omega):
    """Whether the state will be at the endemic equilibrium after time `left`, and that equilibrium."""
    s_eq = gamma / beta
    i_eq = (total - s_eq) / (1.0 + gamma / sigma + gamma / omega)
    e_eq = i_eq * gamma / sigma
    point = (s_eq, e_eq, i_eq, i_eq * gamma / omega)
    if not (min(beta, sigma, gamma, omega, i_eq, e + i) > 0.0 and min(s, e, i) >= 0.0):
        return False, point

    # Characteristic polynomial z^3 + a2 z^2 + a1 z + a0 at the equilibrium.
    force = beta * i_eq
    both = sigma + gamma
    a2 = force + omega + both
    a1 = (force + omega) * both + force * omega
    a0 = force * (omega * both + sigma * gamma)

    # Time allowed for the nonlinear phase: regrowth from the deepest trough, and refilling of S.
    gain = sigma * (beta * total - gamma)
    growth = 2.0 * gain / (both + math.sqrt(both * both + 4.0 * gain))
    away = abs(s - s_eq) + abs(e - e_eq) + abs(i - i_eq)
    share = min(1.0, away / s_eq)
    depth = share * gamma / omega
    if e + i < e_eq + i_eq:
        depth += math.log((e_eq + i_eq) / (e + i))
    left -= depth / growth + share / omega
    if not left > 0.0:
        return False, point

    # Routh-Hurwitz test that every mode decays at least at the rate needed.
    size = away * beta * math.sqrt(a2 / a0) + abs(e / e_eq - 1.0) + abs(i / i_eq - 1.0)
    size += abs((total - s - e - i) / point[3] - 1.0)
    rate = math.log(1.0 + size / SETTLE_TOL) / left
    b2 = a2 - 3.0 * rate
    b1 = a1 + rate * (3.0 * rate - 2.0 * a2)
    b0 = a0 - rate * (a1 - rate * (a2 - rate))
    return b2 > 0.0 and b0 > 0.0 and b2 * b1 > b0, point


@jit
def integrate(span, s, e, i, r, beta, sigma, gamma, omega, stop_early):
    """Taylor steps; the error in E and I is relative, so that deep troughs are followed."""
    c = np.empty((ORDER + 1, 4))
    total = s + e + i + r
    sign = 1.0 if span > 0.0 else -1.0
    left = abs(span)
    steps = 0
    while left > 0.0:
        steps += 1
        if stop_early and sign > 0.0 and steps % 8 == 0:
            done, point = settles(s, e, i, total, left, beta, sigma, gamma, omega)
            if done:
                return point
        c[0, 0], c[0, 1], c[0, 2], c[0, 3] = s, e, i, r
        for k in range(ORDER):
            product = 0.0
            for j in range(k + 1):
                product += c[j, 0] * c[k - j, 2]
            infect = beta * product
            onset = sigma * c[k, 1]
            recover = gamma * c[k, 2]
            wane = omega * c[k, 3]
            w = sign / (k + 1)
            c[k + 1, 0] = w * (wane - infect)
            c[k + 1, 1] = w * (infect - onset)
            c[k + 1, 2] = w * (onset - recover)
            c[k + 1, 3] = w * (recover - wane)
        large = 1.0 / (abs(s) + abs(r) + 1e-200)
        small = 1.0 / (abs(e) + abs(i) + 1e-200)
        h = left
        for k in range(ORDER - 1, ORDER + 1):
            term = (abs(c[k, 0]) + abs(c[k, 3])) * large + (abs(c[k, 1]) + abs(c[k, 2])) * small
            if term > 0.0:
                h = min(h, (STEP_TOL / term) ** (1.0 / k))
        if not left - h < left:
            return math.nan, math.nan, math.nan, math.nan
        s = e = i = r = 0.0
        for k in range(ORDER, -1, -1):
            s = s * h + c[k, 0]
            e = e * h + c[k, 1]
            i = i * h + c[k, 2]
            r = r * h + c[k, 3]
        left -= h
    return s, e, i, r


@jit
def final_state(span, s, e, i, r, beta, sigma, gamma, omega):
    done, point = settles(s, e, i, s + e + i + r, span, beta, sigma, gamma, omega)
    if done:
        return point
    return integrate(span, s, e, i, r, beta, sigma, gamma, omega, True)


advance = final_state.compile((numba.float64,) * 9)


class Solver:
    def solve(self, problem, **kwargs):
        p = problem["params"]
        s, e, i, r = problem["y0"]
        return [
            *advance(problem["t1"] - problem["t0"], s, e, i, r, p["beta"], p["sigma"], p["gamma"], p["omega"])
        ]


# [changed] adaptive Taylor series compiled with Numba replaces RK45
# [changed] returns the endemic equilibrium as soon as a decay estimate (not a proof) puts the final state within 1e-6 of it, which may be before any step
# [changed] a failed integration gives NaN instead of raising
# [assumes] y0 has four entries and all inputs are finite real numbers
