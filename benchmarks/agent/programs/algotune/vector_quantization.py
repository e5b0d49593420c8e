import faiss
import llvmlite.binding as ll
import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

HAS_VNNI = all(ll.get_host_cpu_features().get(f) for f in ("avx512f", "avx512vnni"))
GROUP = 11  # centroids held in registers at once
I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
V = ir.VectorType(I32, 16)
JIT = dict(fastmath=True, error_model="numpy")


def pointer(b, address, kind):
    return b.inttoptr(address, kind.as_pointer())


def splat(b, x):
    return b.shuffle_vector(b.insert_element(V(None), x, I32(0)), V(None), V(None))


@intrinsic
def nearest32(ctx, tile, book, bias, out, words, groups):
    """Writes the best centroid for each of a tile's 32 points, by 8-bit dot products."""

    def gen(c, b, sig, args):
        tile, book, bias, out = [pointer(b, a, t) for a, t in zip(args, (V, I32, I32, V))]
        words, groups = args[4:]
        dot = cgutils.get_or_insert_function(
            b.module, ir.FunctionType(V, [V] * 3), "llvm.x86.avx512.vpdpbusd.512"
        )
        at = lambda p, i, m, j: b.gep(p, [b.add(b.mul(i, I64(m)), I64(j))])
        top = [cgutils.alloca_once_value(b, V([-(2**31)] * 16)) for _ in range(2)]
        arg = [cgutils.alloca_once_value(b, V(None)) for _ in range(2)]
        acc = [[cgutils.alloca_once(b, V) for _ in range(2)] for _ in range(GROUP)]
        with cgutils.for_range(b, groups) as g:
            for j in range(GROUP):
                s = splat(b, b.load(at(bias, g.index, GROUP, j)))
                for h in range(2):
                    b.store(s, acc[j][h])
            with cgutils.for_range(b, words) as w:
                x = [b.load(at(tile, w.index, 2, h), align=1) for h in range(2)]
                first = b.add(b.mul(b.mul(g.index, words), I64(GROUP)), w.index)
                for j in range(GROUP):
                    s = splat(b, b.load(b.gep(book, [b.add(first, b.mul(words, I64(j)))])))
                    for h in range(2):
                        b.store(b.call(dot, [b.load(acc[j][h]), x[h], s]), acc[j][h])
            for j in range(GROUP):
                label = splat(b, b.trunc(b.add(b.mul(g.index, I64(GROUP)), I64(j)), I32))
                for h in range(2):
                    v, t = b.load(acc[j][h]), b.load(top[h])
                    m = b.icmp_signed(">", v, t)
                    b.store(b.select(m, v, t), top[h])
                    b.store(b.select(m, label, b.load(arg[h])), arg[h])
        for h in range(2):
            b.store(b.load(arg[h]), b.gep(out, [I64(h)]), align=1)
        return c.get_dummy_value()

    return types.void(*[types.int64] * 6), gen


@intrinsic
def encode16(ctx, src, shift, dst, scale):
    """Stores 16 doubles as the saturated bytes src * scale + shift."""

    def gen(c, b, sig, args):
        D, F, B = [ir.VectorType(t, 16) for t in (ir.DoubleType(), ir.FloatType(), I8)]
        ahead = cgutils.get_or_insert_function(
            b.module, ir.FunctionType(ir.VoidType(), [I8.as_pointer(), I32, I32, I32]), "llvm.prefetch.p0"
        )
        for o in (4096, 4160):
            b.call(ahead, [pointer(b, b.add(args[0], I64(o)), I8), I32(0), I32(3), I32(1)])
        s = b.shuffle_vector(b.insert_element(F(None), args[3], I32(0)), F(None), V(None))
        x = b.fptrunc(b.load(pointer(b, args[0], D), align=1), F)
        x = b.fadd(b.fmul(x, s), b.load(pointer(b, args[1], F), align=1))
        lo, hi = F([0.0] * 16), F([255.0] * 16)
        x = b.select(b.fcmp_ordered(">", x, lo), x, lo)
        x = b.select(b.fcmp_ordered("<", x, hi), x, hi)
        b.store(b.trunc(b.fptosi(x, V), B), pointer(b, args[2], B), align=1)
        return c.get_dummy_value()

    return types.void(types.int64, types.int64, types.int64, types.float32), gen


