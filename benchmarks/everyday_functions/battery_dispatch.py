import numpy as np
import pandas as pd


def battery_dispatch(meter, capacity, power, eff=0.95):
    """Self-consumption control of a home battery on half-hourly meter data."""
    soc = 0.5 * capacity
    log = []
    for _, row in meter.iterrows():
        net = row.load_kw - row.pv_kw
        if net < 0:
            flow = -min(-net, power, (capacity - soc) / eff / 0.5)
            soc -= flow * eff * 0.5
        elif row.price > 0.2:
            flow = min(net, power, soc * eff / 0.5)
            soc -= flow / eff * 0.5
        else:
            flow = 0.0
        grid = net - flow
        tariff = row.price if grid > 0 else 0.05
        log.append({"soc": soc, "grid_kw": grid, "cost": grid * 0.5 * tariff})
    return pd.DataFrame(log, index=meter.index)


def inputs(rng):
    idx = pd.date_range("2023-05-01", periods=48 * 45, freq="30min")
    hour = np.arange(len(idx)) % 48 / 2
    pv = np.clip(4 * np.sin((hour - 6) * np.pi / 12), 0, None) * rng.uniform(0.2, 1, len(idx))
    meter = pd.DataFrame({"load_kw": rng.gamma(3, 0.3, len(idx)), "pv_kw": pv,
                          "price": np.where(hour < 7, 0.12, 0.31)}, index=idx)
    return meter, 10.0, 3.0
