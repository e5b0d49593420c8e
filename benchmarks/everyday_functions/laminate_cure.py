import numpy as np
from scipy.integrate import solve_ivp

R = 8.314


def cure_rate(alpha, T):
    # Kamal-Sourour kinetics for the epoxy
    a = np.clip(alpha, 0, 1)
    k1 = 2.0e4 * np.exp(-68000 / (R * T))
    k2 = 3.5e3 * np.exp(-54000 / (R * T))
    return (k1 + k2 * a) * (1 - a) ** 2


def laminate_cure(thickness, cycle_min, cycle_C, htc, n=16):
    """Through-thickness temperature and cure of a thick laminate in the autoclave (method of lines)."""
    k, rho_cp, heat = 0.55, 1.55e6, 2.2e8
    dx = thickness / n

    def rhs(t, y):
        T, alpha = y[:n], y[n:]
        T_air = np.interp(t / 60, cycle_min, cycle_C) + 273.15
        flux = np.empty(n + 1)
        flux[1:-1] = -k * np.diff(T) / dx
        flux[0] = htc[0] * (T_air - T[0])  # tool side
        flux[-1] = htc[1] * (T[-1] - T_air)  # bag side
        rate = cure_rate(alpha, T)
        return np.concatenate([(-np.diff(flux) / dx + heat * rate) / rho_cp, rate])

    y0 = np.concatenate([np.full(n, cycle_C[0] + 273.15), np.zeros(n)])
    t_end = cycle_min[-1] * 60
    sol = solve_ivp(rhs, (0, t_end), y0, method="LSODA", t_eval=np.linspace(0, t_end, 200), rtol=1e-7, atol=1e-9)
    return sol.y[:n].max(axis=0) - 273.15, sol.y[n:, -1]


def inputs(rng):
    dwell = float(rng.uniform(115, 135))
    return (float(rng.uniform(0.02, 0.035)), [0, 50, 130, 160, 280, 340], [20, dwell, dwell, 180, 180, 50],
            (float(rng.uniform(70, 110)), float(rng.uniform(30, 50))))
