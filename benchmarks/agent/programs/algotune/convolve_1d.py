"""Real convolution as a product of complex polynomials modulo x^N - i.

The modulus is split recursively by SIMD single-precision butterflies down to one
vector per factor, where residues are multiplied directly. The two halves of the
result's buffer hold the two transforms, so there is no other workspace.
"""

import cmath
import ctypes
import math
from functools import lru_cache

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from scipy import fft

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
FEATURES = llvm.get_host_cpu_features()
W = 16 if FEATURES.get("avx512f") else 8
CELL = 8 * W  # bytes of one complex vector: W real parts, then W imaginary parts
AHEAD = 384
F32, F64, I32, I64 = ir.FloatType(), ir.DoubleType(), ir.IntType(32), ir.IntType(64)
VF, VD, VI = ir.VectorType(F32, W), ir.VectorType(F64, W), ir.VectorType(I32, W)
BYTES = ir.IntType(8).as_pointer()
SIGNATURE = ir.FunctionType(ir.VoidType(), [I64] * 5)
FLAGS = ("contract", "nsz")
OUTER = range(8, 16)


def const(x):
    return I64(x) if isinstance(x, int) else x


def splat(x):
    return ir.Constant(VF, [float(np.float32(x))] * W)


class Kernel:
    """Builds one function of five integers; addresses are passed as integers."""

    def __init__(self, module, name):
        self.module = module
        fn = ir.Function(module, SIGNATURE, name)
        self.args = fn.args
        self.b = ir.IRBuilder(fn.append_basic_block())

    def loop(self, count, body, carry=None):
        """Runs body count >= 1 times, optionally threading a vector through it."""
        b = self.b
        before, head = b.block, b.append_basic_block()
        b.branch(head)
        b.position_at_end(head)
        i = b.phi(I64)
        i.add_incoming(I64(0), before)
        if carry is None:
            result = body(i)
        else:
            acc = b.phi(VF)
            acc.add_incoming(carry, before)
            result = body(i, acc)
            acc.add_incoming(result, b.block)
        step = b.add(i, I64(1))
        i.add_incoming(step, b.block)
        after = b.append_basic_block()
        b.cbranch(b.icmp_signed("<", step, count), head, after)
        b.position_at_end(after)
        return result

    def at(self, p, i, scale=1):
        return self.b.add(p, self.b.mul(const(i), const(scale)))

    def load(self, p, kind=VF):
        return self.b.load(self.b.inttoptr(p, kind.as_pointer()), align=4)

    def store(self, p, v):
        self.b.store(v, self.b.inttoptr(p, v.type.as_pointer()), align=4)

    def prefetch(self, p):
        fn = self.module.globals.get("llvm.prefetch.p0") or ir.Function(
            self.module, ir.FunctionType(ir.VoidType(), [BYTES, I32, I32, I32]), "llvm.prefetch.p0"
        )
        for d in range(0, CELL, 64):
            self.b.call(fn, [self.b.inttoptr(self.at(p, AHEAD + d), BYTES), I32(0), I32(2), I32(1)])

    def get(self, p):
        return self.load(p), self.load(self.at(p, 4 * W))

    def put(self, p, z):
        self.store(p, z[0])
        self.store(self.at(p, 4 * W), z[1])

    def spread(self, p):
        v = self.b.insert_element(VF(ir.Undefined), self.load(p, F32), I32(0))
        return self.b.shuffle_vector(v, v, ir.Constant(VI, [0] * W))

    def factor(self, p):
        return self.spread(p), self.spread(self.at(p, 4))

    def add(self, x, y):
        return self.b.fadd(x, y, flags=FLAGS)

    def sub(self, x, y):
        return self.b.fsub(x, y, flags=FLAGS)

    def mul(self, x, y):
        return self.b.fmul(x, y, flags=FLAGS)

    def plus(self, x, y):
        return self.add(x[0], y[0]), self.add(x[1], y[1])

    def minus(self, x, y):
        return self.sub(x[0], y[0]), self.sub(x[1], y[1])

    def scaled(self, x, c):
        return self.mul(x[0], splat(c)), self.mul(x[1], splat(c))

    def times(self, x, y, conjugate=False):
        rr, ii = self.mul(x[0], y[0]), self.mul(x[1], y[1])
        ir_, ri = self.mul(x[1], y[0]), self.mul(x[0], y[1])
        if conjugate:
            return self.add(rr, ii), self.sub(ir_, ri)
        return self.sub(rr, ii), self.add(ir_, ri)

    def rotate(self, x, c):
        return self.times(x, (splat(c.real), splat(c.imag)))

    def cross(self, x, y):
        """x + iy and x - iy."""
        return ((self.sub(x[0], y[1]), self.add(x[1], y[0])), (self.add(x[0], y[1]), self.sub(x[1], y[0])))

    def energy(self, acc, z):
        return self.add(self.add(acc, self.mul(z[0], z[0])), self.mul(z[1], z[1]))

    def dft(self, x):
        n = len(x)
        if n == 1:
            return x
        y = [None] * n
        h = n // 2
        if n % 2 == 0:
            for k, (e, o) in enumerate(zip(self.dft(x[::2]), self.dft(x[1::2]))):
                if 4 * k == n:
                    y[k], y[k + h] = self.cross(e, o)
                    continue
                if 8 * k == n:
                    o = self.scaled((self.sub(o[0], o[1]), self.add(o[0], o[1])), 0.5**0.5)
                elif 8 * k == 3 * n:
                    o = self.scaled((self.add(o[0], o[1]), self.sub(o[1], o[0])), -(0.5**0.5))
                elif k:
                    o = self.rotate(o, cmath.exp(2j * math.pi * k / n))
                y[k], y[k + h] = self.plus(e, o), self.minus(e, o)
            return y
        sums = [self.plus(x[j], x[n - j]) for j in range(1, h + 1)]
        diffs = [self.minus(x[j], x[n - j]) for j in range(1, h + 1)]
        y[0] = x[0]
        for s in sums:
            y[0] = self.plus(y[0], s)
        for k in range(1, h + 1):
            even, odd = x[0], None
            for j in range(h):
                angle = 2 * math.pi * (j + 1) * k / n
                even = self.plus(even, self.scaled(sums[j], math.cos(angle)))
                term = self.scaled(diffs[j], math.sin(angle))
                odd = term if odd is None else self.plus(odd, term)
            y[k], y[n - k] = self.cross(even, odd)
        return y

    def idft(self, x):
        y = self.dft(x)
        return y[:1] + y[:0:-1]


