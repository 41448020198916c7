import os
import subprocess
import sys

import pytest

CODE = """
from ppsom.crypto.compiled import kernel

@kernel(fastmath=True)
def twice(x):
    return 2 * x

print(twice(21))
"""


@pytest.mark.parametrize("writable", [True, False])
def test_a_kernel_is_kept_where_it_can_be_and_runs_either_way(tmp_path, writable):
    (tmp_path / "loop.py").write_text(CODE)
    if not writable:  # a file in a folder's place stops even root
        (tmp_path / "__pycache__").touch()
    home = str(tmp_path / "loop.py" / "home")
    env = {**os.environ, "HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    done = subprocess.run([sys.executable, tmp_path / "loop.py"], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("42\n", "")
    assert bool(list(tmp_path.rglob("*.nbi"))) == writable


def test_kept_code_runs_without_the_compiler_and_can_still_be_called_from_new_code(tmp_path):
    (tmp_path / "loop.py").write_text(
        "import numpy, sys\n"
        "from ppsom.crypto.compiled import kernel\n"
        "@kernel\n"
        "def ones(count):\n    return numpy.ones(count)\n"
        "@kernel\n"
        "def twos(count):\n    return 2 * ones(count)\n"
        "print(ones(3).sum(), 'numba.np.linalg' in sys.modules)\n"
        "if sys.argv[1:]:\n    print(twos(3).sum())\n"
    )
    printed = [
        subprocess.run([sys.executable, tmp_path / "loop.py", *more], capture_output=True, text=True).stdout
        for more in ([], ["twos"])
    ]
    assert printed == ["3.0 True\n", "3.0 False\n6.0\n"]
