"""Two small projects: a Python package of several modules, and a C kernel that is built with make."""

import sys
from pathlib import Path

PACKAGE = {
    "src/quad/__init__.py": "from quad.rule import integrate\n",
    "src/quad/nodes.py": "OFFSET = 0.0  # tune 0.0,0.25,0.5\n\n\ndef nodes(n):\n"
    "    return [(i + OFFSET) / n for i in range(n)]\n",
    "src/quad/rule.py": "from quad.nodes import nodes\n\n\ndef integrate(f, n):\n"
    "    return sum(map(f, nodes(n))) / n\n",
    "bench.py": "import math, sys\nimport quad\n\nrate = float(sys.argv[1])\n"
    "found = quad.integrate(lambda x: math.exp(rate * x), 8)\n"
    "print('error:', abs(found - math.expm1(rate) / rate))\n",
    "tests/check.py": "import quad\n\nassert abs(quad.integrate(lambda x: 1, 5) - 1) < 1e-12\n",
}
PYTHON = f"{sys.executable} -S"
PACKAGE_OPTIONS = {
    "edit": "src/**/*.py",
    "measure": f"{PYTHON} bench.py 1",
    "metric": "error",
    "minimise": True,
    "check": f"{PYTHON} tests/check.py",
    "test": f"{PYTHON} bench.py 2",
}
KERNEL = {
    "Makefile": "bench: main.o kernel.o\n\t$(CC) -o $@ $^\nkernel.o: kernel.h\n",
    "kernel.h": "#define PASSES 40 // tune 1,40\nlong total(long n);\n",
    "kernel.c": '#include "kernel.h"\nlong total(long n) {\n  long sum = 0;\n'
    "  for (int pass = 0; pass < PASSES; pass++) {\n    sum = 0;\n"
    "    for (long i = 0; i < n; i++) sum += i % 7;\n  }\n  return sum;\n}\n",
    "main.c": "#include <stdio.h>\nlong total(long n);\n"
    'int main(void) { printf("%ld\\n", total(3500000)); }\n',
    "expected.txt": "10500000\n",
}
KERNEL_OPTIONS = {
    "edit": ["kernel.c", "kernel.h"],
    "measure": "make -s && ./bench > out.txt",
    "metric": "time",
    "check": "cmp out.txt expected.txt",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
