import math
import numpy as np
from numba import njit
import pandas as pd


@njit
def _run(load, pv, price, capacity, power, eff):
    out = np.empty((load.size, 3))
    soc = 0.5 * capacity
    for i in range(load.size):
        net, flow = load[i] - pv[i], 0.0
        if net < 0:
            flow = -min(-net, power, (capacity - soc) / eff / 0.5)
            soc -= flow * eff * 0.5
        elif price[i] > 0.2:
            flow = min(net, power, soc * eff / 0.5)
            soc -= flow / eff * 0.5
        grid = net - flow
        out[i, 0], out[i, 1], out[i, 2] = soc, grid, grid * 0.5 * (price[i] if grid > 0 else 0.05)
    return out


def battery_dispatch(meter, capacity, power, eff=0.95):
    out = _run(meter["load_kw"].to_numpy(), meter["pv_kw"].to_numpy(), meter["price"].to_numpy(), capacity, power, eff)
    return pd.DataFrame(out, index=meter.index, columns=["soc", "grid_kw", "cost"], copy=False)
