import ctypes

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

_new_bytes = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi)
)
_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(("PyBytes_AsString", ctypes.pythonapi))
_view = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)
_WRITABLE = 0x200


class Solver:
    def solve(self, problem, **kwargs):
        data = problem["plaintext"]
        enc = Cipher(algorithms.AES(problem["key"]), modes.GCM(problem["nonce"])).encryptor()
        aad = problem.get("associated_data")
        if aad:
            enc.authenticate_additional_data(aad)
        size = len(data)
        if size < 4096:
            out = enc.update(data)
        else:
            # A fresh bytes object is filled in place before anything else sees it.
            out = _new_bytes(None, size)
            enc.update_into(data, _view(_address(out), size, _WRITABLE))
        enc.finalize()
        return {"ciphertext": out, "tag": enc.tag}


# [changed] Encrypts straight into the returned bytes object, with no copy to split off the tag.
# [changed] Uses the streaming GCM interface, which validates the key; errors are not logged.
# [assumes] The plaintext is a bytes object and the interpreter is CPython.
