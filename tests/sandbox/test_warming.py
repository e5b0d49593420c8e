import os
import subprocess
import sys

import pytest

SCRIPT = """\
import os
from numsearch.sandbox import warming

def note(number, parent):
    if number == 4 and os.getpid() != parent:
        raise RuntimeError
    os.write(1, b"%s %d\\n" % (b"caller" if os.getpid() == parent else b"helper", number))

warming._COMPILED_SECONDS = {threshold}
warming.warm([("__main__", "note", (number, os.getpid())) for number in range(5)])
"""


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize(("threshold", "helped"), [(-1, ["3"]), (1e9, [])])
def test_a_helper_starts_only_if_compiling_is_needed_and_the_caller_still_makes_every_call(threshold, helped):
    command = [sys.executable, "-c", SCRIPT.format(threshold=threshold)]
    lines = [line.split() for line in subprocess.check_output(command, text=True).splitlines()]
    assert [number for who, number in lines if who == "caller"] == list("01234")
    assert [number for who, number in lines if who == "helper"] == helped
    assert lines[-2:] == [["caller", "3"], ["caller", "4"]]