def emit_pass(k, radix, inverse):
    """Splits, or merges, `count` consecutive residues."""
    base, offset, cells, count, table = k.args
    start, stride = k.at(base, offset), k.b.mul(cells, I64(CELL))

    def node(n):
        origin = k.at(start, k.b.mul(n, I64(radix)), stride)
        row = k.at(table, n, 8 * (radix - 1))
        tw = [k.factor(k.at(row, 8 * j)) for j in range(radix - 1)]

        def butterfly(i):
            first = k.at(origin, i, CELL)
            ps = [k.at(first, j, stride) for j in range(radix)]
            x = [k.get(p) for p in ps]
            if inverse:
                x = k.idft(x)
            x = x[:1] + [k.times(z, t, inverse) for z, t in zip(x[1:], tw)]
            if not inverse:
                x = k.dft(x)
            for p, z in zip(ps, x):
                k.put(p, z)

        k.loop(cells, butterfly)

    k.loop(count, node)


def emit_product(k):
    """Multiplies residues modulo x^W - w."""
    base, offset, half, count, table = k.args

    def body(i):
        p = k.at(k.at(base, offset), i, CELL)
        v = k.get(k.at(p, half))
        wrapped = k.times(v, k.factor(k.at(table, i, 8)))
        acc = None
        for j in range(W):
            mask = ir.Constant(VI, list(range(W - j, 2 * W - j)))
            re, im = (k.b.shuffle_vector(s, t, mask) for s, t in zip(wrapped, v))
            c, d = k.spread(k.at(p, 4 * j)), k.spread(k.at(p, 4 * (W + j)))
            terms = [k.mul(re, c), k.mul(im, d), k.mul(im, c), k.mul(re, d)]
            acc = terms if acc is None else [k.add(t, s) for s, t in zip(acc, terms)]
        k.put(p, (k.sub(acc[0], acc[1]), k.add(acc[2], acc[3])))

    k.loop(count, body)


