import math


def dimuon_spectrum(events, pt_min, bin_width):
    """Weighted histogram {bin number: weight} of opposite-charge pair masses."""
    histogram = {}
    for event in events:
        # keep the muons that the detector measures well
        muons = [m for m in event["muons"] if m["pt"] > pt_min and abs(m["eta"]) < 2.4]
        for i, a in enumerate(muons):
            for b in muons[i + 1:]:
                if a["charge"] == b["charge"]:
                    continue
                # massless approximation
                mass = math.sqrt(2 * a["pt"] * b["pt"]
                                 * (math.cosh(a["eta"] - b["eta"]) - math.cos(a["phi"] - b["phi"])))
                k = int(mass / bin_width)
                histogram[k] = histogram.get(k, 0.0) + event["weight"]
    return histogram


def inputs(rng):
    def muon():
        return {"pt": 3 + rng.exponential(25), "eta": rng.normal(0, 1.3),
                "phi": rng.uniform(-math.pi, math.pi), "charge": 1 if rng.random() < 0.5 else -1}

    events = [{"weight": rng.uniform(0.8, 1.2), "muons": [muon() for _ in range(rng.integers(2, 9))]}
              for _ in range(7000)]
    return events, 5.0, 2.0
