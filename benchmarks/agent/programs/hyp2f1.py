"""2F1 by a series in the conformal variable t, z = 4t/(1+t)^2:
F = (1+t)^(2a) sum g_n t^n,
(n+1)(n+c) g[n+1] = 2(2b-c)(n+a) g[n] + (n-1+2a)(n+2a-c) g[n-1].
The recurrence runs in double; its exact residuals (a loop that vectorises)
drive a second recurrence that gives both a correction and an error estimate."""

import math

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

jit = numba.njit(error_model="numpy", forceinline=True)
far = numba.njit(error_model="numpy")
F8 = types.float64
L = 1608
OP, OQ, OR, OS, OW = L, 2 * L, 3 * L, 4 * L, 5 * L


@intrinsic
def fma(tc, x, y, z):
    return F8(F8, F8, F8), lambda c, b, s, a: b.call(
        b.module.declare_intrinsic("llvm.fma", [a[0].type] * 3), a
    )


@intrinsic
def scratch(tc):
    return types.CPointer(F8)(), lambda c, b, s, a: cgutils.alloca_once(b, c.get_value_type(F8), size=6 * L)


@jit
def fms(a, b, c):
    return fma(a, b, -c)


@jit
def rint(x):
    return np.rint(x)


@jit
def two(a, b):
    s = a + b
    v = s - a
    return s, (a - (s - v)) + (b - v)


@jit
def quick(a, b):
    s = a + b
    return s, b - (s - a)


@jit
def prod(a, b):
    p = a * b
    return p, fms(a, b, p)


@jit
def mul(a, al, b, bl):
    p = a * b
    return p, fma(al, b, fma(a, bl, fms(a, b, p)))


@jit
def add(a, al, b, bl):
    s, e = two(a, b)
    return two(s, e + (al + bl))


@jit
def split(h, l):
    k = rint(h)
    h, l = quick(h - k, l)
    return k, h, l


@jit
def power(x, xl, y, yl):
    p = x**y
    d = y * xl / x
    if yl != 0.0:
        d += yl * math.log(x)
    return p, d


# ---- triple-double, for the rare case that cancels more than 16 digits
@jit
def norm3(a, b, c):
    b, c = two(b, c)
    a, b = two(a, b)
    b, c = two(b, c)
    a, b = two(a, b)
    return a, b, c


@far
def add3(x, y):
    a, e = two(x[0], y[0])
    b, f = two(x[1], y[1])
    b, g = two(b, e)
    return norm3(a, b, (x[2] + y[2]) + (f + g))


@far
def mul3(x, y):
    a, e = prod(x[0], y[0])
    b, f = prod(x[0], y[1])
    c, g = prod(x[1], y[0])
    b, h = two(b, c)
    b, i = two(b, e)
    b, c = two(b, (f + g) + (h + i) + (x[0] * y[2] + x[1] * y[1] + x[2] * y[0]))
    return a, b, c


@jit
def T(x):
    return x, 0.0, 0.0


@far
def div3(x, y):
    i = 1.0 / y[0]
    a = x[0] * i
    x = add3(x, mul3(y, T(-a)))
    b = x[0] * i
    x = add3(x, mul3(y, T(-b)))
    return norm3(a, b, x[0] * i)


@far
def poly3(m, b, bl, c, z):
    N = T(1.0)
    D = T(1.0)
    n = m - 1.0
    while n >= 0.0:
        D = mul3(D, mul3(add3(T(c), T(n)), T(n + 1.0)))
        N = add3(D, mul3(N, mul3(add3((b, bl, 0.0), T(n)), mul3(T(z), T(n - m)))))
        n -= 1.0
    return div3(N, D)[0]


@far
def series3(a, al, b, bl, c, t, tl):
    A = (a, al, 0.0)
    A2 = (2 * a, 2 * al, 0.0)
    B = add3(A2, T(-c))
    tt = (t, tl, 0.0)
    K = mul3(add3((4 * b, 4 * bl, 0.0), T(-2 * c)), tt)
    t2 = mul3(tt, tt)
    u0 = T(0.0)
    u1 = T(1.0)
    S = u1
    n = 0.0
    while n < 20000.0:
        P = mul3(K, add3(A, T(n)))
        Q = mul3(mul3(add3(A2, T(n - 1.0)), add3(B, T(n))), t2)
        D = mul3(add3(T(c), T(n)), T(n + 1.0))
        u0, u1 = u1, div3(add3(mul3(P, u1), mul3(Q, u0)), D)
        S = add3(S, u1)
        n += 1.0
        if not abs(u0[0]) + abs(u1[0]) > 1e-18 * abs(S[0]) and abs(P[0]) + abs(Q[0]) < D[0]:
            break
    return S[0]


@jit
def poly(m, b, bl, c, z):
    kb, bh, bl2 = split(b, bl)
    N = 1.0
    Nl = 0.0
    D = 1.0
    Dl = 0.0
    M = 1.0
    n = m - 1.0
    while n >= 0.0:
        x, xl = quick(n, c)
        x, xl = mul(x, xl, n + 1.0, 0.0)
        D, Dl = mul(x, xl, D, Dl)
        x, xl = quick(n + kb, bh)
        y, yl = prod(z, n - m)
        x, xl = mul(x, xl + bl2, y, yl)
        M = fma(M, abs(x), abs(D))
        N, Nl = mul(x, xl, N, Nl)
        N, e = two(N, D)
        Nl += e + Dl
        n -= 1.0
    N += Nl
    if M > 1e16 * abs(N):
        return poly3(m, b, bl, c, z)
    return N / (D + Dl)


