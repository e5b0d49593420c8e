"""ChaCha20-Poly1305 in one pass, written straight into the returned bytes object."""

import ctypes
import struct
import sys

import llvmlite.binding as llvm
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.poly1305 import Poly1305

P = (1 << 130) - 5
CLAMP = 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF
M32 = (1 << 32) - 1
M52 = (1 << 52) - 1

# Byte offsets in the 64-byte aligned parameter block that the kernel receives in rcx.
ACC, COUNT, STATE, FIRST, POWERS, PAD, STEP, SCRATCH = 0, 256, 384, 448, 512, 1184, 1208, 1216

# Two 16-block ChaCha states advance together. Their rows 0, 1 and 3 live in zmm0-23 and row 2
# in scratch memory. zmm24-27 hold Poly1305 sums, zmm28-30 message limbs, and zmm31 is a
# temporary that is live only within one item of an instruction list.


def _mem(offset):
    return f"zmmword ptr [rcx+{offset}]"


def _word(h, i):
    """Where word i of state h lives."""
    if 8 <= i < 12:
        return _mem(SCRATCH + 64 * (4 * h + i - 8))
    return f"zmm{12 * h + (i if i < 8 else i - 4)}"


def _rounds_code():
    """The twenty rounds on 32 blocks, one block per 32-bit lane."""
    c = []
    for h in (0, 1):
        for i in range(16):
            w, source = _word(h, i), f"dword ptr [rcx+{FIRST + 4 * i}]"
            if i == 12:
                c.append(f"vmovdqa64 {w}, {_mem(COUNT + 64 * h)}")
            elif 8 <= i < 12:
                c.append(f"vpbroadcastd zmm31, {source};vmovdqa64 {w}, zmm31")
            else:
                c.append(f"vpbroadcastd {w}, {source}")

    def quarter_rounds(indices):
        qs = [[_word(h, i) for i in q] for q in indices for h in (0, 1)]
        for s, t in ((16, 12), (8, 7)):
            c.extend(f"vpaddd {a}, {a}, {b}" for a, b, m, d in qs)
            c.extend(f"vpxord {d}, {d}, {a}" for a, b, m, d in qs)
            c.extend(f"vprold {d}, {d}, {s}" for a, b, m, d in qs)
            c.extend(
                f"vpaddd zmm31, {d}, {m};vmovdqa64 {m}, zmm31;vpxord {b}, {b}, zmm31" for a, b, m, d in qs
            )
            c.extend(f"vprold {b}, {b}, {t}" for a, b, m, d in qs)

    columns = [(i, i + 4, i + 8, i + 12) for i in range(4)]
    diagonals = [((i + 2) % 4, 4 + (i + 3) % 4, 8 + i, 12 + (i + 1) % 4) for i in range(4)]
    for k in range(10):
        # Columns 1 to 3 of the first round do not see the counter and come precomputed.
        quarter_rounds(columns if k else columns[:1])
        quarter_rounds(diagonals)
    return c


def _output_code():
    """Finish both states, transpose them and XOR 2048 bytes from r8 to r9."""
    c = [f"vmovdqa64 {_mem(SCRATCH + 512)}, zmm24"]
    spare = ["zmm24"]

    def shuffle(a, b, op0, op1, imm0="", imm1=""):
        t, spare[0] = spare[0], a
        c.append(f"{op0} {t}, {a}, {b}{imm0}")
        c.append(f"{op1} {b}, {a}, {b}{imm1}")
        return t, b

    free = [f"zmm{i}" for i in range(28, 32)]
    for h in (0, 1):
        x = [_word(h, i) for i in range(16)]
        for i in range(8, 12):
            reg = free.pop()
            c.append(f"vmovdqa64 {reg}, {x[i]}")
            x[i] = reg
        for i in range(16):
            term = _mem(COUNT + 64 * h) if i == 12 else f"dword ptr [rcx+{STATE + 4 * i}]{{1to16}}"
            c.append(f"vpaddd {x[i]}, {x[i]}, {term}")
        u = []
        for g in range(0, 16, 4):
            a, b = shuffle(x[g], x[g + 1], "vpunpckldq", "vpunpckhdq")
            d, e = shuffle(x[g + 2], x[g + 3], "vpunpckldq", "vpunpckhdq")
            u.append(
                shuffle(a, d, "vpunpcklqdq", "vpunpckhqdq") + shuffle(b, e, "vpunpcklqdq", "vpunpckhqdq")
            )
        op = "vshufi32x4"
        blocks = {}
        for j in range(4):
            a, b = shuffle(u[0][j], u[1][j], op, op, ", 68", ", 238")
            d, e = shuffle(u[2][j], u[3][j], op, op, ", 68", ", 238")
            rows = shuffle(a, d, op, op, ", 136", ", 221") + shuffle(b, e, op, op, ", 136", ", 221")
            for lane, reg in enumerate(rows):
                blocks[4 * lane + j] = reg
        for i in range(16):
            c.append(f"vpxord {blocks[i]}, {blocks[i]}, zmmword ptr [r8+{1024 * h + 64 * i}]")
            c.append(f"vmovdqu64 zmmword ptr [r9+{1024 * h + 64 * i}], {blocks[i]}")
        free = list(blocks.values())
    for h in (0, 1):
        c.append(f"vpbroadcastd zmm31, dword ptr [rcx+{STEP}]")
        c.append(f"vpaddd zmm31, zmm31, {_mem(COUNT + 64 * h)};vmovdqa64 {_mem(COUNT + 64 * h)}, zmm31")
    c.append(f"vmovdqa64 zmm24, {_mem(SCRATCH + 512)}")
    return c


