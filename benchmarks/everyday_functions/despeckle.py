import numpy as np


def despeckle(img, n_iter=40, kappa=0.15, lam=0.2):
    """Perona-Malik smoothing of a log-compressed ultrasound frame."""
    out = np.log1p(img.astype(float))
    out = (out - out.min()) / (out.max() - out.min())
    cond = lambda g: 1.0 / (1.0 + (g / kappa) ** 2)
    for _ in range(n_iter):
        p = np.pad(out, 1, mode="edge")
        dN = p[:-2, 1:-1] - out
        dS = p[2:, 1:-1] - out
        dW = p[1:-1, :-2] - out
        dE = p[1:-1, 2:] - out
        out = out + lam * (cond(dN) * dN + cond(dS) * dS + cond(dW) * dW + cond(dE) * dE)
    return out


def inputs(rng):
    r, c = np.ogrid[:300, :384]
    tissue = np.where((r - 90) ** 2 + (c - 140) ** 2 < 35 ** 2, 15, 70)
    frame = np.clip(tissue * rng.rayleigh(1.0, tissue.shape), 0, 255).astype(np.uint8)
    return (frame,)
