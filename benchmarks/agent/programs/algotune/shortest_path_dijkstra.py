import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
LANES = 128
FAR = 255
ITEMS = 24  # offset of ob_item in a CPython list
BYTES = ir.VectorType(I8, LANES)
WORD = types.int64

# One shared Python object for each byte distance; FAR stands for "no path".
VALUES = tuple(float(k) for k in range(FAR)) + (None,)
ADDRESSES = np.array([id(v) for v in VALUES], np.int64)
FLOAT, INT = id(float), id(int)

list_new = types.ExternalFunction("PyList_New", WORD(WORD))
list_append = types.ExternalFunction("PyList_Append", types.int32(WORD, WORD))
release = types.ExternalFunction("Py_DecRef", types.void(WORD))
as_double = types.ExternalFunction("PyLong_AsDouble", types.float64(WORD))


@intrinsic
def peek(ctx, address):
    def gen(c, b, s, a):
        return b.load(b.inttoptr(a[0], I64.as_pointer()))

    return WORD(WORD), gen


@intrinsic
def peek_float(ctx, address):
    def gen(c, b, s, a):
        return b.load(b.inttoptr(a[0], ir.DoubleType().as_pointer()))

    return types.float64(WORD), gen


@intrinsic
def poke(ctx, address, value):
    def gen(c, b, s, a):
        b.store(a[1], b.inttoptr(a[0], I64.as_pointer()))
        return c.get_dummy_value()

    return types.void(WORD, WORD), gen


@intrinsic
def relax(ctx, own, base, edges, count):
    """Lower LANES distances at `own` through `count` edges; True if any fell.

    An edge is (row offset << 8) | weight. Additions saturate at FAR.
    """

    def gen(c, b, s, a):
        kind = ir.FunctionType(BYTES, [BYTES, BYTES])
        add = cgutils.get_or_insert_function(b.module, kind, f"llvm.uadd.sat.v{LANES}i8")
        low = cgutils.get_or_insert_function(b.module, kind, f"llvm.umin.v{LANES}i8")
        where = b.inttoptr(a[0], BYTES.as_pointer())
        old = b.load(where, align=1)
        best = cgutils.alloca_once_value(b, old)
        first = b.inttoptr(a[2], I64.as_pointer())
        with cgutils.for_range(b, a[3]) as loop:
            e = b.load(b.gep(first, [loop.index]))
            w = b.insert_element(BYTES(ir.Undefined), b.trunc(e, I8), I32(0))
            w = b.shuffle_vector(w, w, ir.VectorType(I32, LANES)(None))
            row = b.inttoptr(b.add(a[1], b.lshr(e, I64(8))), BYTES.as_pointer())
            b.store(b.call(low, [b.load(best), b.call(add, [b.load(row, align=1), w])]), best)
        new = b.load(best)
        b.store(new, where, align=1)
        mask = ir.IntType(LANES)
        return b.icmp_unsigned("!=", b.bitcast(b.icmp_unsigned("!=", new, old), mask), mask(0))

    return types.boolean(WORD, WORD, WORD, WORD), gen


@njit("boolean(int64, float64[::1])")
def unpack(source, out):
    """Copy a list of plain floats and ints; False if it holds anything else."""
    items = peek(source + ITEMS)
    for k in range(out.size):
        item = peek(items + 8 * k)
        kind = peek(item + 8)
        if kind == FLOAT:
            out[k] = peek_float(item + 16)
        elif kind == INT:
            out[k] = as_double(item)
        else:
            return False
    return True


