"""The quasi-energies of a driven spin chain, for 1,000 amplitudes of the drive in one call.

A Heisenberg chain lies in a magnetic field whose gradient changes sign every half period. Where
amplitude * PERIOD / 2 is a multiple of 2 pi, neighbours all but stop exchanging their spins, and
the quasi-energies collapse onto those of an Ising chain. Many are then degenerate, and eig_unitary
still gives orthonormal Floquet modes.

    python examples/floquet_sweep.py    # writes floquet_sweep.png
"""

import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

import lapilli

Array = NDArray[Any]

SPINS = 5
PERIOD = 1.0
PLOT = "floquet_sweep.png"

X, Y, Z = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]]) / 2


def at(site: int, spin: Array) -> Array:
    """An operator on one spin, as one on the whole chain."""
    return np.kron(np.kron(np.eye(2**site), spin), np.eye(2 ** (SPINS - 1 - site)))


def adjoint(a: Array) -> Array:
    return a.conj().swapaxes(-1, -2)


def propagators(hamiltonians: Array, duration: float) -> Array:
    """exp(-i H t) for each H."""
    energies, states = lapilli.eigh(hamiltonians)
    phases = np.exp(-1j * duration * energies)
    u: Array = (states * phases[:, None, :]) @ adjoint(states)
    return u


def floquet_operators(amplitudes: Array) -> Array:
    """The propagator over one period, for each amplitude."""
    chain = sum(at(j, s) @ at(j + 1, s) for j in range(SPINS - 1) for s in (X, Y, Z))
    drive = amplitudes[:, None, None] * sum(j * at(j, Z) for j in range(SPINS))
    return propagators(chain - drive, PERIOD / 2) @ propagators(chain + drive, PERIOD / 2)


def plot(amplitudes: Array, quasi_energies: Array) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        print("The plot needs matplotlib: pip install matplotlib", file=sys.stderr)
        return
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot(amplitudes, quasi_energies, color="tab:blue", linewidth=0.7)
    axes.set(title=f"A driven chain of {SPINS} spins", xlabel="amplitude", ylabel="quasi-energy")
    figure.savefig(PLOT, dpi=150)
    print(f"plot            {PLOT}")


def main(count: int = 1000) -> None:
    amplitudes = np.linspace(0, 30, count)
    u = floquet_operators(amplitudes)

    start = time.perf_counter()
    w, modes = lapilli.eig_unitary(u)
    seconds = time.perf_counter() - start
    quasi_energies = np.sort(-np.angle(w) / PERIOD)

    residual = np.abs(u @ modes - modes * w[:, None, :]).max()
    orthogonality = np.abs(adjoint(modes) @ modes - np.eye(2**SPINS)).max()
    print(f"matrices        {count} of order {2**SPINS}, in {1000 * seconds:.0f} ms")
    print(f"quasi-energies  {quasi_energies.min():.4f} to {quasi_energies.max():.4f}")
    print(f"residual        {residual:.1e}")
    print(f"orthogonality   {orthogonality:.1e}")
    if not (residual < 1e-12 and orthogonality < 1e-12):
        sys.exit("The Floquet modes are wrong: both errors should be below 1e-12.")
    plot(amplitudes, quasi_energies)


if __name__ == "__main__":
    main()
