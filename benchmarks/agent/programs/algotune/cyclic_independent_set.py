"""Greedy independent set in a strong power of a cycle, on bitsets.

A vertex's priority depends only on one residue modulo q - 2, so vertices are
visited class by class. Trailing coordinates index a bit, leading ones a word.
"""

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

I = types.int64
new_tuple = types.ExternalFunction("PyTuple_New", I(I))
new_int = types.ExternalFunction("PyLong_FromLongLong", I(I))
append = types.ExternalFunction("PyList_Append", types.int32(I, I))
release = types.ExternalFunction("Py_DecRef", types.void(I))
ITEMS = tuple.__basicsize__


@intrinsic
def set_item(typingctx, tup, pos, obj):
    """Py_INCREF(obj), then PyTuple_SET_ITEM(tup, pos, obj)."""

    def codegen(context, b, sig, args):
        t, p, o = args
        word = ir.IntType(64)
        count = b.inttoptr(o, word.as_pointer())
        b.store(b.add(b.load(count), word(1)), count)
        items = b.inttoptr(b.add(t, word(ITEMS)), word.as_pointer())
        b.store(o, b.gep(items, [p]))
        return context.get_dummy_value()

    return types.void(I, I, I), codegen


@njit(inline="always")
def wrap(x, m):
    return x - m if x >= m else x


@njit("void(int64, int64, int64)", error_model="numpy")
def greedy(q, n, out):
    """Append the chosen vertices to the list whose address is `out`."""
    m = max(q - 2, 1)
    cap = max(q - 3, 0)
    low, bits = 0, 1
    while low < n and bits * q <= 64:
        low += 1
        bits *= q
    high = n - low
    words = q**high

    buf = np.zeros(5 * m + q + bits * (2 + low) + words * (2 + high) + 3**high, np.int64)
    p = 0
    hist = buf[p:]
    p += m
    score = buf[p:]
    p += m
    by_res = buf[p:]
    p += m
    level = buf[p:]
    p += m
    tmp = buf[p:]
    p += m
    ints = buf[p:]
    p += q
    near = buf[p:]
    p += bits
    bit_res = buf[p:]
    p += bits
    bit_dig = buf[p:]
    p += bits * low
    taken = buf[p:]
    p += words
    word_res = buf[p:]
    p += words
    word_dig = buf[p:]
    p += words * high
    around = buf[p:]

    # Distribution of the offsets modulo m, then each residue's priority.
    hist[0] = 1
    w = 1 % m
    for _ in range(n):
        for s in range(m):
            tmp[s] = hist[s]
            hist[s] = 0
        step = wrap(2 * w, m)
        shift = w
        for v in range(1, n):
            shift = wrap(shift + step, m)
            for s in range(m):
                hist[wrap(s + shift, m)] += tmp[s]
        w = step
    for r in range(m):
        for s in range(m):
            score[r] += hist[s] * wrap(r + s, m)

    # Digits, residues and neighbour masks, one coordinate at a time.
    w = 1 % m
    near[0] = 1
    size = 1
    for k in range(low):
        for d in range(q - 1, -1, -1):
            add = min(d, cap) * w % m
            up = wrap(d + 1, q) * size
            down = wrap(d + q - 1, q) * size
            for b in range(size):
                j = d * size + b
                x = near[b]
                near[j] = (x << (d * size)) | (x << up) | (x << down)
                bit_res[j] = wrap(bit_res[b] + add, m)
                for c in range(k):
                    bit_dig[j * low + c] = bit_dig[b * low + c]
                bit_dig[j * low + k] = d
        size *= q
        w = wrap(2 * w, m)
    for b in range(bits):
        by_res[bit_res[b]] |= 1 << b
    size = 1
    for k in range(high):
        for d in range(q - 1, -1, -1):
            add = min(d, cap) * w % m
            for b in range(size):
                j = d * size + b
                word_res[j] = wrap(word_res[b] + add, m)
                for c in range(k):
                    word_dig[j * high + c] = word_dig[b * high + c]
                word_dig[j * high + k] = d
        size *= q
        w = wrap(2 * w, m)

    for d in range(q):
        ints[d] = new_int(d)
    failed = False
    while not failed:
        top = -1
        for r in range(m):
            top = max(top, score[r])
        if top < 0:
            break
        # level[s]: the bits of top priority in a word of residue s.
        for s in range(m):
            level[s] = 0
        for r in range(m):
            if score[r] == top:
                score[r] = -1
                for s in range(m):
                    level[s] |= by_res[wrap(r + m - s, m)]
        for i in range(words):
            free = level[word_res[i]] & ~taken[i]
            if free == 0:
                continue
            blocked = 0
            while free != 0:
                b = trailing_zeros(free)
                blocked |= near[b]
                free &= ~blocked
                t = new_tuple(n)
                if t == 0:
                    failed = True
                    break
                for c in range(high):
                    set_item(t, high - 1 - c, ints[np.uint64(word_dig[np.uint64(i * high + c)])])
                for c in range(low):
                    set_item(t, n - 1 - c, ints[np.uint64(bit_dig[np.uint64(b * low + c)])])
                if append(out, t) != 0:
                    failed = True
                release(t)
            # Block the picks' neighbours in every adjacent word.
            around[0] = i
            taken[i] |= blocked
            count, stride = 1, 1
            for c in range(high):
                d = word_dig[i * high + c]
                up = (wrap(d + 1, q) - d) * stride
                down = (wrap(d + q - 1, q) - d) * stride
                for j in range(count):
                    a = around[j]
                    around[np.uint64(count + j)] = a + up
                    around[np.uint64(2 * count + j)] = a + down
                    taken[np.uint64(a + up)] |= blocked
                    taken[np.uint64(a + down)] |= blocked
                count *= 3
                stride *= q
    for d in range(q):
        release(ints[d])
    if failed:
        raise MemoryError()


_run = greedy.overloads[greedy.signatures[0]].entry_point


class Solver:
    def solve(self, problem, **kwargs):
        q, n = problem
        out = []
        _run(int(q), int(n), id(out))
        return out


# [changed] Priorities come from a histogram of residues modulo q - 2, built by convolution.
# [changed] The greedy pass runs on bitsets, one priority level at a time, in the same order.
# [changed] Tuples of Python ints are built in compiled code through the CPython API.
# [assumes] The cycle has at least one node and the exponent is not negative.
# [assumes] 64-bit CPython 3.11 object layout.
