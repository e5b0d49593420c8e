import numpy as np
from scipy.integrate import solve_ivp


def ball_ranges(angles_deg, speed, drag, wind):
    """Range and flight time of a ball with quadratic drag in a steady wind."""
    def motion(t, s):
        x, z, vx, vz = s
        air = np.hypot(vx - wind, vz)  # speed through the air
        return [vx, vz, -drag * air * (vx - wind), -9.81 - drag * air * vz]

    def hit_ground(t, s):
        return s[1]
    hit_ground.terminal = True
    hit_ground.direction = -1

    ranges, times = [], []
    for a in np.radians(angles_deg):
        start = [0, 1.0, speed * np.cos(a), speed * np.sin(a)]
        sol = solve_ivp(motion, [0, 60], start, events=hit_ground, rtol=1e-8, atol=1e-8)
        times.append(sol.t_events[0][0])
        ranges.append(sol.y_events[0][0][0])
    return np.array(ranges), np.array(times)


def inputs(rng):
    return np.linspace(10, 70, 35), rng.uniform(35, 45), 0.0055, rng.uniform(-4, 4)
