COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}


def mutation_spectrum(genome, variants, min_depth):
    """Share of substitutions in each three-base context, weighted by allele fraction."""
    spectrum = {}
    for var in variants:
        if var["depth"] < min_depth:
            continue
        pos, alt = var["pos"], var["alt"]
        context = genome[pos - 1:pos + 2]
        if "N" in context or context[1] == alt:
            continue
        if context[1] in "AG":  # report on the pyrimidine strand
            context = "".join(COMPLEMENT[b] for b in reversed(context))
            alt = COMPLEMENT[alt]
        key = f"{context[0]}[{context[1]}>{alt}]{context[2]}"
        spectrum[key] = spectrum.get(key, 0.0) + var["alt_reads"] / var["depth"]
    total = sum(spectrum.values())
    return {key: weight / total for key, weight in sorted(spectrum.items())}


def inputs(rng):
    n = 45000
    genome = "".join(rng.choice(list("ACGTN"), 200000, p=[0.29, 0.205, 0.205, 0.29, 0.01]).tolist())
    depth = rng.poisson(35, n) + 1
    columns = (rng.integers(1, len(genome) - 1, n), rng.choice(list("ACGT"), n), depth, rng.binomial(depth, 0.35))
    variants = [{"pos": p, "alt": a, "depth": d, "alt_reads": r}
                for p, a, d, r in zip(*(c.tolist() for c in columns))]
    return genome, variants, 25