@njit("boolean(int64, float64[::1], float64[::1], float64[::1], int64[::1], int64)")
def byte_paths(n, weight, column, bounds, objects, result):
    """Append the distance rows to the list `result`; False if bytes cannot hold them."""
    if bounds.size != n + 1 or weight.size != column.size or bounds[0] != 0:
        return False
    start = np.zeros(n + 1, np.int64)
    for u in range(n):
        if not bounds[u] <= bounds[u + 1] <= weight.size:
            return False
    width = (n + LANES - 1) // LANES * LANES
    store = np.full(n * width + 64, FAR, np.uint8)
    shift = -np.int64(store.ctypes.data) & 63
    dist = store[shift : shift + n * width]
    base = np.int64(dist.ctypes.data)

    # Undirected edge set, with the lightest weight of each pair.
    pairs = np.empty((weight.size, 2), np.int32)
    m = 0
    for u in range(n):
        dist[u * width + u] = 0
        for k in range(int(bounds[u]), int(bounds[u + 1])):
            x = weight[k]
            if not (0 <= x < FAR and 0 <= column[k] < n):
                return False
            w = int(x)
            if w != x:
                return False
            v = int(column[k])
            known = dist[u * width + v]
            if w < known:
                if known == FAR:
                    pairs[m, 0] = u
                    pairs[m, 1] = v
                    m += 1
                    start[u + 1] += 1
                    start[v + 1] += 1
                dist[u * width + v] = w
                dist[v * width + u] = w
    for u in range(n):
        start[u + 1] += start[u]
    stop = start[:n].copy()
    edges = np.empty(2 * m, np.int64)
    for k in range(m):
        u = pairs[k, 0]
        v = pairs[k, 1]
        w = np.int64(dist[u * width + v])
        edges[stop[u]] = (v * width) << 8 | w
        stop[u] += 1
        edges[stop[v]] = (u * width) << 8 | w
        stop[v] += 1

    # Bellman-Ford from all sources at once. Early sweeps drop every edge
    # that is longer than a known path between its ends.
    first = np.int64(edges.ctypes.data)
    active = np.ones(width // LANES, np.bool_)
    sweep = 0
    while active.any():
        for block in range(active.size):
            if active[block]:
                at = base + block * LANES
                fell = False
                for u in range(n):
                    fell |= relax(at + u * width, at, first + 8 * start[u], stop[u] - start[u])
                active[block] = fell
        if sweep < 2:
            for u in range(n):
                kept = start[u]
                for k in range(start[u], stop[u]):
                    e = edges[np.uint64(k)]
                    edges[np.uint64(kept)] = e
                    kept += dist[np.uint64((e >> 8) + u)] >= (e & 255)
                stop[u] = kept
        sweep += 1

    # FAR must mean unreachable: both ends of each edge have to agree on it.
    for u in range(n):
        mine = dist[u * width : u * width + n]
        top = np.uint8(0)
        for j in range(n):
            top = max(top, mine[j])
        if top == FAR:
            for k in range(start[u], stop[u]):
                other = dist[edges[k] >> 8 :]
                overflow = False
                for j in range(n):
                    overflow |= (mine[j] == FAR) & (other[j] != FAR)
                if overflow:
                    return False

    # References are counted on one triangle, since the matrix is symmetric.
    uses = np.zeros(256, np.int64)
    for u in range(n):
        mine = dist[u * width : u * width + n]
        for j in range(u):
            uses[mine[j]] += 2
    uses[0] += n
    for k in range(256):
        poke(objects[k], peek(objects[k]) + uses[k])
    for u in range(n):
        row = list_new(n)
        if row == 0:
            raise MemoryError()
        items = peek(row + ITEMS)
        mine = dist[u * width : u * width + n]
        for j in range(n):
            poke(items + 8 * j, objects[mine[j]])
        failed = list_append(result, row)
        release(row)
        if failed:
            raise MemoryError()
    return True


def doubles(values):
    if type(values) is list:
        out = np.empty(len(values))
        if unpack(id(values), out):
            return out
    return np.array(values, dtype=np.float64)


class Solver:
    def __init__(self, **kwargs):
        pass

    def solve(self, problem, **kwargs):
        size = int(problem["shape"][0])
        weight = doubles(problem["data"])
        column = doubles(problem["indices"])
        bounds = doubles(problem["indptr"])
        rows = []
        if not byte_paths(size, weight, column, bounds, ADDRESSES, id(rows)):
            graph = csr_array((weight, column.astype(np.int32), bounds.astype(np.int32)), shape=(size, size))
            table = dijkstra(graph, directed=False)
            missing = np.isinf(table)
            if missing.any():
                table = table.astype(object)
                table[missing] = None
            rows = table.tolist()
        return {"distance_matrix": rows}


# [assumes] 64-bit CPython 3.11 object layout; a valid square CSR graph with non-negative weights.
# [changed] Small integer weights use SIMD Bellman-Ford on saturating bytes; other graphs use Dijkstra.
# [changed] Rows are built through the C API from shared Python floats instead of numpy scalars.
# [changed] Malformed input raises instead of giving an empty matrix.
