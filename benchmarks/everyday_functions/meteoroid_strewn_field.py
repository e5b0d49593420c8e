import numpy as np
from scipy.integrate import solve_ivp

R_EARTH = 6.371e6


def flight(t, state, density, ablation):
    v, m, gamma, h, x = state
    rho = 1.225 * np.exp(-h / 7160)
    area = 1.21 * (m / density) ** (2 / 3)
    drag = 0.5 * rho * area * v**2
    return [-drag / m + 9.81 * np.sin(gamma),
            -ablation * drag * v,
            np.cos(gamma) * (9.81 / v - v / (R_EARTH + h)),
            -v * np.sin(gamma),
            v * np.cos(gamma) * R_EARTH / (R_EARTH + h)]


def hit_ground(t, state, *args):
    return state[3]


hit_ground.terminal = True
hit_ground.direction = -1


def meteoroid_strewn_field(masses, v0, angle_deg, h_breakup, density=3400.0, ablation=1.4e-8):
    # follow each fragment from break-up, through dark flight, to the ground
    falls = []
    for m0 in masses:
        sol = solve_ivp(flight, (0, 2000), [v0, m0, np.radians(angle_deg), h_breakup, 0.0],
                        args=(density, ablation), events=hit_ground, rtol=1e-6, atol=1e-8)
        v, m, _, _, x = sol.y[:, -1]
        falls.append((x / 1000, m, v, sol.t[-1]))
    return np.array(falls)


def inputs(rng):
    return np.sort(10 ** rng.uniform(-1.3, 1.5, 10)), float(rng.uniform(12e3, 16e3)), float(rng.uniform(30, 55)), 34e3
