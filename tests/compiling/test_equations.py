"""`solve_ivp` and `odeint` inside compiled code, against scipy and against true solutions."""

import itertools

import numpy as np
import pytest

from tests.compiling.harness import Translated, assert_alike, check, found, loaded, program

pytestmark = pytest.mark.slow


def test_rk45_takes_scipys_steps():
    text = """
        def f(rate, y0, end, first, longest, atol):
            def spring(t, y):
                change = np.zeros_like(y)
                change[0], change[1:] = rate * y[-1], -np.sqrt(4 - y[:-1] ** 2) * y[:-1]
                return change

            free = solve_ivp(spring, [0, end], y0, atol=atol, first_step=first, max_step=longest)
            timed = solve_ivp(spring, (0, end), y0, t_eval=np.arange(3) * int(np.sign(end)), atol=atol)
            return free.t, free.y, timed.t, timed.y, timed.success
        """

    def draw(rng):
        end = rng.choice([-1, 1]) * rng.uniform(3, 30)
        return rng.uniform(0.1, 0.5), rng.uniform(0, 0.5, 2), end, 0.01, rng.uniform(0.2, 9), np.full(2, 1e-7)

    usual = draw(np.random.default_rng(0))
    changes = [
        (1, np.array([np.nan, 0])),
        (1, np.zeros(2)),
        (2, 0.0),
        (2, 1.0),
        (3, 0.0),
        (3, 99.0),
        (4, 0.0),
    ]
    changes += [(5, np.full(2, -1.0)), (5, np.ones(3))]
    check(text, draw, [(*usual[:n], each, *usual[n + 1 :]) for n, each in changes], rtol=1e-7)


def test_a_complex_state_and_a_right_hand_side_that_another_function_makes():
    text = """
        def maker(rate, drive):
            scaled = 1j * rate
            return lambda t, y: [scaled * y[1], scaled * y[0] + drive * t]

        def f(options):
            return solve_ivp(maker(**options), (0, 3), [1 + 0j, 0], **dict(rtol=1e-6)).y[:, -1]
        """
    odd = [({"rate": 1.0},), ({"rate": 1.0, "drive": 1.0, "more": 2.0},)]
    check(text, lambda rng: ({"rate": rng.uniform(1, 2), "drive": rng.random()},), odd)


def test_a_start_that_is_first_a_list_and_then_the_last_state():
    text = """
        def f(rates):
            start, ends = [1, 0], []
            for rate in rates:
                run = solve_ivp(lambda t, y: np.concatenate((y[1:], -rate * y[:1])), [0, 1], start)
                start = run.y[:, -1]
                ends.append(run.y[0, -1])
            return ends
        """
    check(text, lambda rng: (rng.uniform(1, 2, 6),), [(np.zeros(0),)], rtol=1e-7)


def test_dense_output():
    text = """
        def f(rate, times):
            run = solve_ivp(lambda t, y: np.array([y[1], -rate * y[0]]), (0, 4), [1, 0], dense_output=True)
            return run.sol(times), run.sol(times[0])
        """
    odd = [(2.0, np.array([np.nan] * 9)), (2.0, np.array([0.0, 4.0]))]
    check(text, lambda rng: (rng.uniform(1, 4), rng.uniform(-0.1, 4.1, 9)), odd, rtol=1e-7)


def test_events_are_scipys():
    source = program("""
        def falls(t, y):
            return y[1] + 0.3
        falls.direction = -1

        def f(rate, floor, end, direction, terminal):
            def low(t, y):
                return y[0] - floor
            low.direction = direction
            low.terminal = terminal
            swing = lambda t, y: [y[1], 0.1 * y[1] - rate * y[0]]
            s = solve_ivp(swing, (0, end), [1, 0], events=[low, falls], rtol=1e-5)
            first = s.y_events[0][0, 1] if s.t_events[0].size else 0.0
            return s.t, s.y[:, -1], s.t_events, s.status, float(first)
        """)
    translated, rng = Translated(source, [(2.0, 0.5, 9.0, 0, 0)], rtol=1e-7), np.random.default_rng(0)
    for direction, terminal, end in itertools.product((-1, 0, 1), (0, 1, 2), (9.0, -9.0)):
        translated.runs_compiled(rng.uniform(1, 4), rng.uniform(-2, 0.7), end, direction, terminal)
    for floor, terminal in ((1.0, 0), (1.0, 1), (0.5, -1), (np.nan, 0)):
        translated.agrees(2.0, floor, 9.0, 0, terminal)


KINDS = """
    def slope(y, t, kind, rate):
        if kind == 0:
            return [rate * y[1], -rate * y[0]]
        if kind == 1:
            return [-rate * y[0] ** 2, 0]
        if kind == 2:
            return [(t < rate) - y[0], 0]
        if kind == 3:
            return [rate * (math.cos(t) - y[0]) - math.sin(t), 0]
        return [rate * (2 < t < 2.2), 0]

    def f(kind, rate, times, tolerance):
        return odeint(slope, [1, 0], times, (kind, rate), rtol=tolerance, atol=tolerance)
    """