def emit_enter(k, radix):
    """First split, from doubles. `tail` holds the last partial vector, zeros, then the energy."""
    dest, source, end, cells, tail = k.args
    b = k.b
    stride = b.mul(cells, I64(CELL))

    def read(p):
        beyond = b.select(b.icmp_unsigned("==", p, end), tail, k.at(tail, CELL))
        p = b.select(b.icmp_unsigned("<", p, end), p, beyond)
        k.prefetch(p)
        return b.fptrunc(k.load(p, VD), VF)

    def body(i, acc):
        p, q = k.at(source, i, CELL), k.at(dest, i, CELL)
        x = []
        for j in range(radix):
            z = read(k.at(p, j, stride)), read(k.at(p, j + radix, stride))
            acc = k.energy(acc, z)
            x.append(k.rotate(z, cmath.exp(0.5j * math.pi * j / radix)) if j else z)
        for j, z in enumerate(k.dft(x)):
            k.prefetch(k.at(q, j, stride))
            k.put(k.at(q, j, stride), z)
        return acc

    k.store(k.at(tail, 2 * CELL), k.loop(cells, body, splat(0)))


def emit_leave(k, radix):
    """Last merge, normalised and widened to doubles in place."""
    base, cells, scale_at, energy_at, _ = k.args
    stride = k.b.mul(cells, I64(CELL))
    scale = k.spread(scale_at)

    def body(i, acc):
        p = k.at(base, i, CELL)
        x = []
        for j in range(radix):
            k.prefetch(k.at(p, j, stride))
            x.append(k.get(k.at(p, j, stride)))
        for j, z in enumerate(k.idft(x)):
            z = k.rotate(z, cmath.exp(-0.5j * math.pi * j / radix) / radix)
            z = k.mul(z[0], scale), k.mul(z[1], scale)
            acc = k.energy(acc, z)
            high = k.at(p, j + radix, stride)
            k.prefetch(high)
            k.store(k.at(p, j, stride), k.b.fpext(z[0], VD))
            k.store(high, k.b.fpext(z[1], VD))
        return acc

    k.store(energy_at, k.loop(cells, body, splat(0)))


def emit_run(k):
    """Executes a schedule whose rows are a kernel's address and four arguments."""
    base, rows, count = k.args[:3]

    def body(i):
        row = k.at(rows, i, 40)
        v = [k.load(k.at(row, 8 * j), I64) for j in range(5)]
        k.b.call(k.b.inttoptr(v[0], SIGNATURE.as_pointer()), [base] + v[1:])

    k.loop(count, body)


def build():
    module = ir.Module()
    module.triple = llvm.get_process_triple()
    jobs = {"product": (emit_product,), "run": (emit_run,)}
    for r in (4, 8):
        jobs[f"split{r}"] = emit_pass, r, False
        jobs[f"merge{r}"] = emit_pass, r, True
    for r in OUTER:
        jobs[f"enter{r}"] = emit_enter, r
        jobs[f"leave{r}"] = emit_leave, r
    for name, (emit, *args) in jobs.items():
        k = Kernel(module, name)
        emit(k, *args)
        k.b.ret_void()
    machine = llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=FEATURES.flatten(), opt=3, jit=True
    )
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(str(module)), machine)
    engine.finalize_object()
    return engine, {name: engine.get_function_address(name) for name in jobs}


ENGINE, ADDRESS = build()
CALL = {name: ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 5)(p) for name, p in ADDRESS.items()}