@intrinsic
def add_bytes(ctx, src, dst, count):
    """Adds count * 32 bytes to as many 16-bit sums."""

    def gen(c, b, sig, args):
        B, W = ir.VectorType(I8, 32), ir.VectorType(ir.IntType(16), 32)
        with cgutils.for_range(b, args[2]) as r:
            p = b.gep(pointer(b, args[1], W), [r.index])
            x = b.load(b.gep(pointer(b, args[0], B), [r.index]), align=1)
            b.store(b.add(b.load(p, align=1), b.zext(x, W)), p, align=1)
        return c.get_dummy_value()

    return types.void(*[types.int64] * 3), gen


@intrinsic
def add_residual(ctx, src, centre, dst, d):
    """Adds src - centre (d >= 8 doubles) to padded sums and returns its squared length."""

    def gen(c, b, sig, args):
        D, L = ir.VectorType(ir.DoubleType(), 8), ir.VectorType(I64, 8)
        ahead = cgutils.get_or_insert_function(
            b.module, ir.FunctionType(ir.VoidType(), [I8.as_pointer(), I32, I32, I32]), "llvm.prefetch.p0"
        )
        total = cgutils.alloca_once_value(b, D(None))

        def step(i, o, skip=None):
            b.call(ahead, [pointer(b, b.add(b.add(args[0], i), I64(4096)), I8), I32(0), I32(3), I32(1)])
            x = b.fsub(*[b.load(pointer(b, b.add(a, i), D), align=1) for a in args[:2]])
            if skip is not None:
                s = b.shuffle_vector(
                    b.insert_element(L(None), skip, I32(0)), L(None), ir.VectorType(I32, 8)(None)
                )
                x = b.select(b.icmp_signed(">=", L(list(range(8))), s), x, D(None))
            p = pointer(b, b.add(args[2], o), D)
            b.store(b.fadd(b.load(p, align=1), x), p, align=1)
            b.store(b.fadd(b.load(total), b.fmul(x, x)), total)

        whole = b.lshr(args[3], I64(3))
        with cgutils.for_range(b, whole) as r:
            o = b.mul(r.index, I64(64))
            step(o, o)
        step(
            b.mul(b.sub(args[3], I64(8)), I64(8)),
            b.mul(whole, I64(64)),
            b.sub(I64(8), b.and_(args[3], I64(7))),
        )
        t = b.load(total)
        parts = [b.extract_element(t, I32(i)) for i in range(8)]
        while len(parts) > 1:
            h = len(parts) // 2
            parts = [b.fadd(parts[i], parts[i + h]) for i in range(h)]
        return parts[0]

    return types.float64(*[types.int64] * 4), gen


@njit
def address(a):
    return np.int64(a.ctypes.data)


@njit
def aligned(size):
    raw = np.empty(size + 64, np.uint8)
    o = -address(raw) & 63
    return raw[o : o + size]


@njit(**JIT)
def pack(sums, weight, book, bias, gain):
    """Turns weighted sums into 8-bit centroids, stretched by gain, and their score offsets."""
    for j in range(len(weight)):
        r = np.float32(gain) / weight[j]
        t = np.int32(0)
        for f in range(book.shape[1]):
            q = np.int32(np.rint(min(max(sums[j, f] * r, np.float32(-127)), np.float32(127))))
            book[j, f] = q
            t = np.int32(t + q * (q + 256))
        bias[j] = -(t >> 1)


