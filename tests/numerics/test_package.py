import math
import subprocess
import sys

import pytest

import numerics as nm


def test_importing_numerics_loads_no_slow_library():
    code = "import sys, numerics; print(sorted({'matplotlib', 'pandas', 'scipy', 'sympy'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_infinitely_many_modes_may_be_written_as_inf():
    assert nm.PowerLaw(2, 1.5, math.inf) == nm.PowerLaw(2, 1.5)


@pytest.mark.parametrize("value", ["no", None, 2])
def test_a_switch_must_be_true_or_false(value):
    with pytest.raises(ValueError, match="shared_order must be True or False"):
        nm.SGD(0.1, 4, shared_order=value)
    with pytest.raises(ValueError, match="shared_noise must be True or False"):
        nm.Model(nm.PowerLaw(2, 1.5), 8, 8, shared_noise=value)