def _poly_code(back):
    """Absorb the 1024 bytes at r9 - back into eight accumulators of radix 2^52."""

    def multiply(reg, entry, short=False):
        return [
            f"{op} zmm{24 + j + up}, zmm{reg}, qword ptr [rcx+{POWERS + 24 * entry + 8 * j}]{{1to8}}"
            for op, up in (("vpmadd52luq", 0), ("vpmadd52huq", 1))
            for j in range(2 if up and short else 3)
        ]

    c = ["vmovdqa64 zmm28, zmm24"]
    for i in range(3):
        c += [f"vpsrlq zmm31, zmm{28 + i}, 52", f"vpaddq zmm{29 + i}, zmm{25 + i}, zmm31"]
    c += [f"vpbroadcastq zmm{24 + i}, qword ptr [rcx+{PAD + 8 * i}]" for i in range(3)]
    c.append("vpxord zmm27, zmm27, zmm27")
    c = [";".join(c + multiply(31, 27))]
    for i in range(3):
        c += multiply(28 + i, 24 + i)
    for k in range(8):
        c.append(
            f"vmovdqu64 zmm29, zmmword ptr [r9-{back - 128 * k}];"
            f"vmovdqu64 zmm30, zmmword ptr [r9-{back - 128 * k - 64}]"
        )
        c += [
            "vpunpcklqdq zmm28, zmm29, zmm30",
            "vpunpckhqdq zmm30, zmm29, zmm30",
            "vpshrdq zmm29, zmm28, zmm30, 52",
            "vpsrlq zmm30, zmm30, 40",
        ]
        for i in range(3):
            c += multiply(28 + i, 3 * (7 - k) + i, i == 2)
    return c


def _interleave(*streams):
    keyed = [((i + 0.5) / len(s), line) for s in streams for i, line in enumerate(s)]
    return [line for _, line in sorted(keyed, key=lambda e: e[0])]


def _build(ahead=2048):
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    features = llvm.get_host_cpu_features()
    if sys.platform != "linux" or not all(features.get(f) for f in ("avx512f", "avx512ifma", "avx512vbmi2")):
        return None, None
    rounds, poly = _rounds_code(), _poly_code(2048) + _poly_code(1024)
    output = _output_code() + ["add r8, 2048", "add r9, 2048", "dec r10"]
    prefetch = (
        [f"prefetcht0 byte ptr [{r}+{ahead + 64 * i}]" for i in range(32) for r in ("r8", "r9")]
        if ahead
        else []
    )
    code = ["mov r8, rdi", "mov r9, rsi", "mov r10, rdx"]
    code += [f"vmovdqa64 zmm{24 + i}, {_mem(ACC + 64 * i)}" for i in range(4)]
    code += rounds + output + [".p2align 6", ".Lchunk:"]
    code += _interleave(rounds, poly, prefetch) + output + ["jnz .Lchunk"] + poly
    code += [f"vmovdqa64 {_mem(ACC + 64 * i)}, zmm{24 + i}" for i in range(4)]
    code.append("vzeroupper")
    text = "\\0A".join(code).replace(";", "\\0A")
    clobbers = ",".join(
        "~{%s}" % r for r in ["r8", "r9", "r10", "memory", "flags"] + [f"xmm{i}" for i in range(32)]
    )
    module = llvm.parse_assembly(f"""
define void @seal(i64 %src, i64 %dst, i64 %chunks, i64 %params) nounwind {{
  call void asm sideeffect inteldialect "{text}", "{{rdi}},{{rsi}},{{rdx}},{{rcx}},{clobbers}"(i64 %src, i64 %dst, i64 %chunks, i64 %params)
  ret void
}}""")
    module.triple = llvm.get_process_triple()
    machine = llvm.Target.from_triple(module.triple).create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=features.flatten()
    )
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    kind = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
    return engine, kind(engine.get_function_address("seal"))


