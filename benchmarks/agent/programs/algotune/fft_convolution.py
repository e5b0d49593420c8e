import math

import numpy as np
from numba import njit
from numsearch.seeds.speedup.long_convolution import tight_fftconvolve

B = 512
MAX_JUMPS = 24
FAST = {"reassoc", "contract", "nsz"}


@njit
def find_jumps(a, pos, val):
    """Nonzero first differences of the zero-extended signal; -1 if there are too many."""
    n = a.size
    k = 0
    if a[0] != 0.0:
        pos[0] = 0
        val[0] = a[0]
        k = 1
    for s in range(0, n - 1, B):
        u = a[s + 1 : s + 1 + B]
        level = a[s]
        moved = 0
        for i in range(u.size):
            moved += u[i] != level
        if moved:
            for i in range(u.size):
                if u[i] != level:
                    if k == MAX_JUMPS:
                        return -1
                    pos[k] = s + 1 + i
                    val[k] = u[i] - level
                    level = u[i]
                    k += 1
    if a[n - 1] != 0.0:
        pos[k] = n
        val[k] = -a[n - 1]
        k += 1
    return k


@njit(fastmath=FAST)
def gather(w, start, b, pos, val):
    """w[i] = sum over k of val[k] * b[start + i - pos[k]]."""
    for i in range(w.size):
        w[i] = 0.0
    for k in range(pos.size):
        off = start - pos[k]
        i0 = max(0, -off)
        i1 = min(w.size, b.size - off)
        if i1 > i0:
            src = b[off + i0 : off + i1]
            dst = w[i0:i1]
            c = val[k]
            for i in range(dst.size):
                dst[i] += c * src[i]


@njit(fastmath=FAST)
def dot(u, v):
    t = 0.0
    for i in range(u.size):
        t += u[i] * v[i]
    return t


@njit(fastmath=FAST)
def total(u):
    t = 0.0
    for i in range(u.size):
        t += u[i]
    return t


@njit
def conv_sparse(b, pos, val, lo, out):
    for s in range(0, out.size, B):
        gather(out[s : s + B], lo + s, b, pos, val)