def test_other_steps_come_nearer_to_the_true_solution():
    rng, times = np.random.default_rng(0), np.linspace(0, 5, 12)
    translated = Translated(program(KINDS), [(kind, 2.0, times, 1e-6) for kind in range(5)], rtol=0)
    for kind in [0, 1, 2, 3, 4] * 6:
        rate, tolerance = rng.uniform(0.5, 4), 10 ** rng.uniform(-9, -3)
        switched, pulse = np.exp(-np.maximum(times - rate, 0)), 1 + rate * np.clip(times - 2, 0, 0.2)
        true = [np.cos(rate * times), 1 / (1 + rate * times), switched, np.cos(times), pulse][kind]
        ours, theirs = (
            abs(f(kind, rate, times, tolerance)[:, 0] - true).max()
            for f in (translated.compiled, translated.original)
        )
        assert ours < min(theirs, 10 * tolerance)
    # A stiff equation, and times that stand still or turn back, are left to scipy.
    for rate, given in ((1e7, times), (2.0, np.zeros(3)), (2.0, np.array([0.0, 1, 1, 2])), (2.0, times[:1])):
        assert translated.agrees(3, rate, given, 1e-6)


def test_a_decay_leaves_no_noise_and_a_part_under_atol_is_left_to_scipy():
    source = program("""
        def f(start):
            times = np.linspace(0, 9, 7)
            return odeint(lambda y, t: [-40 * (y[0] - 1), 0 * y[1]], [0, start], times, atol=1e-3)
        """)
    translated = Translated(source, [(1.0,)], rtol=0)
    assert abs(translated.compiled(1.0)[1:, 0] - 1).max() < 1e-12
    assert translated.agrees(1e-4)


def test_a_short_pulse_is_met_wherever_it_lies():
    source = program("""
        def f(at):
            return odeint(lambda y, t: 50 * (at < t < at + 0.05) - 0.1 * y, [10.0], [0, 48])[-1, 0]
        """)
    compiled = Translated(source, [(4.0,)]).compiled
    for at in np.random.default_rng(0).uniform(0, 40, 100):
        assert compiled(at) == pytest.approx(np.exp(-4.8) * (10 + 500 * np.exp(0.1 * at) * np.expm1(0.005)))


def test_what_a_solver_is_given_keeps_its_meaning():
    text = """
        def maker(rate):
            return lambda y, t, rate=rate: [rate * y[1], -y[0]]

        def ended(event):
            slope = lambda t, y: max([-y[0], -2.0], key=lambda x: 3 * x)
            return solve_ivp(slope, (0, 9), [1.0], events=event).t[-1]

        def f(kick):
            state, found = np.array([1.0, 0.0]), []
            start = state
            for step in range(3):
                def low(t, y):
                    return y[0] - 0.5
                low.terminal = True
                state[1] += kick
                start = state = odeint(maker(9.0), start, [0, 1], (1.0,))[-1]
                found.append(dict(at=ended(low) + state[0], events=[kick, 2.0]))
            return found
        """
    assert "return done[0]" in check(text, lambda rng: (rng.random(),), rtol=1e-6).source


@pytest.mark.parametrize(
    ("loop", "result"),
    [
        ("found.append(solve_ivp(lambda t, y: -y, (0, step), [1.0]))", "[each.nfev for each in found]"),
        ("found.append(step * 2)", "found, steps[1:]"),
        ("g = lambda: 1; g.other = g; found.append(g() * step)", "found"),
    ],
)
def test_no_translation_changes_these(loop, result):
    source = program(
        f"def f(steps):\n    found = []\n    for step in steps:\n        {loop}\n    return {result}"
    )
    for each in (source, *(offer.source for offer in found(source, [(range(1, 4),)]).compiled)):
        assert_alike(loaded(each).f(range(1, 4)), loaded(source).f(range(1, 4)))


def test_a_table_that_the_code_changes_is_checked_at_each_use():
    text = """
        def f(knots, values, shift):
            total = 0.0
            for step in range(3):
                total += np.interp(0.5, knots, values)
                knots[2] += shift
            return total
        """
    translated = check(text, lambda rng: (np.linspace(0, 1, 9), rng.random(9), 0.01))
    assert translated.agrees(np.linspace(0, 1, 9), np.arange(9.0), 0.4)


def test_the_states_of_an_event_that_never_came_keep_scipys_shape():
    source = program("""
        def f(level):
            for _ in range(2):
                s = solve_ivp(lambda t, y: -y, (0, 1), [1.0], events=lambda t, y: y[0] - level)
            return s.y_events[0]
        """)
    assert loaded(found(source, [(0.5,)]).compiled[0].source).f(2.0).shape == (0,)
