import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq

C1 = 1.191042e8  # W um^4 / (m^2 sr)
C2 = 14387.77  # um K


def radiometer_temperatures(signals, emissivity, t_sky, centre, width):
    """Surface temperatures from the readings of an infrared radiometer with a Gaussian filter."""
    def band_radiance(T):
        def weighted(lam):
            response = np.exp(-0.5 * ((lam - centre) / width) ** 2)
            return response * C1 / (lam ** 5 * (np.exp(C2 / (lam * T)) - 1))
        return quad(weighted, centre - 2 * width, centre + 2 * width)[0]

    sky = band_radiance(t_sky)
    result = np.empty(len(signals))
    for i, (signal, eps) in enumerate(zip(signals, emissivity)):
        emitted = (signal - (1 - eps) * sky) / eps
        result[i] = brentq(lambda T: band_radiance(T) - emitted, 180, 420)
    return result


def inputs(rng):
    return rng.uniform(12, 32, 200), rng.uniform(0.9, 0.99, 200), 245.0, 10.8, 0.9
