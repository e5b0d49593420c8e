"""Probes of an oscillating tail far beyond the stretch that is integrated."""

from dataclasses import dataclass

import numpy as np

from numsearch.seeds.integrals.integrand import Curve
from numsearch.seeds.integrals.panels import abscissae
from numsearch.seeds.integrals.tail import Tail, unresolved

# A march through more radians than this is not undertaken on suspicion alone.
_AFFORDABLE_PHASE = 1e5


@dataclass(frozen=True)
class Profile:
    """Root-mean-square measures of the curve at places further and further out."""

    places: np.ndarray
    amplitude: np.ndarray
    frequency: np.ndarray
    mean: np.ndarray


def _scattered(count: int) -> np.ndarray:
    """Points in (0, 1) that keep step with no frequency."""
    return np.random.default_rng(0).random(count)


def _measure(curve: Curve, places: np.ndarray, count: int) -> Profile:
    t = places[:, None] * (1 + _scattered(count) / 2)
    moved = t + 500 * curve.grain(t)
    here, there = curve.at(np.stack([t, moved]))
    scale = np.abs(here).max(axis=1, keepdims=True)
    scale[scale == 0] = 1.0
    size = np.sqrt(np.mean((here / scale) ** 2, axis=1))
    slopes = np.abs(there - here) / scale * (places[:, None] / (moved - t))
    # The few pairs that straddle a jump would swamp the rest.
    slopes = np.minimum(slopes, 3 * np.quantile(slopes, 0.85, axis=1, keepdims=True))
    slope = np.sqrt(np.mean(slopes**2, axis=1))
    return Profile(places, size * scale[:, 0], slope / size / places, here.mean(axis=1))


def profile(curve: Curve, start: float) -> Profile:
    """Go out, a factor of about 16 in phase at a time, until rounding blurs the phase or the curve ends."""
    rows: list[tuple[float, ...]] = []
    place, stride = start, 0.35
    while len(rows) < 16:
        row = tuple(float(column[0]) for column in vars(_measure(curve, np.array([place]), 14)).values())
        _, amplitude, frequency, _ = row
        blurred = rows and (frequency * curve.grain(np.array(place)) > 2e-4 or 1.5 * place > curve.farthest)
        if blurred or not np.isfinite(amplitude):
            if not rows or len(rows) > 3 or stride < 0.02:
                break
            stride /= 4
            place = rows[-1][0] * np.exp(stride)
            continue
        rows.append(row)
        if not amplitude:
            break
        if len(rows) > 1:
            growth = np.log(frequency * place / (rows[-2][2] * rows[-2][0])) / stride
            stride = min(2.5 * stride, 2.8 / growth if 0.7 < growth < np.inf else 4.0)
        place *= np.exp(stride)
    return Profile(*np.array(rows).reshape(-1, 4).T)


