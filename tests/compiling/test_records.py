"""Lists of objects, dictionaries and data frames go into compiled code, and changes to them come back."""

import itertools

import numpy as np
import pandas as pd
import pytest

from numsearch.problems.rewrites import rewrites
from tests.compiling.harness import assert_alike, check, loaded, outcome, program

pytestmark = pytest.mark.slow
KINDS = ["oak", "ash", "Scots pine", "é"]


def frame(rng, rows=30):
    return pd.DataFrame(
        {
            "kind": rng.choice(KINDS, rows),
            "plot": rng.integers(0, 4, rows),
            "height": rng.uniform(1, 30, rows),
            "alive": rng.random(rows) < 0.8,
            "felled": pd.date_range("2020-01-01", periods=rows, freq="9D"),
        },
        index=rng.permutation(rows),
    )


TABLE = frame(np.random.default_rng(9))
ODD_FRAMES = [
    TABLE.iloc[:0],
    TABLE.assign(height=TABLE["height"].where(TABLE["plot"] > 0)),
    TABLE.assign(kind=TABLE["kind"].where(TABLE["plot"] > 0)),
    TABLE.assign(kind="elm"),
    TABLE.astype({"height": "Float64"}),
    TABLE.astype({"height": np.float32}),
    TABLE.astype({"kind": "category", "plot": float}),
    TABLE.drop(columns="height"),
]


@pytest.mark.parametrize(
    "text",
    [
        """
        DENSITY = {"oak": 0.7, "ash": 0.68, "Scots pine": 0.5}

        def mass(row, scale):
            if not row["alive"] or pd.isna(row["height"]):
                return 0.0
            wood = DENSITY.get(row["kind"], 0.6) * row.height**2.4
            return round(wood * scale, 2) if row["kind"] in ("oak", "ash") else wood

        def f(trees):
            trees = trees.copy()
            trees["mass"] = trees.apply(mass, axis=1, args=(1.5,))
            return trees
        """,
        """
        def f(trees):
            return trees["height"].apply(lambda h: "tall" if h > 20 else "low")
        """,
        """
        def f(trees):
            totals, tallest, rows = defaultdict(float), {}, []
            for label, row in trees.iterrows():
                key = (row["kind"], row["plot"])
                totals[key] += row["height"]
                if key not in tallest or row["height"] > tallest[key]:
                    tallest[key] = row["height"]
                    rows.append({"label": label, "kind": row["kind"], "total": totals[key]})
            return dict(totals), pd.DataFrame(rows).set_index("label")
        """,
        """
        def f(trees):
            last, steps = None, []
            for tree in trees.itertuples():
                if last is not None and tree.kind == last.kind:
                    steps.append((tree.Index, tree.height - last.height))
                last = tree
            return steps
        """,
        """
        def f(trees):
            level, levels = 0.0, []
            for i in range(len(trees)):
                level = 0.9 * level + trees.loc[i, "height"] + trees.iloc[i]["plot"] + trees["height"].iloc[i]
                levels.append(level)
            return pd.Series(levels, index=trees.index)
        """,
        """
        def f(trees):
            for i, row in trees.iterrows():
                if i > 0 and trees.loc[i - 1, "kind"].lower().startswith("s"):
                    trees.at[i, "height"] = trees.at[i - 1, "height"] / 2 + row["plot"]
        """,
        """
        def f(trees):
            return trees.apply(lambda row: pd.Series({"a": row.height / 2, "b": row["plot"] + 1}), axis=1)
        """,
        """
        def f(trees):
            recent, rows = deque(maxlen=3), []
            for row in trees.sort_values("height").to_dict("records"):
                recent.append(row["height"])
                rows.append((row["felled"], row["felled"].month, sum(recent) / len(recent)))
            return rows
        """,
    ],
    ids=["apply", "series", "iterrows", "itertuples", "by position", "stores", "expanded", "sorted"],
)
def test_data_frames(text):
    def draw(rng):
        return (frame(rng).reset_index(drop=True) if ".loc" in text else frame(rng),)

    assert "for " in check(text, draw, [(each,) for each in (TABLE, *ODD_FRAMES)]).source


def test_cells_under_time_stamps():
    text = """
        def f(days):
            for day, row in days.iterrows():
                days.at[day, "due"] = row["rain"] * day.weekday()
        """

    def draw(rng, index=None):
        index = pd.date_range("2020-02-20", periods=20) if index is None else index
        return (pd.DataFrame({"rain": rng.random(20), "due": 0.0}, index),)

    check(text, draw, [draw(np.random.default_rng(0), pd.to_datetime(["2020-01-01", "2020-01-02"] * 10))])


def test_a_row_of_a_time_and_gaps_is_left_to_pandas():
    text = """
        def f(days):
            return [row["rain"] * 2 for _, row in days.iterrows()]
        """
    days = pd.DataFrame({"day": pd.date_range("2020-02-20", periods=3), "rain": [1.0, 2.0, 3.0]})
    check(text, lambda rng: (days,), [(days.assign(rain=[1.0, np.nan, 3.0]),)])


def test_rows_as_dictionaries_where_nothing_compiles():
    source = program("""
        def label(row, sep):
            return sep.join([str(row["kind"]), repr(row.height)]) if row["plot"] else None

        def f(trees):
            return trees.apply(label, axis=1, args=("/",)), [label(row, "") for _, row in trees.iterrows()]
    """)
    changed = [loaded(each.source).f for each in rewrites(source) if each.family == "rows"]
    assert len(changed) == 2
    for function, table in itertools.product(changed, (TABLE, *ODD_FRAMES)):
        assert_alike(outcome(function, (table,)), outcome(loaded(source).f, (table,)))
    assert not list(rewrites(source.replace("row.height", "row.max()")))


