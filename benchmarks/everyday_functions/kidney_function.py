import numpy as np
import pandas as pd


def kidney_function(patients):
    """Estimated GFR (CKD-EPI 2021), de-indexed by body surface area."""
    def egfr(row):
        if row["sex"] == "F":
            kappa, alpha, factor = 0.7, -0.241, 1.012
        else:
            kappa, alpha, factor = 0.9, -0.302, 1.0
        if pd.isna(row["creatinine"]):
            return np.nan  # no blood sample
        ratio = row["creatinine"] / kappa
        value = 142 * min(ratio, 1)**alpha * max(ratio, 1)**-1.2 * 0.9938**row["age"] * factor
        bsa = np.sqrt(row["height"] * row["weight"] / 3600)  # Mosteller
        return value * bsa / 1.73

    return patients.apply(egfr, axis=1)


def inputs(rng):
    n = 4000
    creatinine = rng.lognormal(0, 0.35, n)
    creatinine[rng.random(n) < 0.03] = np.nan
    return (pd.DataFrame({"sex": rng.choice(["F", "M"], n), "age": rng.integers(18, 90, n),
                          "creatinine": creatinine, "height": rng.normal(170, 9, n),
                          "weight": rng.uniform(48, 115, n)}),)
