import subprocess
import sys


def test_importing_numerics_loads_no_slow_library():
    code = "import sys, numerics; print(sorted({'matplotlib', 'pandas', 'scipy', 'sympy'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
