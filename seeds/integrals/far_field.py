"""Probes of an oscillating tail far beyond the stretch that is integrated."""

from dataclasses import dataclass

import numpy as np

from numsearch.seeds.integrals.integrand import TINY, Curve
from numsearch.seeds.integrals.panels import abscissae
from numsearch.seeds.integrals.tail import Tail, unresolved

# A march through more radians than this is not undertaken on suspicion alone.
_AFFORDABLE_PHASE = 1e5

# Measuring one place. Its samples lie between the place and this many times as far.
_STRETCH = 1.5
# A slope is taken over this many roundings of x, which leaves it an error of 0.2%.
_SLOPE_GRAINS = 500
# Beyond this rounding of the phase, those two points are over 0.1 radians apart and the slope falls short.
_BLURRED = 0.1 / _SLOPE_GRAINS
# Slopes are capped at this multiple of this quantile. A sine's steepest slope is 1.03 times that quantile.
_SLOPE_CAP, _SLOPE_QUANTILE = 3, 0.85
# Samples a place. Chance moves a measure from n of them by about 1 / sqrt(n).
_FEW, _GLANCE, _CLOSE = 14, 40, 200

# The profile. Strides are in log x. They start short, as a phase such as exp(x) blurs soon, and then grow.
_FIRST_STRIDE, _STRIDE_GROWTH, _LONGEST_STRIDE = 0.35, 2.5, 4.0
# The log of the factor by which the phase grows from place to place, and the most places.
_PHASE_STEP, _MOST_PLACES = np.log(16.5), 16
# A trend needs this many places. Until there are more, a stride that went too far is cut to a quarter.
_TREND, _SHORTEST_STRIDE = 3, 0.02
# A share of the largest amplitude, or mass, that rounding hides.
_VANISHED = 1e-13
# Frequencies from _FEW samples that are within this of their median, in logs, are one: a factor of 2.
_SAME_FREQUENCY = 0.7
# A frequency that goes as a power below this counts as constant. The phases sqrt(x) and x**1.5 give 0.5.
_FLAT_POWER = 0.3

# Convergence. Waves show at least this many radians over their distance; steps and plateaus show about none.
_SLOPED_RADIANS = 30
# For each count of samples, the mean over the amplitude that chance seldom gives to waves around 0.
_CHANCE_MEAN = {_FEW: 0.62, 600: 0.2, 8000: 0.06}
# A swing that falls by more than this power, and this much in logs, is no accident of _FEW samples.
_STEEP_POWER, _STEEP_FALL = 0.3, 1.8
# From 600 samples, a fall by this much in logs is clear. From 8000, so is one by the second.
_CLEAR_FALL, _LEAST_FALL = 0.7, 0.13
# Their slopes are taken over fewer roundings. Else so many pairs straddle a jump at the last place that the
# frequency seems to rise, and with it the swing to fall. The errors of single slopes average out.
_FINE_GRAINS = 25
# A mean has ended where the amplitude is this many times below its trend, if that is a tenth steeper.
_MEAN_SHORTFALL, _POWER_MARGIN = 3, 1.1
# It has also ended where its share of the amplitude falls from the first to the second. sin(x)**2 has 0.82.
_MEAN_PRESENT, _MEAN_GONE = 0.6, 0.15

# Stationary phase. With fewer radians than this over its distance, a place has no frequency to speak of.
_LEAST_RADIANS = 3
# In logs, how far chance takes a frequency from its power law: in the profile, at a glance, and from close.
_STRAY_IN_PROFILE, _STRAY_AT_GLANCE, _STRAY_FROM_CLOSE = 0.4, 0.55, 0.45
# The near places, which are compared with the law of the far ones; and the same for a close look.
_NEAR_PLACES, _CLOSE_PLACES, _CLOSE_NEAR_PLACES = 4, 24, 15
# A stray is this many times further off than any far place. If those are off by the second, there is no law.
_STRAY_RATIO, _LAWLESS = 5, 0.3
# A dip of the frequency is to below this share of its value at both ends.
_DIP = 0.6