_engine, _seal = _build()
_new_bytes = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi)
)
_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(("PyBytes_AsString", ctypes.pythonapi))
_layout = struct.Struct("<32Q64I88Q")


def _stream(key, nonce, block):
    return Cipher(algorithms.ChaCha20(key, block.to_bytes(4, "little") + nonce), None).encryptor()


def _horner(g, r, data):
    """Poly1305 over zero-padded data, with the last multiplication by r left pending."""
    for i in range(0, len(data), 16):
        g = (g * r + int.from_bytes(data[i : i + 16], "little") + (1 << 128)) % P
    return g


def _parameters(key, nonce, r, g):
    words = [0] * 32
    words[7], words[15], words[23] = g & M52, g >> 52 & M52, g >> 104
    state = list(struct.unpack("<16I", b"expand 32-byte k" + key + bytes(4) + nonce))
    words += range(1, 33)
    words += state
    for i in (1, 2, 3):
        a, b, c, d = state[i::4]
        for s, t in ((16, 12), (8, 7)):
            a = a + b & M32
            d ^= a
            d = (d << s | d >> 32 - s) & M32
            c = c + d & M32
            b ^= c
            b = (b << t | b >> 32 - t) & M32
        state[i::4] = a, b, c, d
    words += state
    # r^(8k) * 2^(52i) mod P for each limb i of each operand.
    r8, power, total = pow(r, 8, P), 1, 0
    for k in range(9):
        for i in range(3 if k < 8 else 4):
            v = (power << 52 * i) % P
            words += v & M52, v >> 52 & M52, v >> 104
        if k < 8:
            total += power
            power = power * r8 % P
    # The 2^128 bits of a chunk's blocks add up to a constant.
    v = (total << 128) % P
    words += v & M52, v >> 52 & M52, v >> 104, 32
    raw = (ctypes.c_char * (SCRATCH + 640))()
    block = (ctypes.c_uint64 * (SCRATCH // 8 + 72)).from_buffer(raw, -ctypes.addressof(raw) % 64)
    _layout.pack_into(block, 0, *words)
    return block


class Solver:
    def solve(self, problem, **kwargs):
        key, nonce, data = bytes(problem["key"]), bytes(problem["nonce"]), bytes(problem["plaintext"])
        aad = bytes(problem["associated_data"] or b"")
        if len(key) != 32 or len(nonce) != 12:
            raise ValueError("The key must have 32 bytes and the nonce 12.")
        n = len(data)
        if n >= 1 << 31:
            raise OverflowError("The plaintext is too long.")
        stream = _stream(key, nonce, 0)
        mac_key = stream.update(bytes(64))[:32]
        lengths = struct.pack("<QQ", len(aad), n)

        if _seal is None or n < 1 << 16 or len(aad) > 4096:
            out = stream.update(data)
            mac = Poly1305(mac_key)
            for part in (aad, bytes(-len(aad) % 16), out, bytes(-n % 16), lengths):
                mac.update(part)
            return {"ciphertext": out, "tag": mac.finalize()}

        r = int.from_bytes(mac_key[:16], "little") & CLAMP
        block = _parameters(key, nonce, r, _horner(0, r, aad))
        out = _new_bytes(None, n)
        dst = _address(out)
        _seal(data, dst, n >> 11, block)

        g = 0
        for lane in (0, 2, 4, 6, 1, 3, 5, 7):
            a, b, c, d = block[lane:32:8]
            g = (g * r + a + (b << 52) + (c << 104) + (d << 156)) % P
        done = n & -2048
        if done < n:
            tail = _stream(key, nonce, 1 + done // 64).update(data[done:])
            ctypes.memmove(dst + done, tail, n - done)
            g = _horner(g, r, tail)
        tag = _horner(g, r, lengths) * r % P + int.from_bytes(mac_key[16:], "little")
        return {"ciphertext": out, "tag": tag.to_bytes(17, "little")[:16]}


# [changed] Large inputs use a fused AVX-512 ChaCha20 and Poly1305 kernel; other inputs and processors use the library's two primitives.
# [changed] The ciphertext is written directly into its bytes object.
# [changed] Errors are raised with other messages and are not logged.
# [assumes] Key, nonce and plaintext are bytes-like; associated data is bytes-like or None.