@lru_cache(maxsize=8)
def plan(outer, bits):
    """Depth-first schedule and twiddle tables for outer * 2**bits vectors."""
    fours = -bits % 3
    radices = [8] * ((bits - 2 * fours) // 3) + [4] * fours
    half = (outer << bits) * CELL
    angles = (np.pi / 2 + 2 * np.pi * np.arange(outer)) / outer
    tables, sizes = [], [1 << bits]
    for r in radices:
        tables.append(np.exp(1j * np.outer(angles / r, np.arange(1, r))).astype(np.complex64))
        angles = ((angles[:, None] + 2 * np.pi * np.arange(r)) / r).ravel()
        sizes.append(sizes[-1] // r)
    tables.append(np.exp(1j * angles).astype(np.complex64))
    places = [(t.ctypes.data, t.strides[0]) for t in tables]
    rows = []

    def visit(level, node, count):
        offset = node * sizes[level] * CELL
        table = places[level][0] + node * places[level][1]
        if level == len(radices):
            rows.append((ADDRESS["product"], offset, half, count, table))
            return
        r, cells = radices[level], sizes[level + 1]
        rows.append((ADDRESS[f"split{r}"], offset + half, cells, count, table))
        rows.append((ADDRESS[f"split{r}"], offset, cells, count, table))
        if sizes[level] * CELL > 16384:
            for j in range(r):
                visit(level + 1, node * r + j, 1)
        else:
            visit(level + 1, node * r, count * r)
        rows.append((ADDRESS[f"merge{r}"], offset, cells, count, table))

    for node in range(outer):
        visit(0, node, 1)
    return np.array(rows, dtype=np.int64), tables


def convolve_single(a, b, length):
    """The convolution, or None where range or cancellation calls for double precision."""
    need = -(-length // (2 * W))
    bits = 2
    while OUTER[-1] << bits < need:
        bits += 1
    cells = 1 << bits
    outer = max(OUTER[0], -(-need // cells))
    rows, tables = plan(outer, bits)
    n = outer * cells * W
    raw = np.empty(2 * n + 16)
    skip = -raw.ctypes.data % 128 // 8
    base = raw.ctypes.data + 8 * skip
    expected = 1.0
    for x, dest in ((a, base), (b, base + 8 * n)):
        whole = x.size - x.size % W
        tail = np.zeros(3 * W)
        tail[: x.size - whole] = x[whole:]
        CALL[f"enter{outer}"](dest, x.ctypes.data, x.ctypes.data + 8 * whole, cells, tail.ctypes.data)
        energy = sum(tail[2 * W :].view(np.float32).tolist())
        if not 1e-12 < energy < 1e15:
            return None
        expected *= energy
    CALL["run"](base, rows.ctypes.data, len(rows), 0, 0)
    scratch = np.full(W + 1, 1 / cells, dtype=np.float32)
    CALL[f"leave{outer}"](base, cells, scratch.ctypes.data, scratch.ctypes.data + 4, 0)
    if not 0.5 * expected < sum(scratch[1:].tolist()) < math.inf:
        return None
    return raw[skip : skip + length]


class Solver:
    def solve(self, problem, **kwargs):
        a, b = (np.ascontiguousarray(x, dtype=np.float64) for x in problem)
        if min(a.size, b.size) <= 16 or a.size * b.size < 200000:
            return np.convolve(a, b)
        length = a.size + b.size - 1
        result = convolve_single(a, b, length)
        if result is None:
            n = fft.next_fast_len(length, real=True)
            result = fft.irfft(fft.rfft(a, n) * fft.rfft(b, n), n)[:length]
        return result


# [changed] Own SIMD FFT modulo x^N - i, compiled at import with llvmlite, in place in the result's buffer.
# [changed] Single precision inside, with a double-precision fallback on extreme range or cancellation.
# [changed] Twiddle tables and schedules are cached by transform size.
# [assumes] The two inputs are real, non-empty and one-dimensional.
