import numpy as np
from scipy.integrate import odeint


def repeated_dosing(weights, params, dose, interval, n_doses):
    """Trough concentrations (mg/L): two compartments, saturable elimination."""
    def model(y, t, volume, vmax):
        gut, central, tissue = y
        c = central / volume
        exchange = params["k12"] * central - params["k21"] * tissue
        return np.array([-params["ka"] * gut,
                         params["ka"] * gut - exchange - vmax * c / (params["km"] + c),
                         exchange])

    t = np.linspace(0, interval, 13)
    troughs = np.zeros((len(weights), n_doses))
    for i, kg in enumerate(weights):
        # allometric scaling from a 70 kg adult
        volume = params["volume"] * kg / 70
        vmax = params["vmax"] * (kg / 70)**0.75
        y = np.zeros(3)
        for n in range(n_doses):
            y[0] += dose
            y = odeint(model, y, t, args=(volume, vmax))[-1]
            troughs[i, n] = y[1] / volume
    return troughs


def inputs(rng):
    params = {"ka": 0.9, "k12": 0.25, "k21": 0.18, "km": 5.0, "vmax": 21.0, "volume": 35.0}
    return rng.uniform(50, 105, 12), params, 150.0, 12.0, 10
