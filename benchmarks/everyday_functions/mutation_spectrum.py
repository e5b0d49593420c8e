from collections import Counter, defaultdict

COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A", "N": "N"}


def revcomp(seq):
    return "".join(COMPLEMENT[b] for b in reversed(seq))


def mutation_spectrum(reference, variants, min_vaf=0.05):
    """SBS96 spectrum per sample, as mutations per thousand occurrences of the trinucleotide."""
    opportunities = Counter()
    for i in range(1, len(reference) - 1):
        tri = reference[i - 1:i + 2]
        if "N" not in tri:
            opportunities[tri if tri[1] in "CT" else revcomp(tri)] += 1

    spectra = defaultdict(dict)
    for sample, pos, alt, vaf in variants:
        tri = reference[pos - 2:pos + 1]  # VCF positions are 1-based
        if vaf < min_vaf or len(tri) < 3 or "N" in tri or alt == tri[1]:
            continue
        if tri[1] in "AG":  # report on the pyrimidine strand
            tri, alt = revcomp(tri), COMPLEMENT[alt]
        key = f"{tri[0]}[{tri[1]}>{alt}]{tri[2]}"
        spectra[sample][key] = spectra[sample].get(key, 0.0) + 1000 / opportunities[tri]
    return dict(spectra)


def inputs(rng):
    n, m = 100_000, 10_000
    reference = "".join(rng.choice(list("ACGTN"), n, p=[0.29, 0.208, 0.208, 0.29, 0.004]).tolist())
    variants = list(zip([f"PD{4100 + s}" for s in rng.integers(0, 8, m)], rng.integers(2, n, m).tolist(),
                        rng.choice(list("ACGT"), m).tolist(), rng.beta(1.5, 5, m).tolist()))
    return reference, variants
