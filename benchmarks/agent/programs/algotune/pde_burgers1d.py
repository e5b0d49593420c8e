"""Burgers' equation by adaptive Dormand-Prince 5(4), one fused SIMD sweep per stage.

Grid point i lives in lane i // rows of row i % rows, so that the neighbours of
a vector are the vectors in the adjacent rows.
"""

import math
import struct

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

W = 8 if binding.get_host_cpu_features().get("avx512f", False) else 4
TOL = 1e-6
BLOCK = 16
# Offsets of the vectors in one row. YA/KA and YB/KB alternate as current and trial state.
YA, KA, YB, KB, K2, K3, K4, STAGE, MASK = (W * i for i in range(9))
ROW = 9 * W

A3 = (3 / 40, 9 / 40)
A4 = (44 / 45, -56 / 15, 32 / 9)
A5 = (19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729)
A6 = (9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656)
B = (35 / 384, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84)
ERR = (-71 / 57600, 71 / 16695, -71 / 1920, 17253 / 339200, -22 / 525, 1 / 40)


def make_step(scaled):
    """One trial step; returns the sum of squares of the weighted error slope.

    The scaled form has unit coefficients and needs a grid that fills all lanes.
    """

    def emit(context, b, signature, args):
        address, rows, old, new, h, visc, adv, unit = args
        f64, i64, i32 = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
        vec = ir.VectorType(f64, W)
        base = b.inttoptr(address, f64.as_pointer())
        zero, one = vec([0.0] * W), vec([1.0] * W)
        quick = ("nnan", "nsz")

        def call(name, *xs):
            kind = ir.FunctionType(vec, [vec] * len(xs))
            return b.call(cgutils.get_or_insert_function(b.module, kind, f"llvm.{name}.v{W}f64"), xs)

        def fma(x, y, z):
            return call("fmuladd", x, y, z)

        def shuffle(x, y, lanes):
            return b.shuffle_vector(x, y, ir.VectorType(i32, W)(list(lanes)))

        def splat(x):
            return shuffle(b.insert_element(zero, x, i32(0)), zero, [0] * W)

        def at(r, slot):
            slot = i64(slot) if isinstance(slot, int) else slot
            return b.bitcast(b.gep(b.gep(base, [slot]), [b.mul(r, i64(ROW))]), vec.as_pointer())

        def load(r, slot):
            return b.load(at(r, slot), align=8 * W)

        def store(r, slot, x):
            b.store(x, at(r, slot), align=8 * W)

        def times_h(weights):
            return [splat(b.fmul(h, f64(w))) for w in weights]

        def combine(total, weights, slopes):
            for w, k in zip(weights, slopes):
                total = fma(w, k, total)
            return total

        old_k, new_k = b.add(old, i64(W)), b.add(new, i64(W))
        visc, adv, unit = splat(visc), splat(adv), splat(unit)
        first, last = i64(0), b.sub(rows, i64(1))
        centre, behind, numer, denom, total = (cgutils.alloca_once(b, vec) for _ in range(5))

        def begin(source, ghost):
            """Sets the values beyond both ends of each lane."""
            u = source(first)
            store(rows, ghost, shuffle(u, zero, range(1, W + 1)))
            b.store(u, centre)
            b.store(b.fsub(u, shuffle(zero, source(last), range(W - 1, 2 * W - 1))), behind)

        def slope(source, r):
            u, left = b.load(centre), b.load(behind)
            ahead = source(b.add(r, i64(1)))
            right = b.fsub(ahead, u)
            b.store(ahead, centre)
            b.store(right, behind)
            upwind = b.select(b.fcmp_ordered(">=", u, zero), left, right)
            curve = b.fsub(right, left)
            if scaled:
                return u, fma(b.fneg(u), upwind, curve)
            return u, b.fmul(load(r, MASK), fma(b.fneg(b.fmul(u, adv)), upwind, b.fmul(visc, curve)))

        # Stage 2 forms its argument on the fly; the ghost row of each slope is zero.
        (a2,) = times_h([0.2])

        def euler(r):
            return fma(a2, load(r, old_k), load(r, old))

        def staged(r):
            return load(r, STAGE)

        def trial(r):
            return load(r, new)

        known = [old_k]
        for source, ghost, weights, slot in (
            (euler, old, A3, K2),
            (staged, STAGE, A4, K3),
            (staged, STAGE, A5, K4),
        ):
            weights = times_h(weights)
            begin(source, ghost)
            with cgutils.for_range(b, rows) as loop:
                r = loop.index
                y, ks = load(r, old), [load(r, s) for s in known]
                _, k = slope(source, r)
                store(r, slot, k)
                store(r, STAGE, combine(y, weights, ks + [k]))
            known.append(slot)

        # Stage 5 leaves the partial solution in K2 and the partial error in K3.
        a6, hb = times_h(A6), times_h(B)
        e = [vec([w / ERR[0]] * W) for w in ERR]
        begin(staged, STAGE)
        with cgutils.for_range(b, rows) as loop:
            r = loop.index
            y, ks = load(r, old), [load(r, s) for s in known]
            ks.append(slope(staged, r)[1])
            store(r, STAGE, combine(y, a6, ks))
            store(r, K2, combine(y, hb, ks[:1] + ks[2:]))
            store(r, K3, combine(ks[0], e[1:], ks[2:]))

        begin(staged, STAGE)
        with cgutils.for_range(b, rows) as loop:
            r = loop.index
            _, k = slope(staged, r)
            store(r, new, fma(hb[4], k, load(r, K2)))
            store(r, K3, fma(e[4], k, load(r, K3)))

        # The error terms of a block share a common denominator and one division.
        begin(trial, new)
        b.store(zero, total)
        with cgutils.for_range_slice(b, first, rows, i64(BLOCK)) as (start, _):
            stop = b.add(start, i64(BLOCK))
            stop = b.select(b.icmp_signed("<", stop, rows), stop, rows)
            b.store(zero, numer)
            b.store(one, denom)
            with cgutils.for_range(b, stop, start=start) as loop:
                r = loop.index
                u, k = slope(trial, r)
                store(r, new_k, k)
                err = fma(e[5], k, load(r, K3))
                p, q = call("fabs", u), call("fabs", load(r, old))
                s = fma(b.select(b.fcmp_ordered(">", p, q, flags=quick), p, q), unit, one)
                s, d = b.fmul(s, s), b.load(denom)
                b.store(fma(b.load(numer), s, b.fmul(b.fmul(err, err), d)), numer)
                b.store(b.fmul(d, s), denom)
            b.store(b.fadd(b.load(total), b.fdiv(b.load(numer), b.load(denom))), total)
        x, half = b.load(total), W // 2
        while half:
            x = b.fadd(x, shuffle(x, x, [i ^ half for i in range(W)]))
            half //= 2
        return b.extract_element(x, i32(0))

    @intrinsic
    def step(typingctx, address, rows, old, new, h, visc, adv, unit):
        return types.float64(*[types.int64] * 4, *[types.float64] * 4), emit

    return step


