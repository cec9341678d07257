"""lapilli.dask and examples/dask_sweep.py"""

import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import lapilli
from support import DEVICE, SIMULATED, general, hermitian, needs_gpu, positive_definite, random

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

from lapilli.dask import DevicePlugin, map_stack  # noqa: E402

EXAMPLE = str(Path(__file__).resolve().parents[2] / "examples" / "dask_sweep.py")

not_simulated = pytest.mark.skipif(SIMULATED, reason="too slow on the simulated device")


@pytest.fixture
def here():
    with dask.config.set(scheduler="synchronous"):
        yield


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize(
    ("function", "arrays", "options"),
    [
        (lapilli.cholesky, [positive_definite(4, "complex64", (2, 3))], {"lower": True}),
        (lapilli.det, [general(4, batch=(5,))], {}),
        (lapilli.slogdet, [general(4, batch=(5,))], {}),
        (lapilli.lu_factor, [general(4, batch=(5,))], {}),
        (lapilli.eig, [general(4, batch=(5,))], {}),
        (lapilli.eigh, [hermitian(4, batch=(5,))], {"subset_by_index": (0, 1)}),
        (lapilli.svd, [general(5, 3, batch=(3,))], {"full_matrices": False}),
        (lapilli.qr, [general(5, 3, batch=(3,))], {"mode": "r"}),
        (lapilli.lstsq, [general(5, 3, batch=(3,)), random((3, 5, 2))], {}),
        (lapilli.solve, [general(4, batch=(3, 1)), random((2, 4, 3))], {}),
        (lapilli.solve, [general(4, batch=(3,)), random((4,))], {}),
        (lapilli.solve, [general(4), random((3, 4, 2))], {}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
@pytest.mark.parametrize("cut", [False, True], ids=["whole", "cut"])
def test_chunks_give_what_one_call_does(function, arrays, options, cut):
    chunked = [da.from_array(a, 2 if cut else (2,) * (a.ndim - 2) + a.shape[-2:]) for a in arrays]
    lazy = map_stack(function, *chunked, **options)
    expected = function(*arrays, **options)
    assert isinstance(lazy, tuple) == isinstance(expected, tuple)
    for promised, wanted in zip(as_tuple(lazy), as_tuple(expected), strict=True):
        assert (promised.shape, promised.dtype) == (wanted.shape, wanted.dtype)
        np.testing.assert_allclose(promised.compute(), wanted, rtol=1e-6, atol=1e-12)


@pytest.mark.usefixtures("here")
def test_a_failure_names_its_place_in_the_stack():
    a = positive_definite(3, batch=(2, 6))
    a[1, 5, 2, 2] = -1
    with pytest.raises(lapilli.LinAlgError, match=r"starts at \[1, 4\].*a\[0, 1\]") as caught:
        map_stack(lapilli.cholesky, da.from_array(a, (1, 2, 3, 3))).compute()
    assert (caught.value.index, caught.value.info) == ((1, 5), 3)


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((3, 3), {}, "at least three dimensions"),
        ((2, 3, 4), {}, "square"),
        ((2, 3, 3), {"overwrite_a": True}, "cannot be overwritten"),
        ((2, 3, 3), {"subset_by_value": (0, 1)}, "would differ in shape"),
    ],
)
def test_bad_input_is_refused_before_any_work(shape, options, words):
    with pytest.raises(ValueError, match=words):
        map_stack(lapilli.eigh, da.zeros(shape), **options)


# ---- On a cluster --------------------------------------------------------------------------------


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def devices_of(client):
    def default_device():
        return lapilli._lanes.lane_for(None).device

    return sorted(client.run(default_device).values())


@needs_gpu
def test_workers_take_devices_in_turn(client):
    client.register_plugin(DevicePlugin(f"{DEVICE},cpu"))
    assert devices_of(client) == ["cpu", DEVICE]
    client.unregister_worker_plugin(DevicePlugin.name)
    assert devices_of(client) == [DEVICE, DEVICE]
    with pytest.raises(lapilli.DeviceError, match="cuda:99"):
        client.register_plugin(DevicePlugin("cuda:99"))


@needs_gpu
def test_a_sweep_survives_the_death_of_a_worker(client, tmp_path):
    devices = ["cuda:1", "cuda:2"] if SIMULATED else [DEVICE, DEVICE]
    client.register_plugin(DevicePlugin(",".join(devices)))
    before = set(client.run(os.getpid).values())
    fuse = tmp_path / "fuse"
    fuse.touch()

    def die_half_way(chunk, block_id):
        if block_id[0] == 6 and fuse.exists():
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    a = hermitian(6, "complex128", (48,))
    stack = da.from_array(a, (4, 6, 6)).map_blocks(die_half_way, meta=a[:0])
    w, v = client.compute(map_stack(lapilli.eigh, stack), sync=True)
    in_one_process = [lapilli.eigh(chunk) for chunk in np.split(a, 12)]
    assert np.array_equal(w, np.concatenate([pair[0] for pair in in_one_process]))
    assert np.array_equal(v, np.concatenate([pair[1] for pair in in_one_process]))

    client.wait_for_workers(2, timeout=60)
    assert len(before & set(client.run(os.getpid).values())) == 1
    for _ in range(600):  # a new worker is counted before its plugins have started
        if devices_of(client) == devices:
            break
        time.sleep(0.1)
    assert devices_of(client) == devices


# ---- The example ---------------------------------------------------------------------------------


@not_simulated
def test_the_example_runs_without_arguments():
    result = subprocess.run([sys.executable, EXAMPLE], capture_output=True, text=True, timeout=200)
    assert (result.returncode, "residual" in result.stdout) == (0, True), result.stderr


@not_simulated
@pytest.mark.usefixtures("here")
def test_a_bad_residual_fails_the_example(monkeypatch):
    solve = lapilli.eigh
    monkeypatch.setattr(lapilli, "eigh", lambda a, **options: solve(-a, **options))
    with pytest.raises(SystemExit, match="wrong"):
        runpy.run_path(EXAMPLE)["sweep"](samples=2)
