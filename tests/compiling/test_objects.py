"""Instances of the program's classes, enums, time stamps and interpolators."""

import numpy as np
import pandas as pd
import pytest
from scipy import interpolate

from tests.compiling.harness import assert_alike, check, found, loaded, outcome, program

pytestmark = pytest.mark.slow

FILTER = """
    class Filter:
        decay, floor = 0.5, -1.0

        def __init__(self, start, gain=2.0):
            self.state = start
            self.gain, self.count = gain * self.decay, 0
            if gain > 3:
                self.gain = -self.gain

        def miss(self, x, level):
            return x + self.gain * x**3 * self.gain - level - self.floor

        def update(self, x):
            before = self.state
            self.state = self.state * self.decay + x * self.gain
            self.state /= 1 + abs(before).max()
            before[0] += 1
            self.count += 1
"""


def test_an_object_that_is_made_and_changed_in_the_loop():
    text = """
    def f(start, xs, gains):
        found = []
        for gain in gains:
            one = Filter(start, gain)
            for x in xs:
                one.update(x)
            found.append(one.state.sum() + one.count + brentq(one.miss, -99, 99, args=(gain,)))
        return found
    """
    odd = [(np.ones(9), np.ones((0, 9)), [1.0]), (np.ones(18)[::2], np.ones((2, 9)), [4.0])]
    translated = check(FILTER + text, lambda rng: (rng.random(9), rng.random((7, 9)), [1.0, 4.0]), odd)
    assert "        return done[0]\n    found = []" in translated.source


def test_an_object_from_outside_gets_its_new_array_unless_the_call_fails():
    text = """
    def f(start, xs):
        one = Filter(start)
        ascii(one)
        for x in xs:
            one.update(x)
            assert x[0] < 5
        return one.state, one.count, one.state is start
    """
    odd = [(np.ones(9), np.ones((0, 9))), (np.ones(9), np.arange(18.0).reshape(2, 9))]
    translated = check(FILTER + text, lambda rng: (rng.random(9), rng.random((70, 9))), odd)
    assert "one.state = " in translated.source


def test_an_object_with_its_own_start_is_not_made_twice():
    source = program(FILTER + "\n    def f(xs):\n        return [Filter(x) for x in xs]\n")
    assert not found(source, [([1.0, 2.0],)]).compiled


def test_members_of_an_enum_are_compared_counted_and_returned():
    text = """
        import enum
        class Soil(enum.Enum):
            SAND = 1
            CLAY = 2
            LOAM = 1
        RATES = {Soil.SAND: 0.5, Soil.CLAY: 0.25}

        def f(places):
            soils, counts, total = list(Soil), {}, 0.0
            for place in places:
                soil = soils[place]
                total += RATES[soil] * (2 if soil is Soil.LOAM else 3) + (soil != Soil.CLAY)
                counts[soil.name] = counts.get(soil.name, 0) + (soil in (Soil.CLAY,))
                if soil.name in counts.keys() and (late := total * 2) > 9:
                    total = late / 3
            return total, counts, soil.value
    """
    check(text, lambda rng: (rng.integers(2, size=99).tolist(),), [([],), ([0, 2],)])


def test_differences_of_time_stamps():
    text = """
        def f(log):
            spans = []
            for i in log.index:
                now, first = log.iloc[i], log.iloc[0]
                if now["when"] >= first["when"] or now["x"] > 0.5:
                    span = now["when"] - first["due"]
                    spans.append(span.total_seconds() + span.days * now["x"] + span.seconds)
            return spans
    """

    def log(rng, unit="ms"):
        when, due = (pd.to_datetime(rng.integers(10**11, size=60), unit=unit) for _ in range(2))
        return (pd.DataFrame({"when": when, "due": due, "x": rng.random(60)}),)

    rng = np.random.default_rng(9)
    (table,) = log(rng)
    odd = [
        table.assign(due=table.due.dt.tz_localize("UTC")),
        table.assign(when=table.when.shift()),
        table[3:],
        table.astype({"x": np.float32}),
    ]
    check(text, log, [log(rng, "ns"), *((each,) for each in odd)])


def test_interpolators_of_each_kind():
    text = """
        def f(curve, xs):
            found = []
            for x in xs:
                value = curve(x)
                found.append(value * 2 + curve(np.array([x, 1.5])).sum())
            return np.array(found)
    """
    rng = np.random.default_rng(0)
    x, y = np.r_[0, np.sort(rng.uniform(0, 9, 9)), 9], rng.uniform(1, 2, 11)
    inside, beyond = np.r_[x, rng.uniform(0, 9, 50)], np.array([-1.0, 4.0, 10.0])
    translated = check(text, lambda rng: (interpolate.interp1d(x, y), inside))
    for curve in (
        interpolate.interp1d(x, y, "cubic", fill_value="extrapolate"),
        interpolate.interp1d(x, y, fill_value="extrapolate"),
        interpolate.interp1d(x[::-1], y, bounds_error=False, fill_value=(3.0, 4.0)),
        interpolate.CubicSpline(x, y, bc_type="natural"),
        interpolate.PchipInterpolator(x, y),
    ):
        translated.runs_compiled(curve, np.r_[inside, beyond])
    for curve in (
        interpolate.interp1d(x, y),
        interpolate.interp1d(x, y, bounds_error=False),
        *(interpolate.interp1d(x, y, kind) for kind in ("previous", "nearest", "quadratic")),
        interpolate.Akima1DInterpolator(x, y),
        interpolate.CubicSpline(x, np.r_[y[:-1], y[0]], bc_type="periodic"),
        interpolate.CubicSpline(x, y * 1j),
        np.sqrt,
    ):
        for xs in (inside, beyond, np.array([np.nan]), np.array([np.inf])):
            translated.agrees(curve, xs)


