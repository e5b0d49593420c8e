import numpy as np

C0 = 299792458.0
EPS0 = 8.854e-12


def ricker(t, fc):
    arg = (np.pi * fc * (t - 1.5 / fc)) ** 2
    return (1 - 2 * arg) * np.exp(-arg)


def radar_trace(layers, fc, window_ns, dz=0.004):
    """1-D FDTD ground-penetrating radar A-scan. layers = [(thickness, eps_r, sigma), ...]"""
    eps = np.ones(100)  # air above the ground
    sigma = np.zeros(100)
    for thickness, eps_r, cond in layers:
        n = int(round(thickness / dz))
        eps = np.concatenate([eps, np.full(n, eps_r)])
        sigma = np.concatenate([sigma, np.full(n, cond)])
    dt = dz / C0
    loss = sigma * dt / (2 * EPS0 * eps)
    ca = (1 - loss) / (1 + loss)
    cb = 1 / eps / (1 + loss)
    s = 1 / np.sqrt(eps[-1])

    E = np.zeros_like(eps)
    H = np.zeros(len(eps) - 1)
    trace = []
    for n in range(int(window_ns * 1e-9 / dt)):
        top, bottom = E[1], E[-2]
        H += E[1:] - E[:-1]
        E[1:-1] = ca[1:-1] * E[1:-1] + cb[1:-1] * (H[1:] - H[:-1])
        E[50] += ricker(n * dt, fc)
        # Mur boundaries
        E[0] = top
        E[-1] = bottom + (s - 1) / (s + 1) * (E[-2] - E[-1])
        trace.append(E[60])
    return np.arange(len(trace)) * dt * 1e9, np.array(trace)


def inputs(rng):
    layers = [(float(rng.uniform(0.4, 0.8)), float(rng.uniform(4, 20)), float(rng.uniform(1e-3, 1e-2))) for _ in range(6)]
    return layers, 400e6, 110
