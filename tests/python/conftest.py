import os

import pytest

# JAX would otherwise take most of the GPU's memory for itself.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

pytest.register_assert_rewrite("support", "tour")


def pytest_report_header():
    from support import DEVICE, SIMULATED

    return f"lapilli device: {DEVICE}{' (simulated)' if SIMULATED else ''}"
