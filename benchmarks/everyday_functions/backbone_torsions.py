import numpy as np


def backbone_torsions(frames):
    """Torsion angles along a polymer chain in each frame, and the trans fraction per frame."""
    n_frames, n_atoms, _ = frames.shape
    angles = np.zeros((n_frames, n_atoms - 3))
    for f, xyz in enumerate(frames):
        for i in range(n_atoms - 3):
            b1 = xyz[i + 1] - xyz[i]
            b2 = xyz[i + 2] - xyz[i + 1]
            b3 = xyz[i + 3] - xyz[i + 2]
            n1 = np.cross(b1, b2)
            n2 = np.cross(b2, b3)
            y = np.linalg.norm(b2) * np.dot(b1, n2)
            angles[f, i] = np.degrees(np.arctan2(y, np.dot(n1, n2)))
    trans = (np.abs(angles) > 120).mean(axis=1)
    return angles, trans


def inputs(rng):
    bonds = rng.normal(size=(20, 60, 3))
    bonds *= 1.53 / np.linalg.norm(bonds, axis=2, keepdims=True)
    return (np.cumsum(bonds, axis=1),)
