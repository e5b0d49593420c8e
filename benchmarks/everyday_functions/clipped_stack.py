import numpy as np


def clipped_stack(frames, dark, flat, n_sigma, n_passes):
    """Calibrate camera frames and average them, rejecting hot outliers pixel by pixel."""
    cube = (frames - dark) / (flat / flat.mean())
    keep = np.ones(cube.shape, dtype=bool)
    for _ in range(n_passes):
        count = keep.sum(axis=0)
        mean = np.where(keep, cube, 0.0).sum(axis=0) / count
        resid = cube - mean
        std = np.sqrt(np.where(keep, resid ** 2, 0.0).sum(axis=0) / count)
        keep &= np.abs(resid) <= n_sigma * std
    count = keep.sum(axis=0)
    image = (cube * keep).sum(axis=0) / count
    return image, count


def inputs(rng):
    dark = rng.normal(100, 2, (220, 220))
    flat = rng.normal(20000, 400, (220, 220))
    frames = dark + rng.normal(500, 22, (20, 220, 220))
    frames[rng.random(frames.shape) < 0.005] += 4000
    return frames, dark, flat, 3.0, 3