def _power_law(places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The exponent and the log of the factor that fit best."""
    x, y = np.log(places), np.log(values)
    exponent = ((x - x.mean()) @ y) / ((x - x.mean()) @ x)
    return np.array([exponent, y.mean() - exponent * x.mean()])


def dies_out(curve: Curve, seen: Profile) -> bool:
    """Whether the integral converges. A cut-off alone would give sin(x) the value 1."""
    if len(seen.places) and seen.amplitude[-1] <= 1e-13 * seen.amplitude.max():
        return True
    if len(seen.places) < 3:
        return False
    far = Profile(*(column[-3:] for column in vars(seen).values()))
    span = np.log(far.places[-1] / far.places[0])
    # A square wave has no slope to tell its frequency by. It is taken to keep the one that it has.
    sloped = (far.frequency * far.places > 30).all()

    def exponent(of: Profile, least_mean: float) -> float:
        """That of the swing: how far the running integral still moves around each place."""
        has_mean = np.median(np.abs(of.mean) / of.amplitude) > least_mean
        length = of.places if has_mean else 1 / of.frequency if sloped else 1.0
        return float(_power_law(of.places, of.amplitude * length)[0])

    # Few samples show a steep fall. A slight one needs so many that chance moves the swing by under 3%.
    if max(exponent(far, 0.62), exponent(seen, 0.62)) < -max(0.3, 1.8 / span):
        return True
    fall = -span * exponent(_measure(curve, far.places, 600), 0.2)
    if 0 < fall < 0.7:
        fall = -span * exponent(_measure(curve, far.places, 8000), 0.06)
    return bool(fall > 0.13)


def is_linear(seen: Profile) -> bool:
    """Whether the phase grows linearly for as long as the curve matters."""
    alive = seen.amplitude * seen.places > 1e-13 * (seen.amplitude * seen.places)[:1].sum()
    return bool(alive.sum() > 2 and abs(_power_law(seen.places[alive], seen.frequency[alive])[0]) < 0.3)


def frequency_at(curve: Curve, place: float) -> float:
    return float(_measure(curve, np.array([place]), 200).frequency[0])


def mean_persists(seen: Profile, edge: float, sums: list[float], negligible: float) -> bool:
    """Whether the mean that makes the sums drift goes on as a power, for as long as it matters.

    Slow damping or a slow beat would end it, and then the limit of the sums so far is not the integral.
    `sums` were taken half an octave apart, the last at `edge`.
    """
    last = sums[-1] - sums[-2]
    power = 2 * np.log2(last / (sums[-2] - sums[-3]))
    expected = abs(last) * (seen.places / edge) ** (1.1 * power)
    matters = (seen.places > edge) & (expected > negligible)
    if (seen.amplitude * seen.places < expected / 3)[matters].any():
        return False
    share = np.sign(last) * seen.mean / seen.amplitude
    return not (share[0] > 0.6 and (share[matters] < 0.15).any())


def stationary_phase(curve: Curve, seen: Profile) -> float:
    """A probe: how far out the frequency settles into its final power law.

    Until then the phase may yet stand still, as that of cos(x**2 - 100 x) does at 50, and most of the
    integral comes from there.
    """
    places = seen.places
    if len(places) < 3 or not (seen.frequency * places > 3).all():
        return 0.0
    if np.abs(np.log(seen.frequency / np.median(seen.frequency))).max() < 0.7:
        return 0.0
    if len(places) > 6 and _departures(seen, 3)[:4].max() < 0.4:
        return 0.0
    first, last = places[0], places[-1]
    glance = _measure(curve, np.append(first * 1.5 ** np.arange(4), [np.sqrt(first * last), last]), 40)
    if _departures(glance, 4).max() < 0.55:
        return 0.0
    closer = _measure(curve, np.geomspace(first, last, 24), 200)
    departures = _departures(closer, 15)
    scatter = departures[15:].max()
    strays = np.flatnonzero(departures > max(0.45, 5 * scatter))
    if not len(strays) or scatter > 0.3:  # A phase such as exp(x) has no power law.
        return 0.0
    affordable = closer.places[closer.places * closer.frequency < _AFFORDABLE_PHASE].max(initial=0.0)
    # A frequency that dips and rises again has all but surely passed through 0.
    slowest = int(closer.frequency.argmin())
    dips = closer.frequency[slowest] < 0.6 * min(closer.frequency[0], closer.frequency[-1])
    certain = closer.places[slowest + 1] if dips else 0.0
    return float(max(certain, min(1.5 * closer.places[strays[-1] + 1], affordable)))


def _departures(seen: Profile, start: int) -> np.ndarray:
    """How far, in logs, each frequency is from the power law of those from `start` on."""
    law = _power_law(seen.places[start:], seen.frequency[start:])
    return np.asarray(np.abs(np.log(seen.frequency) - np.polyval(law, np.log(seen.places))))


def last_feature(tail: Tail, beyond: float) -> float:
    """How far out the survey shows something that a cut-off must not skip, if further than `beyond`.

    That is a peak or an abrupt end in the envelope, or a smooth curve that outlasts the oscillation.
    """
    # Where a phase such as exp(x) overflows there is nothing to see.
    finite = np.isfinite(tail.surveyed["samples"]).mean(axis=1) > 0.9
    octaves = tail.surveyed[np.logical_and.accumulate(finite)]
    if len(octaves) < 2:
        return 0.0
    matters, ahead = octaves["mass"] > tail.aim(), octaves["high"] > beyond
    slopes = _slopes(octaves["peak"])
    usual = float(np.median(slopes))
    features = _rises(slopes, usual) & matters & ahead
    if features.any():
        # A spike that recurs is hit now and then by chance. A feature also lifts the values around it.
        near = np.convolve(features, np.ones(4))[3:] > 0
        t = abscissae(tail.job.rule, octaves["low"], octaves["high"])
        tallest = t[np.arange(len(t)), np.abs(np.nan_to_num(octaves["samples"])).argmax(axis=1)][near]
        around = np.abs(tail.curve.at(tallest[:, None] * (0.99 + _scattered(160) / 50)))
        around *= ((tallest / octaves["low"][near]) ** -np.clip(usual, -6, 2))[:, None]
        for typical in (np.quantile(around, 0.65, axis=1), around.mean(axis=1)):
            levels = octaves["peak"].copy()
            levels[near] = typical
            features &= _rises(_slopes(levels), usual)
    # A Gaussian's slope grows fourfold each octave; an abrupt end is more sudden.
    features[1:-1] |= (slopes[1:] < 8 * np.minimum(slopes[:-1], 0) - 20) & matters[1:-1]
    smooth = matters & (octaves["error"] < 1e-9 * octaves["mass"])
    features[:-1] |= unresolved(tail, octaves)[:-1] & smooth[1:]
    return float(octaves["high"][features & ahead].max(initial=0.0))


def _slopes(peaks: np.ndarray) -> np.ndarray:
    return np.diff(np.log2(np.maximum(peaks, 1e-300)))


def _rises(slopes: np.ndarray, usual: float) -> np.ndarray:
    """The octaves that stand at twice their trend or more, where that is not how the envelope goes on."""
    flags = np.zeros(len(slopes) + 1, bool)
    if len(slopes) > 3:
        trend = np.maximum((slopes[1:-2] + slopes[:-3]) / 2, usual)
        least_later = np.minimum.accumulate(slopes[::-1])[::-1][3:]
        flags[3:-1] = (slopes[2:-1] > trend + 1) & (least_later < slopes[2:-1])
    return flags
