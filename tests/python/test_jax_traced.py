"""The functions under jit, vmap and the derivatives of JAX, on its default device."""

import numpy as np
import pytest

import lapilli
from lapilli._traced import cholesky_gradient
from support import SIMULATED, general, positive_definite, random, run_python
from traced_cases import CASES, DIFFERENTIABLE, NO_DERIVATIVE, assert_same, each

jax = pytest.importorskip("jax")
check_grads = pytest.importorskip("jax.test_util").check_grads
jnp = jax.numpy

pytestmark = pytest.mark.skipif(SIMULATED, reason="arrays cannot lie on the simulated device")


@pytest.fixture(autouse=True)
def double_precision_and_quick_compiling():
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    with jax.enable_x64():
        yield
    jax.config.update("jax_disable_most_optimizations", before)


def values(found):
    return [np.asarray(x) for x in found]


def check_to_second_order(case, dtype, modes):
    def function(*arrays):
        return tuple(x for x in case(*arrays) if jnp.issubdtype(x.dtype, jnp.inexact))

    check_grads(jax.jit(function), tuple(case.inputs(dtype)), 2, modes, eps=1e-6)


@each({name: case for name, case in DIFFERENTIABLE.items() if "," not in name})
def test_real_derivatives_in_both_modes(case):
    check_to_second_order(case, "float64", ["fwd", "rev"])


@each(DIFFERENTIABLE)
def test_complex_derivatives(case):
    """Reverse mode is made from forward mode, and so tests both."""
    check_to_second_order(case, "complex128", ["rev"])


def test_derivatives_of_cholesky_by_halves(monkeypatch):
    """At an order that no other test has compiled."""
    monkeypatch.setattr(cholesky_gradient, "HALVES_FROM", 4)
    function, a = jax.jit(lapilli.cholesky), positive_definite(5, "complex128")
    assert "split" in str(jax.make_jaxpr(lambda a: jax.jvp(function, [a], [a]))(a))
    check_grads(function, [a], 2, ["rev"], eps=1e-6)


@each(CASES)
@jax.default_matmul_precision("highest")  # for the cases' own products, on a GPU
def test_jit_and_vmap(case):
    a, *others = case.inputs("complex64")
    members = [a, a.conj()]
    found = jax.jit(jax.vmap(lambda a: case(a, *others), in_axes=-1))(np.stack(members, -1))
    for k, member in enumerate(members):
        assert_same([x[k] for x in values(found)], case(jnp.asarray(member), *others))


@pytest.mark.parametrize("name", ["det", "lu_factor", "lstsq", "eigvals"])
def test_gradients_without_double_precision(name):
    def gradient(dtype):
        a, *others = CASES[name].inputs(dtype)
        return jax.jit(jax.grad(lambda a: abs(CASES[name](a, *others)[0]).sum()))(a)

    with jax.enable_x64(False):
        found = gradient("float32")
    assert found.dtype == "float32"
    np.testing.assert_allclose(found, gradient("float64"), atol=2e-5)


def test_a_hessian_without_jit_is_that_of_jax():
    def hessian(library):
        return jax.hessian(lambda a: library.solve(a, b).sum() + library.slogdet(a)[1])(general(2))

    b = random((2,))
    np.testing.assert_allclose(hessian(lapilli), hessian(jnp.linalg), atol=1e-13)


def test_only_the_pivots_are_mapped():
    c, pivots, b = general(3), np.array([[2, 2, 2], [1, 2, 2]]), random((3,))

    def solve(piv):
        return lapilli.lu_solve((c, piv), b)

    assert_same(values(jax.vmap(solve)(pivots)), map(solve, pivots))


def test_a_gradient_takes_one_decomposition_and_exact_products():
    step = jax.jit(jax.value_and_grad(lambda a: lapilli.eigvalsh(a).sum()))
    program = step.lower(positive_definite(3, "float32")).as_text()
    assert program.count("custom_call @lapilli") == 1
    assert program.count("dot_general") == program.count("[HIGHEST, HIGHEST]") == 1


@pytest.mark.parametrize("trace", [jax.jit, jax.vmap, lambda f: jax.grad(lambda a: f(a).sum())])
def test_under_a_trace_a_failed_member_is_nan(trace):
    for function in (lapilli.cholesky, lapilli.inv):
        good, bad = values(trace(function)(np.stack([np.eye(3), np.zeros((3, 3))])))
        assert np.isfinite(good).all()
        assert np.isnan(bad[0]).all()


def test_repeated_values_have_gradients():
    def total(a):
        return lapilli.eigh(a)[0].sum() + lapilli.svd(a)[1].sum() + lapilli.eig(a)[0].real.sum()

    np.testing.assert_allclose(jax.grad(total)(np.eye(3)), 3 * np.eye(3), atol=1e-14)


@each(NO_DERIVATIVE)
def test_a_missing_derivative_is_named(case):
    with pytest.raises(NotImplementedError, match=r"lapilli\.\w+ has no derivative"):
        jax.grad(lambda a: abs(case(a)[0]).sum())(*case.inputs("float64"))


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda a: lapilli.solve(a, a[:1]), "b must have as many rows as a"),
        (lambda a: lapilli.det(a[:1]), "a must be a square matrix"),
        (lambda a: lapilli.lu_solve((a, a[0]), a), "piv must hold integers"),
        (lambda a: lapilli.eigh(a, subset_by_index=(0, 2)), "first <= last < 2"),
        (lambda a: lapilli.eigh(a, subset_by_value=(0, 2)), "cannot be traced"),
        (lambda a: lapilli.inv(a, memory_limit="1GB"), "memory_limit cannot be given under"),
    ],
)
def test_bad_arguments_are_named(function, words):
    with pytest.raises(ValueError, match=words):
        jax.jit(function)(np.eye(2))


def test_a_program_may_forbid_promotion():
    def gradient(a):
        return jax.jit(jax.grad(lambda a: lapilli.det(a) + lapilli.lu(a)[1].sum()))(a)

    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        found = gradient(general(3))
    np.testing.assert_allclose(found, gradient(general(3)))


SHARED = """
import jax, lapilli, numpy as np

a, b = np.random.default_rng(0).standard_normal((2, 4, 3, 3), "f") + 4 * np.eye(3, dtype="f")
mesh, whole, part = jax.make_mesh((4,), ("i",), (jax.sharding.AxisType.Auto,)), jax.P(), jax.P("i")
for specs, inputs in ((whole, part), (a[0], b)), ((part, whole), (a, b[0])):
    mapped = jax.shard_map(lapilli.solve, mesh=mesh, in_specs=specs, out_specs=part)
    found = jax.jit(jax.grad(lambda *x: mapped(*x).sum(), (0, 1)))(*inputs)
    expected = jax.jit(jax.grad(lambda *x: lapilli.solve(*x).sum(), (0, 1)))(*inputs)
    for x, y in zip(found, expected):
        np.testing.assert_allclose(x, y, atol=1e-5)
"""


def test_devices_may_share_an_input_within_shard_map():
    done = run_python("-c", SHARED, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="4")
    assert done.returncode == 0, done.stderr


def test_constants_within_jit():
    constant = jnp.diag(jnp.array([4, 9]))
    found = jax.jit(lambda x: x * lapilli.cholesky(constant) * lapilli.det(constant))(1.0)
    assert np.array_equal(found, np.diag([72, 108]))