# Features of the envelope. An octave is looked at while this share of its samples is finite.
_FINITE_SHARE = 0.9
# A suspected peak, and the three octaves before it, are sampled again within 1% of their tallest value.
_RESAMPLED_OCTAVES, _RESAMPLES, _RESAMPLED_WIDTH = 4, 160, 0.02
# That quantile of a sine's size is 85% of its height, and spikes that fill under a third do not move it.
_TYPICAL = 0.65
# Values are carried back to the start of their octave by the usual power, kept within these.
_USUAL_POWERS = (-6, 2)
# In bits an octave. A Gaussian's fall grows fourfold each octave; an abrupt end beats twice that by far.
_ABRUPT_RATIO, _ABRUPT_BITS = 8, 20
# One panel resolves an octave to this share of its mass only if no waves are left there.
_SMOOTH = 1e-9


@dataclass(frozen=True)
class Profile:
    """Root-mean-square measures of the curve at places further and further out."""

    places: np.ndarray
    amplitude: np.ndarray
    frequency: np.ndarray
    mean: np.ndarray


def scattered(count: int) -> np.ndarray:
    """Points in (0, 1) that keep step with no frequency."""
    return np.random.default_rng(0).random(count)


def _measure(curve: Curve, places: np.ndarray, count: int, grains: int = _SLOPE_GRAINS) -> Profile:
    t = places[:, None] * (1 + (_STRETCH - 1) * scattered(count))
    moved = t + grains * curve.grain(t)
    here, there = curve.at(np.stack([t, moved]))
    scale = np.abs(here).max(axis=1, keepdims=True)
    scale[scale == 0] = 1.0
    size = np.sqrt(np.mean((here / scale) ** 2, axis=1))
    slopes = np.abs(there - here) / scale * (places[:, None] / (moved - t))
    # The few pairs that straddle a jump would swamp the rest.
    slopes = np.minimum(slopes, _SLOPE_CAP * np.quantile(slopes, _SLOPE_QUANTILE, axis=1, keepdims=True))
    slope = np.sqrt(np.mean(slopes**2, axis=1))
    return Profile(places, size * scale[:, 0], slope / size / places, here.mean(axis=1))


def profile(curve: Curve, start: float, sparse: bool = False) -> Profile:
    """Go out, a factor of about 16 in phase at a time, until rounding blurs the phase or the curve ends.

    With `sparse`, a constant frequency gets only every other place, until the last few, which tell the trend.
    That could step over the end of a mean.
    """
    rows: list[tuple[float, ...]] = []
    place, stride = start, _FIRST_STRIDE
    while len(rows) < _MOST_PLACES:
        row = tuple(float(column[0]) for column in vars(_measure(curve, np.array([place]), _FEW)).values())
        _, amplitude, frequency, _ = row
        blur = frequency * curve.grain(np.array(place)) / _BLURRED
        blurred = rows and (blur > 1 or _STRETCH * place > curve.farthest)
        if blurred or not np.isfinite(amplitude):
            if not rows or len(rows) > _TREND or stride < _SHORTEST_STRIDE:
                break
            stride /= 4
            place = rows[-1][0] * np.exp(stride)
            continue
        rows.append(row)
        if not amplitude:
            break
        if len(rows) > 1:
            growth = np.log(frequency * place / (rows[-2][2] * rows[-2][0])) / stride
            usual = min(_PHASE_STEP / growth, _LONGEST_STRIDE) if 0 < growth < np.inf else _LONGEST_STRIDE
            frequencies = np.array([earlier[2] for earlier in rows])
            skips = sparse and len(rows) > _TREND and blur < np.exp(-(_TREND + 1) * _PHASE_STEP)
            stride = min(
                _STRIDE_GROWTH * stride, 2 * _PHASE_STEP if skips and _is_constant(frequencies) else usual
            )
        place *= np.exp(stride)
    return Profile(*np.array(rows).reshape(-1, 4).T)


def _is_constant(frequencies: np.ndarray) -> bool:
    return bool(np.abs(np.log(frequencies / np.median(frequencies))).max() < _SAME_FREQUENCY)