@jit
def series(a, al, b, bl, c, t, tl):
    m = scratch()
    ka, ah, aw = split(a, al)
    k1, fh, fw = split(2.0 * a, 2.0 * al)
    k1 -= 1.0
    x, xl = add(2.0 * a, 2.0 * al, -c, 0.0)
    k2, gh, gw = split(x, xl)
    x, xl = add(4.0 * b, 4.0 * bl, -2.0 * c, 0.0)
    K, Kl = mul(x, xl, t, tl)
    t2, t2l = mul(t, tl, t, tl)
    tol = 2e-16 * (1.0 - abs(t))
    u0 = 0.0
    u1 = 1.0
    s = 1.0
    n = 0.0
    N = 0
    m[0] = 0.0
    m[1] = 1.0
    m[OS] = 1.0
    while True:
        for j in range(4):
            P = ((n + ka) + ah) * K
            Q = ((n + k1) + fh) * ((n + k2) + gh) * t2
            D = n + c
            n += 1.0
            D *= n
            inv = 1.0 / D
            p = P * inv
            q = Q * inv
            u0, u1 = u1, fma(p, u1, q * u0)
            s += u1
            m[N + 2] = u1
            m[OP + N] = p
            m[OQ + N] = q
            m[OS + N + 1] = s
            N += 1
        if not abs(u0) + abs(u1) > tol * abs(s):
            if abs(P) + abs(Q) < D:
                break
        if N > L - 12:
            return 1.0, 1e99, N
    for i in range(N):
        n = float(np.int32(i))
        P, Pl = quick(n + ka, ah)
        P, Pl = mul(P, Pl + aw, K, Kl)
        x1, x1l = quick(n + k1, fh)
        x2, x2l = quick(n + k2, gh)
        Q, Ql = mul(x1, x1l + fw, x2, x2l + gw)
        Q, Ql = mul(Q, Ql, t2, t2l)
        x3, x3l = quick(n, c)
        n1 = n + 1.0
        D, Dl = prod(x3, n1)
        Dl = fma(x3l, n1, Dl)
        v2 = m[i]
        v1 = m[i + 1]
        v = m[i + 2]
        y1, y1l = prod(P, v1)
        y2, y2l = prod(Q, v2)
        y, yl = two(y1, y2)
        m[OR + i] = ((fma(Pl, v1, y1l) + fma(Ql, v2, y2l)) + (yl - fma(Dl, v, fms(D, v, y)))) / D
        m[OW + i] = two(m[OS + i], v)[1]
    e0 = 0.0
    e1 = 0.0
    E = 0.0
    Ea = 0.0
    for i in range(N):
        e0, e1 = e1, fma(m[OP + i], e1, fma(m[OQ + i], e0, m[OR + i]))
        E += e1 + m[OW + i]
        Ea += abs(e1)
    f = s + E
    return f, Ea / abs(f), N


@jit
def conformal(a, b, c, z, euler, swap, high):
    x, xl = two(1.0, -z)
    r = math.sqrt(x)
    rl = (xl - fms(r, r, x)) / (2.0 * r)
    h, hl = two(1.0, r)
    hl += rl
    g, gl = mul(h, hl, h, hl)
    i = 1.0 / g
    t = z * i
    tl = -fma(t, gl, fms(t, g, z)) * i
    A = a
    B = b
    Al = 0.0
    Bl = 0.0
    p = 1.0
    d = 0.0
    if euler:
        A, Al = two(c, -b)
        B, Bl = two(c, -a)
        s, sl = add(A, Al, -a, 0.0)
        p, d = power(x, xl, s, sl)
    if swap:
        A, Al, B, Bl = B, Bl, A, Al
    p2, d2 = power(0.5 * h, 0.5 * hl, -2.0 * A, -2.0 * Al)
    if high:
        f = series3(A, Al, B, Bl, c, t, tl)
        err = 0.0
        it = 0
    else:
        f, err, it = series(A, Al, B, Bl, c, t, tl)
    f *= p2
    return fma(f, d + d2, f) * p, err, it


@far
def conf(a, b, c, z, euler, swap, high):
    return conformal(a, b, c, z, euler, swap, high)


@numba.vectorize(["f8(f8,f8,f8,f8)"])
def hyp2f1(a, b, c, z):
    if a > b:
        a, b = b, a
    if b <= 0.0 and b == rint(b):
        return poly(-b, a, 0.0, c, z)
    if a <= 0.0 and a == rint(a):
        return poly(-a, b, 0.0, c, z)
    if z >= 1.0:
        return math.inf
    eu = a + b > c
    f, err, it = conf(a, b, c, z, eu, False, False)
    if err < 1.0:
        return f
    f, e1, it = conf(a, b, c, z, eu != (z > 0), z < 0, False)
    if e1 < 1.0:
        return f
    return conf(a, b, c, z, eu != (z > 0 and e1 < err), z < 0 and e1 < err, True)[0]