@njit(**JIT)
def online(X, k, passes, memory, gain, seed):
    """Mini-batch k-means on bytes, then one exact update. Also gives the variance and the smallest count."""
    n, d = X.shape
    words, chunks, groups, nt = (d + 3) // 4, (d + 31) // 32, (k + GROUP - 1) // GROUP, (n + 31) // 32
    width = chunks * 32
    mean = np.zeros(d)
    for s in range(256):
        x = X[s * n // 256]
        for f in range(d):
            mean[f] += x[f] / 256
    reach = 1e-30
    for s in range(64):
        x = X[s * n // 64]
        for f in range(d):
            reach = max(reach, abs(x[f] - mean[f]))
    scale = np.float32(127 / reach)
    shift = (128.5 - mean * scale).astype(np.float32)

    # Bytes by rows for the sums, and by tiles of 32 points for the search.
    rows = aligned(nt * 32 * width)
    tiles = aligned(nt * words * 128).view(np.uint32).reshape(nt, words, 32)
    rows32 = rows.view(np.uint32).reshape(nt, 32, width // 4)
    px, pr, pt, ps = address(X), address(rows), address(tiles), address(shift)
    for t in range(nt):
        rows32[t] = 0x80808080
        for i in range(t * 32, min(n, t * 32 + 32)):
            for c in range((d + 15) // 16):
                f = min(c * 16, d - 16)
                encode16(px + (i * d + f) * 8, ps + f * 4, pr + i * width + f, scale)
        for w in range(words):
            for i in range(32):
                tiles[t, w, i] = rows32[t, i, w]

    sums = np.zeros((k, width), np.float32)
    weight = np.full(k, 8, np.float32)
    for j in range(k):
        i = ((2 * j + 1) * n // (2 * k) + seed) % n
        for f in range(d):
            sums[j, f] = 2 * (np.float32(rows[i * width + f]) - 128)
    book = np.zeros((groups * GROUP, words * 4), np.int8)
    bias = np.full(groups * GROUP, -(2**30), np.int32)
    part = aligned(k * width * 2).view(np.uint16).reshape(k, width)
    part[:] = 0
    count = np.zeros(k, np.int64)
    labels = np.empty(nt * 32, np.int32)
    pb, pi, pp, pl = address(book), address(bias), address(part), address(labels)
    full = n // 32
    stride = int(full * 0.618)
    while np.gcd(stride, full) != 1:
        stride += 1
    steps = int(passes * full / 8)
    t = 0
    for s in range(steps):
        pack(sums, weight, book, bias, gain)
        for _ in range(8):
            t = (t + stride) % full
            nearest32(pt + t * words * 128, pb, pi, pl, words, groups)
            for i in range(32):
                j = labels[i]
                count[j] += 1
                add_bytes(pr + (t * 32 + i) * width, pp + j * width * 2, chunks)
        keep = np.float32(1 - 1 / (3 + memory * s))
        for j in range(k):
            o = np.float32(128 * count[j])
            for f in range(width):
                sums[j, f] = sums[j, f] * keep + (np.float32(part[j, f]) - o)
                part[j, f] = 0
            weight[j] = weight[j] * keep + count[j] + 1e-3
            count[j] = 0

    pack(sums, weight, book, bias, 1.0)
    span = d // 8 * 8 + 8
    exact = aligned(k * span * 8).view(np.float64).reshape(k, span)
    exact[:] = 0
    pm, pe = address(mean), address(exact)
    total = 0.0
    for t in range(nt):
        nearest32(pt + t * words * 128, pb, pi, pl + t * 128, words, groups)
        for i in range(t * 32, min(n, t * 32 + 32)):
            j = labels[i]
            count[j] += 1
            total += add_residual(px + i * d * 8, pm, pe + j * span * 8, d)
    centres = np.empty((k, d))
    error = total
    for j in range(k):
        for f in range(d):
            v = exact[j, f if f < span - 8 else f + span - d]
            m = v / max(count[j], 1)
            centres[j, f] = mean[f] + m
            error -= v * m
    # The last term keeps the arrays that were used by address alive.
    held = shift[0] + rows[0] + tiles[0, 0, 0] + book[0, 0] + bias[0] + part[0, 0]
    return centres, labels[:n], error / n, total / n, count.min(), held


def thorough(X, k):
    """Full-length k-means, for data whose local optima differ widely."""
    points = X.astype(np.float32)
    options = faiss.ClusteringParameters()
    options.niter = 100
    job = faiss.Clustering(X.shape[1], k, options)
    finder = faiss.IndexFlatL2(X.shape[1])
    job.train(points, finder)
    centres = faiss.vector_to_array(job.centroids).reshape(k, -1).astype(np.float64)
    labels = finder.assign(points, 1).ravel()
    gap = centres[labels]
    gap -= X
    return centres, labels, float(np.vdot(gap, gap)) / len(X)


F16 = ir.VectorType(ir.FloatType(), 16)


def fsplat(b, x):
    return b.shuffle_vector(b.insert_element(F16(None), x, I32(0)), F16(None), V(None))


def vector_call(b, name, *args):
    kind = ir.FunctionType(F16, [F16] * len(args))
    return b.call(cgutils.get_or_insert_function(b.module, kind, "llvm.%s.v16f32" % name), args)


@intrinsic
def load_tile(ctx, data, index, centre, tile, d):
    """Gathers 32 rows, centred and transposed, as floats. Row d gets the squared lengths."""

    def gen(c, b, sig, args):
        D = ir.VectorType(ir.DoubleType(), 16)
        index, tile, d = pointer(b, args[1], I64), pointer(b, args[3], F16), args[4]
        slot = lambda f, h: b.gep(tile, [b.add(b.mul(f, I64(2)), h)])
        low = V([i // 2 + 16 * (i % 2) for i in range(16)])
        high = V([8 + i // 2 + 16 * (i % 2) for i in range(16)])
        norm = cgutils.alloca_once(b, F16)
        with cgutils.for_range(b, I64(2)) as h:
            rows = [
                b.add(
                    args[0],
                    b.mul(b.load(b.gep(index, [b.add(b.mul(h.index, I64(16)), I64(i))])), b.mul(d, I64(8))),
                )
                for i in range(16)
            ]
            with cgutils.for_range(b, b.lshr(b.add(d, I64(15)), I64(4))) as r:
                f, last = b.mul(r.index, I64(16)), b.sub(d, I64(16))
                f = b.select(b.icmp_signed("<", f, last), f, last)
                read = lambda a: b.load(pointer(b, b.add(a, b.mul(f, I64(8))), D), align=1)
                m = read(args[2])
                x = [b.fptrunc(b.fsub(read(a), m), F16) for a in rows]
                for _ in range(4):
                    x = [b.shuffle_vector(x[i], x[i + 8], s) for i in range(8) for s in (low, high)]
                for i in range(16):
                    b.store(x[i], slot(b.add(f, I64(i)), h.index))
            b.store(F16(None), norm)
            with cgutils.for_range(b, d) as r:
                v = b.load(slot(r.index, h.index))
                b.store(vector_call(b, "fmuladd", v, v, b.load(norm)), norm)
            b.store(b.load(norm), slot(d, h.index))
        return c.get_dummy_value()

    return types.void(*[types.int64] * 5), gen


@intrinsic
def scan(ctx, tile, book, listed, m, d, work, out, slack):
    """Labels a tile with the nearest of m listed centroids (the list is padded to fours).

    Each listed centroid's slack becomes its least excess distance over the tile, unless slack is 0.
    """

    def gen(c, b, sig, args):
        f32 = ir.FloatType()
        tile, book, listed = pointer(b, args[0], F16), pointer(b, args[1], f32), pointer(b, args[2], I64)
        m, d = args[3:5]
        work, out, slack = pointer(b, args[5], F16), pointer(b, args[6], V), pointer(b, args[7], f32)
        at = lambda p, i, s, j: b.gep(p, [b.add(b.mul(i, I64(s)), I64(j))])
        top = [cgutils.alloca_once_value(b, F16([float("inf")] * 16)) for _ in range(2)]
        arg = [cgutils.alloca_once_value(b, V(None)) for _ in range(2)]
        acc = [[cgutils.alloca_once(b, F16) for _ in range(2)] for _ in range(4)]
        with cgutils.for_range(b, b.lshr(b.add(m, I64(3)), I64(2))) as g:
            ids = [b.load(at(listed, g.index, 4, j)) for j in range(4)]
            rows = [b.gep(book, [b.mul(i, b.add(d, I64(1)))]) for i in ids]
            for j in range(4):
                for h in range(2):
                    b.store(fsplat(b, b.load(b.gep(rows[j], [d]))), acc[j][h])
            with cgutils.for_range(b, d) as w:
                x = [b.load(at(tile, w.index, 2, h)) for h in range(2)]
                for j in range(4):
                    s = fsplat(b, b.load(b.gep(rows[j], [w.index])))
                    for h in range(2):
                        b.store(vector_call(b, "fmuladd", x[h], s, b.load(acc[j][h])), acc[j][h])
            for j in range(4):
                for h in range(2):
                    v, t = b.load(acc[j][h]), b.load(top[h])
                    b.store(v, at(work, g.index, 8, 2 * j + h))
                    less = b.fcmp_ordered("<", v, t)
                    b.store(b.select(less, v, t), top[h])
                    b.store(b.select(less, splat(b, b.trunc(ids[j], I32)), b.load(arg[h])), arg[h])
        for h in range(2):
            b.store(b.load(arg[h]), b.gep(out, [I64(h)]), align=1)
        with b.if_then(b.icmp_signed("!=", args[7], I64(0))):
            least = lambda p, q: b.select(b.fcmp_ordered("<", p, q), p, q)
            norm = [b.load(at(tile, d, 2, h)) for h in range(2)]

            def distance(v, h):
                v = b.fadd(v, norm[h])
                return vector_call(b, "sqrt", b.select(b.fcmp_ordered(">", v, F16(None)), v, F16(None)))

            best = [distance(b.load(top[h]), h) for h in range(2)]
            with cgutils.for_range(b, m) as r:
                v = least(*[b.fsub(distance(b.load(at(work, r.index, 2, h)), h), best[h]) for h in range(2)])
                for s in (8, 4, 2, 1):
                    v = least(v, b.shuffle_vector(v, v, V([i ^ s for i in range(16)])))
                b.store(b.extract_element(v, I32(0)), b.gep(slack, [b.load(b.gep(listed, [r.index]))]))
        return c.get_dummy_value()

    return types.void(*[types.int64] * 8), gen


@njit(**JIT)
def set_book(centres, book):
    """Rows of -2c followed by |c|^2."""
    k, d = centres.shape
    for j in range(k):
        t = 0.0
        for f in range(d):
            book[j, f] = -2 * centres[j, f]
            t += centres[j, f] * centres[j, f]
        book[j, d] = t


@njit(**JIT)
def recentre(gained, lost, count, centres, drift):
    """Moves the centroids to their means and returns the explained sum of squares."""
    k, d = centres.shape
    span = gained.shape[1]
    explained = 0.0
    for j in range(k):
        if count[j] == 0:
            continue
        r = 1.0 / count[j]
        moved = 0.0
        size = 0.0
        for f in range(span - 8):
            v = (gained[j, f] - lost[j, f]) * r
            moved += (v - centres[j, f]) ** 2
            size += v * v
            centres[j, f] = v
        for f in range(span - 8, d):
            v = (gained[j, f + span - d] - lost[j, f + span - d]) * r
            moved += (v - centres[j, f]) ** 2
            size += v * v
            centres[j, f] = v
        drift[j] = np.sqrt(moved) if moved > 1e-24 * size else 0.0
        explained += size * count[j]
    return explained


DRAWS = np.random.RandomState(1234).randint(0, 2**32, 8192, np.uint32) / 2.0**32


@njit(**JIT)
def refill(centres, mean, count, drift):
    """Gives each empty cluster half of another, drawn by size, as faiss does."""
    k, d = centres.shape
    size = count.astype(np.float64)
    spare = count.sum() - k
    used = 0
    for e in range(k):
        if size[e] != 0:
            continue
        j = 0
        while used < len(DRAWS) and DRAWS[used] * spare >= size[j] - 1:
            used += 1
            j = (j + 1) % k
        if used == len(DRAWS):
            return False
        used += 1
        jump, nudge = 0.0, 0.0
        for f in range(d):
            h = (centres[j, f] + mean[f]) * (1 - 2 * (f % 2)) / 1024
            jump += (centres[j, f] + h - centres[e, f]) ** 2
            nudge += h * h
            centres[e, f] = centres[j, f] + h
            centres[j, f] -= h
        drift[e] = np.sqrt(jump)
        drift[j] += np.sqrt(nudge)
        size[e] = size[j] / 2
        size[j] -= size[e]
    return True


@njit(**JIT)
def looks_diffuse(X, k):
    """Whether points lie much farther from the nearest of k others than from the mean."""
    n, d = X.shape
    near = 0.0
    mean = np.zeros(d)
    for s in range(k):
        x = X[s * n // k]
        for f in range(d):
            mean[f] += x[f] / k
    spread = 0.0
    for q in range(32):
        x = X[((2 * q + 1) * n // 64 + 7) % n]
        best = 1e300
        for s in range(k):
            y = X[s * n // k]
            t = 0.0
            for f in range(d):
                t += (x[f] - y[f]) ** 2
            best = min(best, t)
        near += best
        for f in range(d):
            spread += (x[f] - mean[f]) ** 2
    return near > 1.25 * spread


@njit(**JIT)
def lloyd(X, sample, seeds, tolerance):
    """Lloyd's iteration on a sample with distance bounds per tile, then one update on all points.

    The error is negative if an empty cluster could not be refilled.
    """
    n, d = X.shape
    k, m = len(seeds), len(sample)
    nt, span, size = (m + 31) // 32, d // 8 * 8 + 8, (d + 1) * 128
    centres = np.empty((k, d))
    mean = np.zeros(d)
    for j in range(k):
        mean += X[seeds[j]] / k
    for j in range(k):
        centres[j] = X[seeds[j]] - mean
    chosen = np.zeros(n, np.uint8)
    for i in sample:
        chosen[i] = 1
    order, rest = np.zeros(m + 33, np.int64), np.zeros(n - m + 33, np.int64)
    a = 0
    for i in range(n):
        order[a] = i
        rest[i - a] = i
        a += chosen[i]
    tiles, work = aligned(nt * size), aligned((k + 4) * 128)
    sums = aligned(2 * k * span * 8).view(np.float64).reshape(2, k, span)
    sums[:] = 0
    book = np.empty((k, d + 1), np.float32)
    everyone = np.minimum(np.arange(k + 4), k - 1)
    listed = np.zeros(k + 4, np.int64)
    labels, own, out = np.zeros(n, np.int32), np.zeros(nt * 32, np.int32), np.zeros(32, np.int32)
    count, drift = np.zeros(k, np.int64), np.zeros(k, np.float32)
    slack = np.zeros((nt, k), np.float32)
    px, pm, pt, pw, pb = address(X), address(mean), address(tiles), address(work), address(book)
    pg, po, pi, pe, pc, ps = (
        address(sums),
        address(out),
        address(order),
        address(everyone),
        address(listed),
        address(slack),
    )
    pl, pr = pg + k * span * 8, address(rest)

    total = 0.0
    set_book(centres, book)
    for t in range(nt):
        load_tile(px, pi + t * 256, pm, pt, d)
        scan(pt, pb, pe, k, d, pw, po, 0)
        for q in range(min(32, m - t * 32)):
            i, j = order[t * 32 + q], out[q]
            labels[i] = j
            count[j] += 1
            total += add_residual(px + i * d * 8, pm, pg + j * span * 8, d)

    before, calm, effort = 0.0, 0, 0
    for step in range(1, 101):
        explained = recentre(sums[0], sums[1], count, centres, drift)
        empty = count.min() == 0
        if empty and (step == 100 or not refill(centres, mean, count, drift)):
            return centres, labels, -1.0, 0.0
        set_book(centres, book)
        # Stop once the present rate of gain, kept up to step 100, would not matter.
        calm = calm + 1 if (explained - before) * (100 - step) <= tolerance * (total - explained) else 0
        if empty:
            calm = -3
        before = explained
        if calm >= 2 or step == 100:
            break
        regroup = step == 1 or ((step == 10 or step == 35) and effort > 8 * nt)
        if regroup:
            start = np.cumsum(count) - count
            for i in order[:m].copy():
                j = labels[i]
                order[start[j]] = i
                own[start[j]] = j
                start[j] += 1
            order[m:] = order[m - 1]
            slack[:] = 0
        effort = 0
        for t in range(nt):
            if regroup:
                load_tile(px, pi + t * 256, pm, pt + t * size, d)
            reach = np.float32(0)
            for j in range(k):
                reach = max(reach, drift[j] if slack[t, j] <= 0 else np.float32(0))
            c = 0
            motion = reach
            for j in range(k):
                s = slack[t, j] - drift[j] - reach
                slack[t, j] = s
                listed[c] = j
                c += s <= 0
            for q in range(c):
                motion += drift[listed[q]]
            if not regroup and (c <= 1 or motion == 0):
                continue
            for q in range(3):
                listed[c + q] = listed[c - 1]
            effort += c
            scan(pt + t * size, pb, pc, c, d, pw, po, ps + t * k * 4)
            for q in range(min(32, m - t * 32)):
                j, old = out[q], own[t * 32 + q]
                if j != old:
                    i = order[t * 32 + q]
                    own[t * 32 + q] = j
                    labels[i] = j
                    count[j] += 1
                    count[old] -= 1
                    add_residual(px + i * d * 8, pm, pg + j * span * 8, d)
                    add_residual(px + i * d * 8, pm, pl + old * span * 8, d)

    for t in range((n - m + 31) // 32):
        load_tile(px, pr + t * 256, pm, pt, d)
        scan(pt, pb, pe, k, d, pw, po, 0)
        for q in range(min(32, n - m - t * 32)):
            i, j = rest[t * 32 + q], out[q]
            labels[i] = j
            count[j] += 1
            total += add_residual(px + i * d * 8, pm, pg + j * span * 8, d)
    explained = recentre(sums[0], sums[1], count, centres, drift)
    # The last term keeps the arrays that were used by address alive.
    held = float(
        tiles[0] + work[0] + book[0, 0] + everyone[0] + listed[0] + out[0] + slack[0, 0] + order[0] + rest[0]
    )
    return centres + mean, labels, max(total - explained, 0.0) / n, held


def shuffled(n, seed):
    p = np.empty(n, np.int32)
    faiss.rand_perm(faiss.swig_ptr(p), n, seed)
    return p


class Solver:
    def solve(self, problem, **kwargs):
        X = np.require(problem["vectors"], np.float64, "CW")
        centres, labels, error = quantize(X, int(problem["k"]))
        return {"centroids": centres, "assignments": labels, "quantization_error": error}


def quantize(X, k, tolerance=0.0003):
    n, d = X.shape
    if HAS_VNNI and 48 <= d <= 4096 and k >= 16 and n >= 450 * k and looks_diffuse(X, k):
        centres, labels, error, spread, smallest, _ = online(X, k, 1.0, 0.18, 1.0, 0)
        # Diffuse, evenly divided data has local optima of nearly equal error.
        if error > 0.88 * spread and smallest * 8 * k > n:
            return centres, labels, error
    if d >= 16 and n > k:
        # The sample and the starting points are those of faiss's defaults.
        sample = shuffled(n, 1234)[: 256 * k] if n > 256 * k else np.arange(n, dtype=np.int32)
        centres, labels, error, _ = lloyd(X, sample, sample[shuffled(len(sample), 1235)[:k]], tolerance)
        if error >= 0:
            return centres, labels, error
    return thorough(X, k)


def compile_kernels():
    X = np.random.default_rng(0).random((1024, 48))
    looks_diffuse(X, 4)
    lloyd(X, np.arange(512, dtype=np.int32), np.arange(4, dtype=np.int32), 0.01)
    if HAS_VNNI:
        online(X, 4, 1.0, 0.18, 1.0, 0)


compile_kernels()

# [assumes] when k-means explains under 12% of the variance with no tiny cluster, a short mini-batch run is within 1% of a full run (empirical)
# [assumes] Lloyd's iteration does not gain over 1% more after two steps of negligible gain
# [changed] diffuse data uses 8-bit mini-batch k-means and one exact centroid update
# [changed] other data uses bounded Lloyd steps from faiss's sample and start, stops early, and updates once on all points
# [changed] labels are those before the last centroid update; the error is exact for them, in float64
# [changed] returns arrays instead of lists
