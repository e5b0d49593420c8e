import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

NO_ARC = 16000
MAX_COST = 4000
MAX_PRICE = 7000
I16 = ir.IntType(16)
I32 = ir.IntType(32)
I64 = ir.IntType(64)
VEC = ir.VectorType(I16, 64)


def _pointer(ctx, b, ty, arr, offset):
    data = ctx.make_array(ty)(ctx, b, arr).data
    return b.bitcast(b.gep(data, [offset]), VEC.as_pointer())


def _shifted(ctx, b, sig, args):
    """Load 64 lanes of the first array and add the last argument to each."""
    row = b.load(_pointer(ctx, b, sig.args[0], args[0], args[1]), align=2)
    one = b.insert_element(ir.Constant(VEC, None), b.trunc(args[4], I16), I32(0))
    return b.add(row, b.shuffle_vector(one, one, ir.Constant(ir.VectorType(I32, 64), None)))


@intrinsic
def equal_bits(tc, a, i, c, j, x):
    """Bit k is set when a[i + k] + x == c[j + k]."""

    def gen(ctx, b, sig, args):
        other = b.load(_pointer(ctx, b, sig.args[2], args[2], args[3]), align=2)
        return b.bitcast(b.icmp_signed("==", _shifted(ctx, b, sig, args), other), I64)

    return types.int64(a, types.int64, c, types.int64, types.int64), gen


@intrinsic
def lower(tc, a, i, c, j, x):
    """c[j + k] = min(c[j + k], a[i + k] + x) for 64 lanes."""

    def gen(ctx, b, sig, args):
        ptr = _pointer(ctx, b, sig.args[2], args[2], args[3])
        old = b.load(ptr, align=2)
        new = _shifted(ctx, b, sig, args)
        b.store(b.select(b.icmp_signed("<", new, old), new, old), ptr, align=2)
        return ctx.get_dummy_value()

    return types.void(a, types.int64, c, types.int64, types.int64), gen


@intrinsic
def lowest_bit(tc, x):
    def gen(ctx, b, sig, args):
        return b.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), gen


@njit
def general(cap, cost, s, t, flow):
    """Successive shortest paths, for real costs and antiparallel arcs."""
    n = len(cap)
    flow[:] = 0.0
    price = np.zeros(n)
    prev = np.zeros(n, np.int64)
    while True:
        dist = np.full(n, np.inf)
        done = np.zeros(n, np.bool_)
        dist[s] = 0.0
        while True:
            u = -1
            best = np.inf
            for v in range(n):
                if not done[v] and dist[v] < best:
                    best = dist[v]
                    u = v
            if u < 0:
                return
            if u == t:
                break
            done[u] = True
            for v in range(n):
                if done[v]:
                    continue
                if flow[v, u] > 0:
                    c = -cost[v, u]
                elif flow[u, v] < cap[u, v]:
                    c = cost[u, v]
                else:
                    continue
                d = best + max(0.0, c + price[u] - price[v])
                if d < dist[v]:
                    dist[v] = d
                    prev[v] = u
        for v in range(n):
            price[v] += min(dist[v], dist[t])
        amount = np.inf
        v = t
        while v != s:
            u = prev[v]
            amount = min(amount, flow[v, u] if flow[v, u] > 0 else cap[u, v] - flow[u, v])
            v = u
        v = t
        while v != s:
            u = prev[v]
            if flow[v, u] > 0:
                flow[v, u] -= amount
            elif cap[u, v] - flow[u, v] <= amount:
                flow[u, v] = cap[u, v]
            else:
                flow[u, v] += amount
            v = u