scaled_step = make_step(True)
general_step = make_step(False)


@njit(error_model="numpy")
def derivative(u, visc, adv):
    n = u.size
    out = np.empty(n)
    for i in range(n):
        left = u[i] - (u[i - 1] if i > 0 else 0.0)
        right = (u[i + 1] if i + 1 < n else 0.0) - u[i]
        out[i] = visc * (right - left) - adv * u[i] * (left if u[i] >= 0 else right)
    return out


@njit(error_model="numpy", fastmath={"reassoc"})
def weighted_rms(x, y):
    total = 0.0
    for i in range(x.size):
        total += (x[i] / (TOL + TOL * abs(y[i]))) ** 2
    return math.sqrt(total / x.size)


@njit(error_model="numpy")
def integrate(y, t, end, nu, dx):
    n = y.size
    out = y.copy()
    if n == 0 or t == end:
        return out
    sign = 1.0 if end > t else -1.0
    span = abs(end - t)
    visc, adv = nu / (dx * dx), 1.0 / dx

    # Hairer's starting step.
    f = derivative(out, visc, adv)
    d0, d1 = weighted_rms(out, out), weighted_rms(f, out)
    if not math.isfinite(d0 + d1):
        raise ValueError("The initial state is not finite.")
    guess = min(1e-6 if min(d0, d1) < 1e-5 else 0.01 * d0 / d1, span)
    d2 = weighted_rms(derivative(out + guess * sign * f, visc, adv) - f, out) / guess
    top = max(d1, d2)
    size = max(1e-6, guess * 1e-3) if top <= 1e-15 else (0.01 / top) ** 0.2
    size = min(100 * guess, size, span)

    rows = (n + W - 1) // W
    scaled = n % W == 0 and nu > 1e-30 and dx > 0
    unit = nu / dx if scaled else 1.0
    rate = visc if scaled else 1.0
    work = np.zeros((rows + 1) * ROW + 8)
    shift = (-np.int64(work.ctypes.data) & 63) // 8
    address = np.int64(work.ctypes.data) + 8 * shift
    to_state, to_slope = 1.0 / unit, 1.0 / (unit * rate)
    for lane in range(W):
        for r in range(min(rows, n - lane * rows)):
            p = shift + r * ROW + lane
            work[p + YA] = y[lane * rows + r] * to_state
            work[p + KA] = f[lane * rows + r] * to_slope
            work[p + MASK] = 1.0

    weight = (ERR[0] * unit * rate / TOL) ** 2 / n
    old, new = YA, YB
    while t != end:
        least = 10 * abs(np.nextafter(t, sign * np.inf) - t)
        size = max(size, least)
        growth = 10.0
        while True:
            if not size >= least:
                raise RuntimeError("Solver failed: the step size became too small.")
            target = t + sign * size
            if sign * (target - end) > 0:
                target = end
            h = target - t
            if scaled:
                square = scaled_step(address, rows, old, new, h * rate, visc, adv, unit)
            else:
                square = general_step(address, rows, old, new, h, visc, adv, unit)
            square *= weight * h * h
            factor = 0.9 * square**-0.1
            if square < 1.0:
                size = abs(h) * min(growth, factor)
                break
            size = abs(h) * (factor if factor > 0.2 else 0.2)
            growth = 1.0
        t = target
        old, new = new, old

    for lane in range(W):
        for r in range(min(rows, n - lane * rows)):
            out[lane * rows + r] = work[shift + r * ROW + lane + old] * unit
    return out


integrate(np.zeros(1), 0.0, 0.0, 1.0, 1.0)
integrate(np.frombuffer(bytes(8)), 0.0, 0.0, 1.0, 1.0)


class Solver:
    def solve(self, problem, **kwargs):
        y = problem["y0"]
        if type(y) is list:
            y = np.frombuffer(struct.pack("%dd" % len(y), *y))
        else:
            y = np.ascontiguousarray(y, dtype=np.float64)
        params = problem["params"]
        return integrate(
            y, float(problem["t0"]), float(problem["t1"]), float(params["nu"]), float(params["dx"])
        )


# [changed] The same RK45 method and step control run in Numba, with fused SIMD stages on a transposed, rescaled grid; rounding differs.
# [changed] The answer is a float64 array.
# [assumes] y0 is real and one-dimensional, with magnitudes below about 1e8.
