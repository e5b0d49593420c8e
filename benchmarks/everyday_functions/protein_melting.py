import numpy as np
from scipy.optimize import curve_fit


def protein_melting(temps, plate):
    """Melting temperature, with its standard error, for each well of a thermal shift assay."""
    def sigmoid(T, low, high, tm, width):
        return low + (high - low) / (1 + np.exp((tm - T) / width))

    tm = np.zeros(len(plate))
    tm_err = np.zeros(len(plate))
    for well, signal in enumerate(plate):
        half = 0.5 * (signal.min() + signal.max())
        guess = [signal.min(), signal.max(), temps[np.argmin(np.abs(signal - half))], 2.0]
        popt, pcov = curve_fit(sigmoid, temps, signal, p0=guess)
        tm[well] = popt[2]
        tm_err[well] = np.sqrt(pcov[2, 2])
    return tm, tm_err


def inputs(rng):
    temps = np.linspace(25, 85, 61)
    tm = rng.uniform(45, 65, (192, 1))
    width = rng.uniform(1.2, 3.0, (192, 1))
    plate = 800 + rng.uniform(3000, 6000, (192, 1)) / (1 + np.exp((tm - temps) / width))
    return temps, plate + rng.normal(0, 50, plate.shape)
