"""`tune` marks, as they are written in many languages."""

import pytest

from numsearch.core import InputError
from numsearch.programs.marks import Range, settings_in, with_settings
from numsearch.programs.moved import moved


@pytest.mark.parametrize(
    ("line", "name", "allowed", "new", "after"),
    [
        ("relax = 1.5      # tune 1:2", "relax", Range(1, 2), 1.75, "relax = 1.75 "),
        ("tol = 1e-6  #tune 1e-10 : 1e-3 log\r", "tol", Range(1e-10, 1e-3, True), 1e-7, "= 1.0e-07 "),
        ("#define BLOCK 16 // tune 8,16,32,64", "BLOCK", ("8", "16", "32", "64"), "8", "BLOCK 8 //"),
        ("#define SHIFT -2 /* tune -4:4 */", "SHIFT", Range(-4, 4), 3, "SHIFT 3 /*"),
        ("float w2 = 1.5f; /* 3 m */ // tune 1:4", "w2", Range(1, 4), 2.5, "= 2.5f;"),
        ("real(8), parameter :: w = 1.5d0 ! tune 1:9", "w", Range(1, 9), 2e-5, "w = 2.0d-05 !"),
        ("w = 1.5_dp !! tune 1:2", "w", Range(1, 2), 1.25, "w = 1.25_dp"),
        ("y = A' * 0.5; % tune -1:1", "`y = A' * _;`", Range(-1, 1), -0.5, "* (-0.5);"),
        ("steps=10 ; tune 5:50", "steps", Range(5, 50), 7, "steps=7 ;"),
        ("local dt = .1 -- tune 0:1", "dt", Range(0, 1), 0.2, "dt = 0.2 --"),
        ("alpha <- 3 # tune -5:5", "alpha", Range(-5, 5), -1, "alpha <- -1 #"),
        ("  step-size: 0.5  # in 2 s  # tune 0:3  # noqa", "step-size", Range(0, 3), 1.0, ": 1.0  # in 2 s"),
        ("x[1] = 0.5 * v**2  # tune 0:3", "`x[_] = _ * v**_`", Range(0, 3), 0.7, "x[1] = 0.7 * v**2"),
        ("f(100, tol=0.1)  # tune 0:1", "tol", Range(0, 1), 0.2, "f(100, tol=0.2)"),
        ('m = "RK45"  # tune "RK45", "a, b"', "m", ('"RK45"', '"a, b"'), '"a, b"', 'm = "a, b"  #'),
        ("""f("#1", m='a')  # tune "a","b" """, "m", ('"a"', '"b"'), '"b"', 'f("#1", m="b")'),
        ("method: rk4  # tune euler,heun", "method", ("euler", "heun"), "heun", "method: heun  #"),
        ("FLAGS = -g -O2 # tune -O1,-O2,-O3", "`FLAGS = -g -O2`", ("-O1", "-O2", "-O3"), "-O3", "-g -O3 #"),
        ("on = .true. ! tune .true.,.false.", "on", (".true.", ".false."), ".false.", "on = .false. !"),
        ("order: jacobi  # tune jacobi,red-black", "order", ("jacobi", "red-black"), "red-black", ": red-"),
        ("integer(kind=4) :: nb = 4 ! tune 4,8", "nb", ("4", "8"), "8", "(kind=4) :: nb = 8 !"),
        ('<w is="1.5"/> <!-- tune 1:2 -->', '`<w is="_"/> <!`', Range(1, 2), 1.25, 'is="1.25"'),
        ("drag: float = 0.01  # tune", "drag", None, 0.02, "= 0.02  #"),
    ],
)
def test_a_mark_is_read_and_its_value_written(line, name, allowed, new, after):
    text = f"n = 1\n{line}\nm = 2"
    (setting,) = settings_in(text)
    assert (setting.name, setting.allowed) == (name, allowed)
    changed = with_settings(text, [(setting, new if isinstance(new, str) else setting.written(new))])
    assert after in changed
    assert len(moved(text, changed)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "x = 1  # tune this some day",
        "x = 1  # tuned",
        "# tune 1-2 of these",
        "x = 1  # tune 0:2\nC EVOLVE-BLOCK-START\ny = 1",
        "x = 1  # do not tune",
        "# x = 1  # tune 0:2",
        "x = 1  # tune 0:2  # fixed",
        'print(1, "# tune 0:2")',
        "x = 1  # tune 0:2\n# EVOLVE-BLOCK-START\ny = 1\n# EVOLVE-BLOCK-END",
    ],
)
def test_what_is_no_mark(text):
    assert settings_in(text) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x = 1  # tune 2:1", "LOW below HIGH"),
        ("x = 1  # tune 1:", "write a range"),
        *(
            (f"x = 1  # {mark}", "write a range")
            for mark in ("tune 1-2", "tune 1..2", "tune: 1:2", "TUNE 1:2")
        ),
        *((f"x = 1  # {mark}", "write choices") for mark in ("tune [1, 2]", "tune 1:2, log")),
        ("x = 1  # tune 0:1 lin", "write a range"),
        ("x = 1  # tune 0:1 log", "above 0"),
        ("x = f(5, 6)  # tune 0:1", "not clear which value"),
        ("x = y  # tune 0:1", "not clear which value"),
    ],
)
def test_a_bad_mark_is_named(line, message):
    with pytest.raises(InputError, match=rf"In a\.py, line 2, .*{message}"):
        settings_in(f"\n{line}", "a.py")


def test_a_count_stays_whole_only_between_whole_bounds():
    found = settings_in("n = 1  # tune 1:9\nn = 1  # tune 0.5:2\nn = 1.0  # tune 1:2")
    assert [(each.name, each.whole) for each in found] == [("n", True), ("n (2)", False), ("n (3)", False)]


def test_each_value_that_moved_is_listed():
    before = "g = 9.8\nk = 2.0\ny = 1.0 * x + 3  # tune\nz = solve(y, atol=1e-3)  # tune\nw = 5 * y\n"
    after = "import a\ng = 9.7\nk = 2\ny = -1.5 * x + 3  # tune\n"
    after += "z = solve(y, atol=0.01, rtol=1e-9)  # tune\nw = other(y, 7)\n"
    assert moved(before, after) == [
        "g from 9.8 to 9.7",
        "from 1.0 to -1.5 in `y = 1.0 * x + 3`",
        "atol from 1e-3 to 0.01",
        "rtol from its default to 1e-9",
    ]
