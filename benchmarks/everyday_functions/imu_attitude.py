import numpy as np
from numpy.linalg import norm


def qmul(a, b):
    vec = a[0] * b[1:] + b[0] * a[1:] + np.cross(a[1:], b[1:])
    return np.concatenate(([a[0] * b[0] - np.dot(a[1:], b[1:])], vec))


def imu_attitude(gyro, accel, dt, kp=1.0, ki=0.05):
    """Mahony filter: one quaternion (w, x, y, z) per sample."""
    q = np.array([1.0, 0.0, 0.0, 0.0])
    bias = np.zeros(3)
    history = []
    for omega, a in zip(gyro, accel):
        if abs(norm(a) - 9.81) < 1.0:  # trust the accelerometer only near 1 g
            w, x, y, z = q
            up = np.array([2 * (x*z - w*y), 2 * (w*x + y*z), w*w - x*x - y*y + z*z])
            e = np.cross(a / norm(a), up)
            bias += ki * e * dt
            omega = omega + kp * e
        q = q + 0.5 * dt * qmul(q, np.append(0.0, omega + bias))
        q /= norm(q)
        history.append(q)
    return np.array(history)


def inputs(rng):
    t = np.arange(1000) * 0.01
    gyro = 0.3 * np.sin(np.outer(t, [1.1, 0.7, 0.3])) + rng.normal(0, 0.02, (t.size, 3))
    accel = np.array([0, 0, 9.81]) + rng.normal(0, 0.6, (t.size, 3))
    return gyro, accel, 0.01