@njit(error_model="numpy")
def primal_dual(cap, cost, s, t, flow):
    """Blocking flows on bitsets of tight arcs. False if the input is out of range."""
    n = len(cap)
    W = (n + 63) >> 6
    N = W * 64
    arc = np.empty(n * N, np.int16)
    rows = arc.reshape(n, N)
    bad = False
    for u in range(n):
        for v in range(n):
            c = cost[u, v]
            k = np.int32(min(max(c, 0.0), float(MAX_COST)))
            bad |= np.float64(k) != c
            rows[u, v] = np.int16(k) if cap[u, v] > 0 else np.int16(NO_ARC)
        for v in range(N - n):
            rows[u, np.uint64(n + v)] = NO_ARC
    if bad:
        return False
    price = np.zeros(N, np.int16)
    near = np.empty(N, np.int16)
    tight = np.empty((n, W), np.int64)
    fresh = np.zeros(n, np.bool_)
    layer = np.empty((n + 2, W), np.int64)
    seen = np.empty(W, np.int64)
    queue = np.empty(n, np.int64)
    path = np.empty(n + 1, np.int64)
    tw = t >> 6
    tb = 1 << (t & 63)
    while True:
        # Breadth-first layers; rows of tight arcs are built on first use.
        for w in range(W):
            seen[w] = 0
        seen[s >> 6] = 1 << (s & 63)
        queue[0] = s
        head = 0
        tail = 1
        depth = 0
        found = False
        while head < tail:
            depth += 1
            for q in range(head, tail):
                u = queue[q]
                if not fresh[u]:
                    fresh[u] = True
                    for w in range(W):
                        tight[u, w] = equal_bits(arc, u * N + w * 64, price, w * 64, price[u])
            end = tail
            for w in range(W):
                x = 0
                for q in range(head, end):
                    x |= tight[np.uint64(queue[q]), w]
                x &= ~seen[w]
                seen[w] |= x
                layer[depth, w] = x
                while x:
                    queue[np.uint64(tail)] = w * 64 + lowest_bit(x)
                    tail += 1
                    x &= x - 1
            head = end
            if seen[tw] & tb:
                found = True
                break
        if not found:
            # Raise the prices beyond the cut by its smallest slack.
            near[:] = NO_ARC
            for q in range(tail):
                u = queue[q]
                for w in range(W):
                    lower(arc, u * N + w * 64, near, w * 64, price[u])
            for q in range(tail):
                near[queue[q]] = NO_ARC
            step = NO_ARC
            for v in range(n):
                step = min(step, near[v] - price[v] if near[v] < NO_ARC else NO_ARC)
            if step == NO_ARC:
                return True
            if price[t] + step > MAX_PRICE:
                return False
            for v in range(n):
                price[v] += step
            for q in range(tail):
                price[queue[q]] -= step
            fresh[:] = False
            continue
        for w in range(W):
            layer[depth, w] = 0
        layer[depth, tw] = tb
        # Drop nodes that cannot reach the sink through the layers.
        for d in range(depth - 1, 0, -1):
            for w in range(W):
                x = layer[d, w]
                keep = 0
                while x:
                    u = np.uint64(w * 64 + lowest_bit(x))
                    y = 0
                    for z in range(W):
                        y |= tight[u, z] & layer[d + 1, z]
                    keep |= (x & -x) if y else 0
                    x &= x - 1
                layer[d, w] = keep
        path[0] = s
        d = 0
        while d >= 0:
            u = path[d]
            if d < depth:
                v = -1
                for w in range(W):
                    x = tight[u, w] & layer[d + 1, w]
                    if x:
                        v = w * 64 + lowest_bit(x)
                        break
                if v < 0:
                    layer[d, u >> 6] &= ~(1 << (u & 63))
                    d -= 1
                else:
                    d += 1
                    path[d] = v
                continue
            amount = np.inf
            for i in range(depth):
                u = path[i]
                v = path[i + 1]
                if cap[u, v] > 0:
                    if cap[v, u] > 0:
                        return False
                    amount = min(amount, cap[u, v] - flow[u, v])
                else:
                    amount = min(amount, flow[v, u])
            for i in range(depth - 1, -1, -1):
                u = path[i]
                v = path[i + 1]
                if cap[u, v] > 0:
                    full = cap[u, v] - flow[u, v] <= amount
                    flow[u, v] = cap[u, v] if full else flow[u, v] + amount
                else:
                    full = flow[v, u] <= amount
                    flow[v, u] -= amount
                rows[v, u] = -rows[u, v]
                tight[v, u >> 6] |= 1 << (u & 63)
                if full:
                    rows[u, v] = NO_ARC
                    tight[u, v >> 6] &= ~(1 << (v & 63))
                    d = i


class Solver:
    def solve(self, problem, **kwargs):
        cap = np.ascontiguousarray(problem["capacity"], dtype=np.float64)
        cost = np.ascontiguousarray(problem["cost"], dtype=np.float64)
        s, t, n = int(problem["s"]), int(problem["t"]), len(cap)
        flow = np.zeros((n, n))
        if s != t and 0 <= s < n and 0 <= t < n:
            if not primal_dual(cap, cost, s, t, flow):
                general(cap, cost, s, t, flow)
        return flow


# [assumes] Costs are non-negative, capacities are finite, and both matrices are n by n.
# [changed] Compiled primal-dual method, with successive shortest paths for other costs.
# [changed] Minimises the given costs; the reference's call reads the absent attribute 'weight' and ignores them.
# [changed] Returns a float64 array instead of a list of lists.
