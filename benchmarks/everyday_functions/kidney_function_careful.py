import math
import numpy as np
from numba import njit
import pandas as pd


@njit(cache=True, error_model="numpy")
def _egfr(female, age, creatinine, height, weight):
    out = np.empty(len(age))
    for i in range(len(age)):
        kappa, alpha, factor = (0.7, -0.241, 1.012) if female[i] else (0.9, -0.302, 1.0)
        ratio = creatinine[i] / kappa  # NaN passes through
        value = math.exp((alpha if ratio < 1 else -1.2) * math.log(ratio) + age[i] * math.log(0.9938))
        out[i] = 142 * value * factor * math.sqrt(height[i] * weight[i] / 3600) / 1.73
    return out


def kidney_function(patients):
    female = np.asarray(patients["sex"].array) == "F"
    columns = [patients[c].to_numpy() for c in ("age", "creatinine", "height", "weight")]
    return pd.Series(_egfr(female, *columns), index=patients.index, copy=False)
