import math
import numpy as np
from numba import njit


@njit
def _run(gyro, accel, dt, kp, ki):
    out = np.empty((min(len(gyro), len(accel)), 4))
    w, x, y, z = 1.0, 0.0, 0.0, 0.0
    bx = by = bz = 0.0
    for i in range(len(out)):
        gx, gy, gz = gyro[i, 0], gyro[i, 1], gyro[i, 2]
        ax, ay, az = accel[i, 0], accel[i, 1], accel[i, 2]
        n = math.sqrt(ax*ax + ay*ay + az*az)
        if abs(n - 9.81) < 1.0:
            ux, uy, uz = 2 * (x*z - w*y), 2 * (w*x + y*z), w*w - x*x - y*y + z*z
            ex, ey, ez = (ay*uz - az*uy) / n, (az*ux - ax*uz) / n, (ax*uy - ay*ux) / n
            bx, by, bz = bx + ki*ex*dt, by + ki*ey*dt, bz + ki*ez*dt
            gx, gy, gz = gx + kp*ex, gy + kp*ey, gz + kp*ez
        gx, gy, gz = 0.5*dt*(gx + bx), 0.5*dt*(gy + by), 0.5*dt*(gz + bz)
        w, x, y, z = (w - x*gx - y*gy - z*gz, x + w*gx + y*gz - z*gy,
                      y + w*gy + z*gx - x*gz, z + w*gz + x*gy - y*gx)
        n = 1.0 / math.sqrt(w*w + x*x + y*y + z*z)
        w, x, y, z = w*n, x*n, y*n, z*n
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = w, x, y, z
    return out


def imu_attitude(gyro, accel, dt, kp=1.0, ki=0.05):
    return _run(gyro, accel, dt, kp, ki)
