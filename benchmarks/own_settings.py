"""The moves for `tune` marks beside Optuna's default sampler: python -m benchmarks.own_settings [SEEDS]

Each gets 60 evaluations of five cheap problems, the first of them at the seed's values. The programs are
ours, so they run in this process. Lower is better.
"""

import statistics
import sys
import warnings
from random import Random

import optuna

from numsearch.core import Attempt, Failure, Measurement, Proposal, Record, Score
from numsearch.programs.marks import Range, number, settings_in, with_settings
from numsearch.proposers.rules import RulesProposer
from numsearch.proposers.settings import SettingRules

EVALUATIONS = 60
PROBLEMS = {
    "relaxation: log10 of the residual": """
import numpy as np
relax = 1.0        # tune 0.5:1.99
first = 1.0        # tune 0.5:1.99
warm_up = 4        # tune 0:30
order = "jacobi"   # tune "jacobi","red-black"
u, red = np.zeros((18, 18)), np.add.outer(range(16), range(16)) % 2 == 0
def residual():
    return (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] + 1) / 4 - u[1:-1, 1:-1]
for sweep in range(40):
    for part in (True,) if order == "jacobi" else (red, ~red):
        u[1:-1, 1:-1] += (first if sweep < warm_up else relax) * part * residual()
loss = np.log10(np.abs(residual()).max())
""",
    "an ODE solver: log10 of the work, and of any error above 1e-5": """
import numpy as np
from scipy.integrate import solve_ivp
method = "RK23"  # tune "RK23","RK45","DOP853","LSODA"
rtol = 1e-3      # tune 1e-8:1e-2 log
atol = 1e-6      # tune 1e-10:1e-2 log
step = 0.01      # tune 1e-4:1 log
end = solve_ivp(lambda t, y: [y[1], -y[0]], (0, 6), [0, 1], method, rtol=rtol, atol=atol, first_step=step)
loss = np.log10(end.nfev) + max(0, np.log10(abs(end.y[0, -1] - np.sin(6))) + 5)
""",
    "kernel regression: log10 of the error": """
import numpy as np
kernel = "laplace"  # tune "laplace","gauss","cauchy"
width = 1.0         # tune 0.01:10 log
stretch = 1.0       # tune 0.05:20 log
ridge = 0.1         # tune 1e-9:1 log
centres = 16        # tune 16,32,64,128
rng = np.random.default_rng(0)
x = rng.uniform(-1, 1, (400, 2))
y = np.sin(6 * x[:, 0]) * np.exp(x[:, 1])
r = np.linalg.norm((x[:, None] - x[:centres]) * [1, stretch], axis=2) / width
K = {"laplace": np.exp(-r), "gauss": np.exp(-r * r), "cauchy": 1 / (1 + r * r)}[kernel]
A, noisy = K[:200], y[:200] + rng.normal(0, 0.02, 200)
weights = np.linalg.solve(A.T @ A + ridge * np.eye(centres), A.T @ noisy)
loss = np.log10(np.std(K[200:] @ weights - y[200:]))
""",
    "descent on Rosenbrock's valley: log10 of the height": """
import numpy as np
rate = 1e-4      # tune 1e-5:1 log
momentum = 0.5   # tune 0:0.99
clip = 10.0      # tune 0.1:1000 log
scaled = False   # tune False,True
ahead = False    # tune False,True
p, v, s = np.array([-1.2, 1.0]), np.zeros(2), np.ones(2)
for _ in range(150):
    x, y = p + ahead * momentum * v
    g = np.clip([2 * (x - 1) - 400 * x * (y - x * x), 200 * (y - x * x)], -clip, clip)
    s = 0.99 * s + 0.01 * g * g
    v = momentum * v - rate * g / (np.sqrt(s) if scaled else 1)
    p = p + v
loss = np.log10((1 - p[0]) ** 2 + 100 * (p[1] - p[0] ** 2) ** 2 + 1e-12)
""",
    "a low-pass filter: its worst error in dB": """
import numpy as np
from scipy import signal
taps = 21          # tune 11:61
cutoff = 0.2       # tune 0.15:0.4
window = "tukey"   # tune "tukey","kaiser","gaussian"
shape = 0.5        # tune 0.1:20 log
w, h = signal.freqz(signal.firwin(taps, cutoff, window=(window, shape)), fs=2)
error = np.abs(np.abs(h) - (w < 0.275))[(w < 0.2) | (w > 0.35)].max()
loss = 20 * np.log10(error) + 0.6 * taps
""",
}


def loss_of(source):
    names = {}
    with warnings.catch_warnings(action="ignore"):
        exec(source, names)
    return float(names["loss"])


def ours(source, seed):
    def record(parents, proposal):
        if proposal.failure:
            return Record(len(records), parents, proposal, Failure("exhausted", ""))
        measured = Measurement(-loss_of(proposal.source))
        return Record(len(records), parents, proposal, Score(measured, measured))

    records, proposer = [], RulesProposer(SettingRules())
    records.append(record((), Proposal(source)))
    for count in range(1, EVALUATIONS):
        nodes, sources = [each.node for each in records], {each.source for each in records}
        parent = records[max(nodes, key=lambda node: node.standing).id]
        is_new = lambda text, sources=sources: text not in sources  # noqa: E731
        attempt = Attempt((parent,), (), Random(f"{seed} {count}"), is_new, nodes=nodes, number=count)
        records.append(record((parent.id,), proposer.propose(attempt)))
    return -max(each.node.standing[0] for each in records)


def theirs(source, seed):
    def suggested(trial, setting):
        allowed = setting.allowed
        if not isinstance(allowed, Range):
            return trial.suggest_categorical(setting.name, allowed)
        suggest = trial.suggest_int if setting.whole else trial.suggest_float
        return repr(suggest(setting.name, allowed.low, allowed.high, log=allowed.log))

    settings = settings_in(source)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(
        {s.name: number(s.text) if isinstance(s.allowed, Range) else s.text for s in settings}
    )
    study.optimize(
        lambda trial: loss_of(with_settings(source, [(s, suggested(trial, s)) for s in settings])),
        EVALUATIONS,
    )
    return study.best_value


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 10)
    print(f"Optuna {optuna.__version__}; the median and range over {len(seeds)} seeds")
    for name, source in PROBLEMS.items():
        print(f"{name}; the seed has {loss_of(source):.3f}")
        for label, search in (("numsearch", ours), ("Optuna", theirs)):
            found = [search(source, seed) for seed in seeds]
            spread = f"{min(found):.3f} to {max(found):.3f}"
            print(f"  {label:<10} {statistics.median(found):.3f} ({spread})", flush=True)