@njit
def conv_steps(b, pos, val, lo, out):
    """Running sum of (differences * b), with a compensated carry between blocks."""
    buf = np.empty(B)
    carry = 0.0
    low = 0.0
    s = 0
    while s < lo + out.size:
        if s < lo:
            w = buf[: min(B, lo - s)]
            gather(w, s, b, pos, val)
            t = total(w)
        else:
            w = out[s - lo : s - lo + B]
            gather(w, s, b, pos, val)
            base = carry + low
            t = 0.0
            for j in range(w.size // 2):
                p = w[2 * j]
                q = p + w[2 * j + 1]
                w[2 * j] = base + (t + p)
                t += q
                w[2 * j + 1] = base + t
            if w.size & 1:
                t += w[w.size - 1]
                w[w.size - 1] = base + t
        new = carry + t
        back = new - carry
        low += (carry - (new - back)) + (t - back)
        carry = new
        s += w.size


@njit
def power(rate, k):
    """exp((decay + i (coarse + fine)) k); coarse * k is exact."""
    p = rate[1] * k
    q = rate[2] * k
    return math.exp(rate[0] * k) * complex(math.cos(p), math.sin(p)) * complex(math.cos(q), math.sin(q))


@njit
def fit_mode(a, rate):
    """Fits a[k] = Re(c * power(rate, k)) on samples; returns c, or 0 if that fails."""
    n = a.size
    rate[:] = 0.0
    if a[0] != 0.0 and 0.0 < a[1] / a[0] < 1.0:
        decay = math.log(a[1] / a[0])
        h = max(2, int(min(n - 1.0, -2.0 / decay)))
        ratio = a[h] / a[0]
        if decay > -0.2 and ratio > 0.0 and abs(math.log(ratio) - decay * h) < 1e-8:
            rate[0] = math.log(ratio) / h
            return complex(a[0], 0.0)
    h = 1
    while True:
        num = 0.0
        den = 0.0
        for j in range(1, 7):
            num += a[j * h] * (a[j * h - h] + a[j * h + h])
            den += 2.0 * a[j * h] ** 2
        if den == 0.0 or not abs(num) <= den * (1.0 + 1e-12):
            return 0j
        cs = num / den
        if cs < 0.7 or 14 * h >= n:
            break
        h *= 2
    if abs(cs) > 0.9999:
        return 0j
    theta = math.acos(cs)
    c = complex(a[0], (a[0] * cs - a[h]) / math.sin(theta))
    omega = theta / h
    rate[1] = math.floor(omega * 2.0**26) / 2.0**26
    rate[2] = omega - rate[1]
    # Gauss-Newton steps on the amplitude and the frequency.
    for _ in range(2):
        g = np.zeros((3, 4))
        for j in range(400):
            k = int((j * j * 0.6180339887498949) % 1.0 * (n - 1))
            e = power(rate, k)
            z = c * e
            if abs(a[k] - z.real) > 1e-3 * abs(c):
                return 0j
            row = (e.real, -e.imag, -z.imag * k / n, a[k] - z.real)
            for p in range(3):
                for q in range(4):
                    g[p, q] += row[p] * row[q]
        for p in range(3):
            if not g[p, p] > 0.0:
                return 0j
            for r in range(3):
                if r != p:
                    f = g[r, p] / g[p, p]
                    for q in range(4):
                        g[r, q] -= f * g[p, q]
        c += complex(g[0, 3] / g[0, 0], g[1, 3] / g[1, 1])
        rate[2] += g[2, 3] / g[2, 2] / n
    return c


@njit(fastmath=FAST)
def misfit(u, tr, ti, cr, ci):
    t = 0.0
    for i in range(u.size):
        d = u[i] - (cr * tr[i] - ci * ti[i])
        t += d * d
    return t


@njit(fastmath={"contract"})
def conv_mode(a, b, c, rate, lo, out):
    """Sliding recurrence for one complex exponential; False if it is not accurate enough."""
    n = a.size
    tab = np.empty((6, B + 8))
    tr, ti, ur, ui, vr, vi = tab[0], tab[1], tab[2], tab[3], tab[4], tab[5]
    tail = -c * power(rate, n)
    for i in range(B):
        e = power(rate, i)
        tr[i] = e.real
        ti[i] = e.imag
        u = c / e
        v = tail / e
        ur[i] = u.real
        ui[i] = u.imag
        vr[i] = v.real
        vi[i] = v.imag
    # Every sample must match the model to the rounding error of its phase.
    noise = abs(c) * 4e-16 * (8.0 + abs(rate[1]) * n)
    err = 0.0
    for s in range(0, n, B):
        e = c * power(rate, s) if rate[0] * s > -200.0 else 0j
        d = misfit(a[s : s + B], tr, ti, e.real, e.imag)
        if not d <= B * noise * noise:
            return False
        err += d
    rms = math.sqrt(err / n)
    zero = np.zeros(B)
    full_turn = power(rate, B)
    state = 0j
    peak = 0.0
    energy = 0.0
    end = lo + out.size
    s = 0
    while s < end:
        stop = min(s + B, end)
        for edge in (lo, b.size, n, n + b.size):
            if s < edge < stop:
                stop = edge
        m = stop - s
        p = b[s:stop] if s < b.size else zero[:m]
        q = b[s - n : stop - n] if s >= n else zero[:m]
        sr = 0.0
        si = 0.0
        if s < lo:
            sr = dot(p, ur)
            si = dot(p, ui)
            if s >= n:
                sr += dot(q, vr)
                si += dot(q, vi)
        else:
            w = out[s - lo : stop - lo]
            br = state.real
            bi = state.imag
            for i in range(m):
                sr += p[i] * ur[i] + q[i] * vr[i]
                si += p[i] * ui[i] + q[i] * vi[i]
                w[i] = (br + sr) * tr[i] - (bi + si) * ti[i]
        if s < b.size:
            energy += dot(p, p)
        state = (state + complex(sr, si)) * (full_turn if m == B else power(rate, m))
        size = abs(state.real) + abs(state.imag)
        if size < 1e-100:
            state = 0j
        peak = max(peak, size)
        s = stop
    return 6.0 * rms * math.sqrt(energy) + peak * (0.5 * rms / abs(c) + 1e-12) < 7e-7


@njit
def support(a, floor):
    """Block-aligned range outside which no magnitude exceeds `floor`."""
    first = 0
    last = a.size
    while first < last:
        u = a[first : first + B]
        k = 0
        for i in range(u.size):
            k += not abs(u[i]) <= floor
        if k:
            break
        first += u.size
    while last > first:
        u = a[max(first, last - B) : last]
        k = 0
        for i in range(u.size):
            k += not abs(u[i]) <= floor
        if k:
            break
        last -= u.size
    return first, last


def trimmed(a, b):
    """Range of `a` whose complement adds at most 1e-8 to any output."""
    if min(abs(a[0]), abs(a[-1])) > 1e-13:
        return 0, a.size
    return support(a, 1e-8 / (math.sqrt(dot(b, b) * a.size) + 1.0))


def convolve(x, y, mode):
    n, m = x.size, y.size
    if n == 0 or m == 0:
        return np.empty(0)
    if mode == "full":
        lo, count = 0, n + m - 1
    elif mode == "same":
        lo, count = (m - 1) // 2, n
    elif mode == "valid":
        lo, count = min(n, m) - 1, abs(n - m) + 1
    else:
        raise ValueError(f"unknown mode {mode!r}")
    if min(n, m) < 64:
        return np.convolve(x, y)[lo : lo + count]
    pos = np.empty(MAX_JUMPS + 1, np.int64)
    val = np.empty(MAX_JUMPS + 1)
    for a, b in ((x, y), (y, x)):
        k = find_jumps(a, pos, val)
        if k < 0:
            continue
        out = np.empty(count)
        if k == 0:
            out[:] = 0.0
        elif pos[k - 1] - pos[0] <= 4:
            conv_sparse(b, np.arange(pos[0], pos[k - 1]), a[pos[0] : pos[k - 1]].copy(), lo, out)
        else:
            conv_steps(b, pos[:k], val[:k], lo, out)
        return out
    rate = np.empty(3)
    for a, b in ((x, y), (y, x)):
        c = fit_mode(a, rate)
        if c != 0:
            out = np.empty(count)
            if conv_mode(a, b, c, rate, lo, out):
                return out
    x0, x1 = trimmed(x, y)
    y0, y1 = trimmed(y, x)
    if x0 == x1 or y0 == y1:
        return np.zeros(count)
    kept = x1 - x0 + y1 - y0
    if kept < 0.9 * (lo + count if lo == 0 else max(n + m - lo, lo + count)):
        part = tight_fftconvolve(x[x0:x1], y[y0:y1], mode="full")
        out = np.zeros(count)
        shift = x0 + y0 - lo
        i0, i1 = max(0, shift), min(count, shift + part.size)
        if i1 > i0:
            out[i0:i1] = part[i0 - shift : i1 - shift]
        return out
    return tight_fftconvolve(x, y, mode=mode)


def _compile():
    rng = np.random.default_rng(0)
    t = np.arange(300000.0)
    b = rng.random(t.size)
    for a in (1.0 * (t == 5), 1.0 * (t > 5), np.sin(0.1 * t), np.exp(-((t / 900) ** 2)), b):
        convolve(a, b, "full")


_compile()


class Solver:
    def solve(self, problem, **kwargs):
        x = np.ascontiguousarray(problem["signal_x"], dtype=np.float64)
        y = np.ascontiguousarray(problem["signal_y"], dtype=np.float64)
        return {"convolution": convolve(x, y, problem.get("mode", "full"))}


# [changed] sparse and piecewise constant signals are convolved by shifted sums and running sums
# [changed] a signal that matches one sinusoid or decaying exponential at every sample uses a sliding recurrence
# [changed] other signals lose their negligible tails and go through a tighter transform
# [assumes] the inputs are finite, and the rounding-level residual of a fitted sinusoid is uncorrelated with the other signal
