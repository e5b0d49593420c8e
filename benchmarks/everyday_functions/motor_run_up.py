import numpy as np
from scipy.integrate import solve_ivp


def motor_run_up(voltages, inertia, fan_load, target):
    """Time and energy that a DC motor needs to bring a fan up to a target speed."""
    R, L, k = 1.1, 0.05, 0.08
    times = np.full(len(voltages), np.nan)
    energy = np.full(len(voltages), np.nan)

    def at_speed(t, y):
        return y[1] - target
    at_speed.terminal = True
    at_speed.direction = 1

    for n, volts in enumerate(voltages):
        def motor(t, y):
            i, omega, _ = y
            supply = volts * (1 - np.exp(-t / 0.2))  # soft start
            return [(supply - R * i - k * omega) / L, (k * i - fan_load * omega ** 2) / inertia, supply * i]

        sol = solve_ivp(motor, (0, 5), [0, 0, 0], events=at_speed, rtol=1e-7, atol=1e-9)
        if sol.t_events[0].size:
            times[n] = sol.t_events[0][0]
            energy[n] = sol.y_events[0][0, 2]
    return times, energy


def inputs(rng):
    return rng.uniform(20, 36, 16), rng.uniform(0.004, 0.006), 6e-6, 180.0
