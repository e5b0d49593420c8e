"""Whatever a function's variables hold, it computes the same when it is taken out, by either road."""

import importlib
import sys
import textwrap

import pytest

from numsearch.core import InputError
from numsearch.programs.live import LiveModules
from numsearch.programs.taking import Taking, take_out

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass")
SECRET = "s3cr3t-0123456789"
HEAD = """\
import collections, dataclasses, decimal, enum, fractions, functools, os
import numpy as np
drawn = np.random.default_rng().random
"""
# The module's statements, and what its function returns.
CASES = {
    "matrix": ("M = np.matrix([[1., 2], [3, 4]]) + {}", "(M * M)[0, 0]"),
    "mask": ("M = np.ma.array([1., 2, 9], hard_mask=True) + {}\nM[2] = np.ma.masked", "M.sum(), M.hardmask"),
    "subclass": (
        "class Unit(np.ndarray): pass\nU = (np.ones(2) + {}).view(Unit)\nU.name = 'm'",
        "type(U) is Unit, U.name, U.tolist()",
    ),
    "records": ("R = np.rec.array([(1, {})], [('n', '>i2'), ('x', 'f4')])", "R.x, R.dtype"),
    "scalars": ("A, B, C = np.float32({}), np.uint8(200), np.longdouble(1) / 3", "A / 3, B // 3, C"),
    "empty": ("E = np.zeros((0, 3)), np.array({}), complex(-0.0, np.inf)", "E"),
    "fortran": ("F = np.asfortranarray(np.arange(4).reshape(2, 2) + {})", "F.ravel('K')"),
    "strides": (
        "S = (np.arange(9.) + {})[::-2]\nS.flags.writeable = False",
        "S, S.strides, S.flags.writeable",
    ),
    "alias": ("A = [{}]\nB = A\nC = dict(a=A)", "A is B, C['a'] is A, A"),
    "view": ("A = np.zeros(4) + {}\nV = A[1:3]", "V.fill(5), A"),
    "repeated": ("ROWS = [[{}]] * 2\nROWS.append(ROWS)", "ROWS[0] is ROWS[1], ROWS[2] is ROWS, ROWS[0]"),
    "filled": ("T = collections.defaultdict(list)\nfor n in range(2):\n    T[n].append({})", "T[1], T[5]"),
    "numbers": ("Q = fractions.Fraction({}), decimal.Decimal(1), frozenset([1]), b'x', range(3)", "Q"),
    "instances": (
        "class Side(enum.IntEnum):\n    LEFT = 1\n@dataclasses.dataclass\nclass Body:\n    mass: float\n"
        "    side: Side\nBODY = Body({}, Side.LEFT)\nP = collections.namedtuple('P', 'x')\nAT = P(BODY.mass)",
        "BODY, isinstance(BODY, Body), BODY.side is Side.LEFT, AT.x",
    ),
    "generator": ("G = np.random.default_rng(1)\nG.random(int(1 + 9 * {}))", "G.random()"),
    "sparse": ("from scipy import sparse\nS = sparse.csr_matrix(np.eye(2) + {})", "(S * S).toarray()"),
    "frame": ("import pandas\nD = pandas.DataFrame(dict(x=[{}]), ['a'])", "D.loc['a', 'x']"),
    "spline": (
        "from scipy.interpolate import CubicSpline as C\ny = [0, {}, 1]\nS = C([0, 1, 2], y)",
        "S(0.5)",
    ),
    "submodule": (
        "import xml.etree.ElementTree, xml.dom.minidom\nK = {}",
        "xml.etree.ElementTree.XML('<a/>').tag",
    ),
    "lambda": ("W = {}\ng = lambda x: W * x\nh = functools.partial(g, 2)", "h()"),
    "factory": (
        "def make(k):\n    def g():\n        return k\n    return g\nk, one = 7, make({})",
        "one(), k",
    ),
    "registry": (
        "R = dict()\ndef add(g):\n    R[g.__name__] = g\n@add\ndef a():\n    return 2\nK = {}",
        "R['a']() * K",
    ),
    "attribute": ("class C:\n    g = 1\nK = {}\nC.g = 5", "C.g * K"),
    "default": ("K = 1\ndef g(k=K):\n    return k\nK = 2\nL = {}", "g(), K, L"),
}


@pytest.fixture(params=[True, False], ids=["an own problem", "a file"])
def taken(request, tmp_path, monkeypatch):
    """From the text of a module, its `f` and the source taken out for that."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MY_TOKEN", SECRET)
    monkeypatch.setenv("MY_PIN", "4711")

    def take(text):
        (tmp_path / "users_file.py").write_text(HEAD + textwrap.dedent(text))
        function, modules = importlib.import_module("users_file").f, LiveModules(lambda _: None)
        return function, Taking(modules, modules.home(function), request.param).linked().source

    yield take
    sys.modules.pop("users_file", None)


def result_of(source, name="f"):
    namespace = {"__name__": __name__}
    exec(source, namespace)
    return namespace[name]()


@pytest.mark.parametrize("number", ["0.5", "drawn()"])
@pytest.mark.parametrize("case", CASES)
def test_it_computes_what_it_did(taken, case, number):
    statements, result = CASES[case]
    function, source = taken(f"{statements.format(number)}\ndef f():\n    return {result}\n")
    assert repr(result_of(source)) == repr(function()), source
    assert "numsearch" not in source


def test_what_was_typed_stays_as_it_was_written(taken):
    text = "# Its radius.\nR = 2.0  # tune\nAREA = 3.1 * R**2\nM = np.matrix([[1, 2]])\n"
    assert text in taken(f"{text}def f():\n    return AREA * M\n")[1]


def test_a_column_takes_along_neither_its_table_nor_its_file(taken):
    _, source = taken(
        "table = np.array([[1, 777.25], [2, 5]]) * drawn()\nX = table[:, 0]\ndef f():\n    return X"
    )
    assert "table" not in source and result_of(source).base.tobytes()[8:16] == bytes(8)


@pytest.mark.parametrize(
    "text",
    [
        "T = os.environ['MY_TOKEN']",
        "T = int(os.getenv('MY_PIN')) + 0.5",
        "from os import environ as e\nT = {'key': [e.get('MY_TOKEN').upper()]}",
        "T = []\ndef load():\n    T.append(os.environ['MY_PIN'])\nload()",
        "T = open('key.txt').read().split()",
        "import types\nT = types.SimpleNamespace(key=open('key.txt').read(), n=drawn() * 0)",
        "T = open('key.txt', 'rb').read()",
    ],
)
def test_a_private_value_is_read_again_and_never_copied(taken, tmp_path, monkeypatch, text):
    (tmp_path / "key.txt").write_text(SECRET[::-1])
    function, source = taken(f"{text}\ndef f():\n    return T\n")
    assert result_of(source) == function()
    assert not any(word in source.lower() for word in (SECRET, SECRET[::-1], "4711", "restored"))


def test_a_private_value_in_a_closure(monkeypatch):
    def make(key):
        def f():
            return key

        return f

    monkeypatch.setenv("OTHER_TOKEN", key := SECRET.upper())
    source = take_out(make(key)).source
    assert key not in source and result_of(source) == key
    with pytest.raises(InputError, match="`key`, a str"):
        take_out(make(f"Bearer {key}"))