def _power_law(places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The exponent and the log of the factor that fit best."""
    x, y = np.log(places), np.log(values)
    exponent = ((x - x.mean()) @ y) / ((x - x.mean()) @ x)
    return np.array([exponent, y.mean() - exponent * x.mean()])


def dies_out(curve: Curve, seen: Profile, noisy: bool = False) -> bool:
    """Whether the integral converges. A cut-off alone would give sin(x) the value 1.

    A noisy curve is not worth the dearest look, so it must fall clearly.
    """
    if len(seen.places) and seen.amplitude[-1] <= _VANISHED * seen.amplitude.max():
        return True
    if len(seen.places) < _TREND:
        return False
    far = Profile(*(column[-_TREND:] for column in vars(seen).values()))
    span = np.log(far.places[-1] / far.places[0])
    # A square wave has no slope to tell its frequency by. It is taken to keep the one that it has.
    sloped = (far.frequency * far.places > _SLOPED_RADIANS).all()

    def exponent(of: Profile, count: int) -> float:
        """That of the swing: how far the running integral still moves around each place."""
        has_mean = np.median(np.abs(of.mean) / of.amplitude) > _CHANCE_MEAN[count]
        length = of.places if has_mean else 1 / of.frequency if sloped else 1.0
        return float(_power_law(of.places, of.amplitude * length)[0])

    # Few samples show a steep fall. A slight one needs many.
    few, more, most = _CHANCE_MEAN
    if max(exponent(far, few), exponent(seen, few)) < -max(_STEEP_POWER, _STEEP_FALL / span):
        return True

    def fall(count: int) -> float:
        return float(-span * exponent(_measure(curve, far.places, count, _FINE_GRAINS), count))

    first = fall(more)
    return first >= _CLEAR_FALL or (first > 0 and not noisy and fall(most) > _LEAST_FALL)


def is_linear(seen: Profile) -> bool:
    """Whether the phase grows linearly for as long as the curve matters."""
    alive = seen.amplitude * seen.places > _VANISHED * (seen.amplitude * seen.places)[:1].sum()
    return bool(
        alive.sum() >= _TREND and abs(_power_law(seen.places[alive], seen.frequency[alive])[0]) < _FLAT_POWER
    )


def frequency_at(curve: Curve, place: float) -> float:
    return float(_measure(curve, np.array([place]), _CLOSE).frequency[0])


def mean_persists(seen: Profile, edge: float, sums: list[float], negligible: float) -> bool:
    """Whether the mean that makes the sums drift goes on as a power, for as long as it matters.

    Slow damping or a slow beat would end it, and then the limit of the sums so far is not the integral.
    `sums` were taken half an octave apart, the last at `edge`.
    """
    last = sums[-1] - sums[-2]
    power = 2 * np.log2(last / (sums[-2] - sums[-3]))
    expected = abs(last) * (seen.places / edge) ** (_POWER_MARGIN * power)
    # What a place lacks may have ended just after the place before.
    matters = (seen.places > edge) & (np.append(abs(last), expected[:-1]) > negligible)
    if (seen.amplitude * seen.places < expected / _MEAN_SHORTFALL)[matters].any():
        return False
    share = np.sign(last) * seen.mean / seen.amplitude
    return not (share[0] > _MEAN_PRESENT and (share[matters] < _MEAN_GONE).any())


def stationary_phase(curve: Curve, seen: Profile) -> float:
    """A probe: how far out the frequency settles into its final power law.

    Until then the phase may yet stand still, as that of cos(x**2 - 100 x) does at 50, and most of the
    integral comes from there.
    """
    places = seen.places
    if len(places) < _TREND or not (seen.frequency * places > _LEAST_RADIANS).all():
        return 0.0
    if _is_constant(seen.frequency):
        return 0.0
    # Ever dearer looks, for as long as the near places seem to stray from the law of the far ones.
    if len(places) > 2 * _TREND and _departures(seen, _TREND)[:_NEAR_PLACES].max() < _STRAY_IN_PROFILE:
        return 0.0
    first, last = places[0], places[-1]
    near = first * _STRETCH ** np.arange(_NEAR_PLACES)
    glance = _measure(curve, np.append(near, [np.sqrt(first * last), last]), _GLANCE)
    if _departures(glance, _NEAR_PLACES).max() < _STRAY_AT_GLANCE:
        return 0.0
    closer = _measure(curve, np.geomspace(first, last, _CLOSE_PLACES), _CLOSE)
    departures = _departures(closer, _CLOSE_NEAR_PLACES)
    scatter = departures[_CLOSE_NEAR_PLACES:].max()
    strays = np.flatnonzero(departures > max(_STRAY_FROM_CLOSE, _STRAY_RATIO * scatter))
    if not len(strays) or scatter > _LAWLESS:  # A phase such as exp(x) has no power law.
        return 0.0
    affordable = closer.places[closer.places * closer.frequency < _AFFORDABLE_PHASE].max(initial=0.0)
    # A frequency that dips and rises again has all but surely passed through 0.
    slowest = int(closer.frequency.argmin())
    dips = closer.frequency[slowest] < _DIP * min(closer.frequency[0], closer.frequency[-1])
    certain = closer.places[slowest + 1] if dips else 0.0
    return float(max(certain, min(_STRETCH * closer.places[strays[-1] + 1], affordable)))


def _departures(seen: Profile, start: int) -> np.ndarray:
    """How far, in logs, each frequency is from the power law of those from `start` on."""
    law = _power_law(seen.places[start:], seen.frequency[start:])
    return np.asarray(np.abs(np.log(seen.frequency) - np.polyval(law, np.log(seen.places))))


def last_feature(tail: Tail, beyond: float) -> float:
    """How far out the survey shows something that a cut-off must not skip, if further than `beyond`.

    That is a peak or an abrupt end in the envelope, or a smooth curve that outlasts the oscillation.
    """
    # Where a phase such as exp(x) overflows there is nothing to see.
    finite = np.isfinite(tail.surveyed["samples"]).mean(axis=1) > _FINITE_SHARE
    octaves = tail.surveyed[np.logical_and.accumulate(finite)]
    if len(octaves) < 2:
        return 0.0
    matters, ahead = octaves["mass"] > tail.aim(), octaves["high"] > beyond
    slopes = _slopes(octaves["peak"])
    usual = float(np.median(slopes))
    features = _rises(slopes, usual) & matters & ahead
    if features.any():
        # A spike that recurs is hit now and then by chance. A feature also lifts the values around it.
        near = np.convolve(features, np.ones(_RESAMPLED_OCTAVES))[_RESAMPLED_OCTAVES - 1 :] > 0
        t = abscissae(tail.job.rule, octaves["low"], octaves["high"])
        tallest = t[np.arange(len(t)), np.abs(np.nan_to_num(octaves["samples"])).argmax(axis=1)][near]
        around = np.abs(
            tail.curve.at(tallest[:, None] * (1 + _RESAMPLED_WIDTH * (scattered(_RESAMPLES) - 0.5)))
        )
        around *= ((tallest / octaves["low"][near]) ** -np.clip(usual, *_USUAL_POWERS))[:, None]
        for typical in (np.quantile(around, _TYPICAL, axis=1), around.mean(axis=1)):
            levels = octaves["peak"].copy()
            levels[near] = typical
            features &= _rises(_slopes(levels), usual)
    features[1:-1] |= (slopes[1:] < _ABRUPT_RATIO * np.minimum(slopes[:-1], 0) - _ABRUPT_BITS) & matters[1:-1]
    smooth = matters & (octaves["error"] < _SMOOTH * octaves["mass"])
    features[:-1] |= unresolved(tail, octaves)[:-1] & smooth[1:]
    return float(octaves["high"][features & ahead].max(initial=0.0))


def _slopes(peaks: np.ndarray) -> np.ndarray:
    return np.diff(np.log2(np.maximum(peaks, TINY)))


def _rises(slopes: np.ndarray, usual: float) -> np.ndarray:
    """The octaves that stand at twice their trend or more, where that is not how the envelope goes on."""
    flags = np.zeros(len(slopes) + 1, bool)
    if len(slopes) > _TREND:
        # Each slope is compared with the mean of the two before it, and with all after it.
        trend = np.maximum((slopes[1:-2] + slopes[:-3]) / 2, usual)
        least_later = np.minimum.accumulate(slopes[::-1])[::-1][3:]
        flags[3:-1] = (slopes[2:-1] > trend + 1) & (least_later < slopes[2:-1])
    return flags