BODIES = """
@dataclass
class Body:
    name: str
    x: float
    v: float
    hits: int = 0

    @property
    def energy(self):
        return self.v**2 / 2

    def move(self, dt):
        self.x += self.v * dt

@dataclass
class Hit:
    name: str
    gap: float

def f(bodies, options):
    hits = []
    for _ in range(options["steps"]):
        for a in bodies:
            for b in bodies:
                if a is not b and abs(a.x - b.x) < options.get("reach", 0.1):
                    a.v -= b.energy / 100
                    a.hits += 1
                    hits.append(Hit(b.name, a.x - b.x))
            a.move(options["dt"])
    return hits, max(bodies, key=lambda body: body.energy).name
"""


def test_lists_of_objects_are_changed_in_place():
    body, options = loaded(program(BODIES)).Body, {"steps": 3, "dt": 0.1}

    def draw(rng):
        return [body(f"body {n}", rng.random(), rng.normal()) for n in range(9)], options

    one = body("a", 0.0, 1.0)
    odd = [[], [one, one], [one, body("b", 0, 1)], [one, body("b", 0.0, 1e200)], [one, body("b", 0.0, None)]]
    check(
        BODIES,
        draw,
        [*((each, options) for each in odd), (draw(np.random.default_rng(0))[0], {**options, "reach": 9})],
    )


@pytest.mark.parametrize(
    "text",
    [
        """
        def f(points, names, letters):
            cells = defaultdict(list)
            for i, (x, y) in enumerate(points):
                cells[int(x // 0.25), int(y // 0.25)].append(i)
            seen, near = set(), Counter()
            for (u, v), members in cells.items():
                for du, dv in [(0, 1), (1, 0)]:
                    for j in cells.get((u + du, v + dv), []):
                        near[names[j]] += len(members)
                        seen.add(j)
            return near, len(seen), {key: sum(members) for key, members in cells.items()}
        """,
        """
        def f(points, names, letters):
            counts = {}
            for i in range(len(letters) - 2):
                word = letters[i : i + 3]
                if "N" not in word and word != "AAA":
                    counts[word] = counts.get(word, 0) + 1
            return counts
        """,
        """
        def f(points, names, letters):
            groups = {}
            for name, (x, y) in zip(names, points):
                if name not in groups:
                    groups[name] = {"count": 0, "total": 0.0}
                groups[name]["count"] += 1
                groups[name]["total"] += x * y
            return groups
        """,
        """
        def f(points, names, letters):
            window, heap, out = deque(), [], []
            for x, y in sorted(points, key=lambda point: -point[1]):
                window.append(x)
                while window and window[0] < x - 0.5:
                    heapq.heappush(heap, (window.popleft(), y))
                if len(heap) > 2:
                    out.append(heapq.heappop(heap))
            return out, len(window)
        """,
        """
        def f(points, names, letters):
            sums = defaultdict(lambda: [0.0, 0.0])
            for name, (x, y) in zip(names, points):
                entry = sums[name]
                entry[0] += x
                entry[1] += y
            return {name: x / y for name, (x, y) in sums.items()}
        """,
        """
        def f(points, names, letters):
            sites, links, last = {}, defaultdict(Counter), None
            for name, (x, y) in zip(names, points):
                key = f"{name}_{int(3 * x)}"
                site = sites.get(key)
                if site is None:
                    site = sites[key] = {"top": y, "all": [], "short": name.split(" ")[0][:2]}
                site["all"].append(y)
                site["top"] = max(site["top"], y)
                if last is not None and name != last:
                    links[len(name)][tuple(sorted((name, last)))] += 1
                last = name
            return sites, links, sorted(set(names), reverse=True)
        """,
        """
        PAIRED = {"A": "T", "C": "G", "G": "C", "N": "N"}

        def f(points, kinds, text):
            counts = Counter()
            for start in range(len(text) - 11):
                word = text[start : start + 11]
                other = "".join(PAIRED[letter] for letter in reversed(word))
                counts[other[:3]] += word[::-2][:2] == other[9:]
            return counts
        """,
        """
        def f(points, kinds, text):
            totals = {}
            for (x, y), letter in zip(points, text):
                band = f"{letter}{int(20 * x) - 3}"
                totals[band] = totals.get(band, 0.0) + y
            return totals
        """,
    ],
    ids=["cells", "words", "nested", "queues", "default lists", "strings", "joined letters", "bands"],
)
def test_dictionaries_and_lists(text):
    def draw(rng):
        points = list(map(tuple, rng.random((40, 2)).tolist()))
        return points, rng.choice(KINDS, 40).tolist(), "".join(rng.choice(list("ACGN"), 60))

    odd = [
        ([], [], ""),
        ([(np.nan, 1.0), (0.5, np.nan)], ["a", ""], "ACé\0A"),
        ([(1, 2)] * 3, [1, 2, 1], "AC"),
        ([(0.1, 0.2)] * 3, ["a_0", "a", "é"], "ACéAC"),
        ([(0.2, 1.0), (0.1, 2.0)], ["a", "a"], "-A"),
    ]
    check(text, draw, odd)