def test_what_an_interpolator_gives_for_a_number_is_not_kept_as_one():
    source = program("def f(curve, xs):\n    return [curve(x) for x in xs]\n")
    assert not found(source, [(interpolate.interp1d([0, 1], [0.0, 1.0]), [0.5])]).compiled


def test_dictionaries_whose_keys_differ():
    text = """
        def f(sites, wanted):
            found = []
            for site in sites:
                if site.get("closed") or site.get("never", False):
                    continue
                total = sum(n * len(name) for name, n in site["counts"].items())
                total += sum(site["counts"].values())
                total += site["depth"] if "depth" in site else site.get("height", 0.5)
                found.append(total + site["counts"].get(wanted, -1) + site["counts"][site["main"]])
            return found
    """

    def sites(rng):
        made = [{"counts": {"oak": n, "fir": 2}, "main": "fir"} for n in range(90)]
        for site in made[1::7]:
            site |= {"depth": rng.random(), "counts": {"fir": 1, "maple": 7}}
        made[41] |= {"closed": True, "height": 2.5}
        made[43] |= {"closed": False, "height": 2.5}
        return made, "maple"

    changes = ({"never": True}, {"main": "yew"}, {"depth": None}, {"counts": {}}, {"closed": "yes"})
    check(text, sites, [([{"counts": {"oak": 1}, "main": "oak"} | each], "oak") for each in changes])


CLASSES = """
import enum
class Side(enum.Enum):
    LEFT = 1
def note(one):
    pass
class Told:
    def __init__(self, x):
        self.x = x
        note(self)
class Checked:
    def __init__(self, x):
        self.kept = 0.0
        self.x = x
    @property
    def x(self):
        return self.kept
    @x.setter
    def x(self, value):
        self.kept = abs(value)
@dataclass
class Point:
    x: float
def bump(row):
    row[0] += 1
    return row[0]
"""


@pytest.mark.parametrize(
    "body",
    [
        "return sum([Told(x).x for x in a[0]])",
        "return sum([Checked(x).kept for x in a[0]])",
        "return np.array([Point(x) for x in a[0]]).shape",
        "return [str(Side.LEFT) for x in a[0]]",
        "y = a * 2; t = sum(map(bump, a)); return y + t",
        "y = 100.0; return y + sum(x for x in a[0] if (y := x * 2) > 1)",
        "return [optimize.fminbound(lambda x, p, q=0.0: (x - p - q) ** 2, -9, 9, row) for row in a[:, :2]]",
    ],
)
def test_what_only_looks_like_a_simpler_case_gets_pythons_answer(body):
    source = program(CLASSES + "def f(a):\n    " + body.replace("; ", "\n    ") + "\n")
    a = np.random.default_rng(0).random((7, 9))
    for offer in found(source, [(a,)]).compiled[:1]:
        assert_alike(outcome(loaded(offer.source).f, (a,)), outcome(loaded(source).f, (a,)))


def test_constants_of_classes_and_global_slices_are_read_afresh():
    text = """
        INNER = slice(1, -1)
        class Box:
            scale = 2.0
            def __init__(self, u):
                self.u = u
        def f(a):
            box = Box(a * 1)
            for _ in range(60):
                box.u = box.u / box.scale
                box.u[:] = box.u + a[INNER].sum()
            return box.u
    """
    translated = check(text, lambda rng: (rng.random(9),))
    for change in ("Box.scale = 3.0", "Box.scale, INNER = 2.0, slice(2, None)"):
        for each in (translated.original, translated.compiled):
            exec(change, each.__globals__)
        assert translated.agrees(np.arange(9.0))


def test_rows_that_pandas_selects_and_sums_before_the_loop():
    text = """
        def f(log, least):
            total = 0.0
            for _, row in log[(log.x > least) & log["kind"].isin(["a", "b"])].iterrows():
                total += (row["x"] - log["x"].mean()) * log.shape[0] + np.interp(row["x"], log.t, log["x"])
            return total
    """

    def log(rng):
        return pd.DataFrame({"t": np.arange(90.0), "x": rng.random(90), "kind": list("abc") * 30}), 0.2

    table = log(np.random.default_rng(9))[0]
    translated = check(text, log, [(table, 2.0), (table.assign(x=table.x.shift()), 0.1), (table[::-1], 0.5)])
    assert "        return done[0]\n    total = 0.0" in translated.source
    changing = text.replace("total = 0.0", "total, least = 0.0, least + 0.3")
    check(changing, log)


def test_a_log_that_is_only_appended_to_and_a_method_that_one_record_overrides():
    text = """
        @dataclass
        class Tree:
            size: float
            def area(self):
                return self.size**2

        class Stand:
            def __init__(self, trees):
                self.trees, self.log, self.cut = trees, [{"why": "planted"}], 0.0
            def grow(self, year):
                for tree in self.trees:
                    tree.size += 0.1
                    if tree.size > 1:
                        self.cut += tree.area()
                        self.log.append({"year": year, "size": tree.size})

        def f(sizes, is_odd):
            stand = Stand(list(map(Tree, sizes)))
            vars(stand.trees[0]).update({"area": lambda: 7.0, "size": 3.0} if is_odd else {})
            ascii(stand)
            for year in range(9):
                stand.grow(year)
            return stand.log, stand.cut
    """
    translated = check(text, lambda rng: (rng.random(40).tolist(), False), [([0.5, 0.9], True)])
    assert "stand.log.extend(" in translated.source
