"""Progress, Ctrl-C, threads and streams."""

import signal
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import libkernels as lk
import numpy as np
import pytest
from problems import assert_solves, poisson, random

ENDLESS = {
    "solver": "chebyshev",
    "preconditioner": "none",
    "spectrum": {"lowest": 1e-12, "highest": 1e6},
    "max_iterations": 10**9,
}


@pytest.mark.parametrize("search", [False, True])
def test_ctrl_c_stops_a_call_while_another_thread_runs(kind, search):
    a, b = kind.matrix(poisson(400)), kind.array(random(160_000))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts by ignoring it
    # The timer's thread needs the GIL, so the signal comes only if the call has let go of it.
    timer = threading.Timer(1, signal.raise_signal, [signal.SIGINT])
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        if search:
            lk.eigsh(a, 2, preconditioner="none", tolerance=0, device=kind.device)
        else:
            lk.solve(a, b, device=kind.device, **ENDLESS)
    assert time.monotonic() - start < 30


def test_progress_reaches_a_function_which_may_raise(kind):
    a, b, seen = poisson(40), random(1600), []
    solver = lk.Solver(kind.matrix(a), device=kind.device, progress=seen.append)
    solver.solve(kind.array(b))
    assert {now.step for now in seen} == {"solving"} and seen[-1].residual < 1e-5 * seen[0].residual

    def stop_once(now):
        seen.append(now)
        if now.step == "factoring" and is_armed:
            raise KeyboardInterrupt

    is_armed = False
    factors = lk.factorize(kind.matrix(a), device=kind.device, progress=stop_once)
    assert "ordering" in {now.step for now in seen}
    is_armed = True
    with pytest.raises(KeyboardInterrupt):
        factors.update_values(kind.matrix(2 * a))
    is_armed = False
    factors.update_values(kind.matrix(3 * a))
    assert_solves(3 * a, kind.back(factors.solve(kind.array(b))), b)


def test_progress_is_printed_only_if_asked_for(capsys):
    lk.solve(poisson(40), random(1600))
    assert capsys.readouterr() == ("", "")
    lk.eigsh(poisson(40), 2, progress=True)
    out, err = capsys.readouterr()
    assert not out and "searching: iteration" in err and err.endswith("\n")


def test_threads_may_share_a_solver(kind):
    a = poisson(40)
    solver, sides = lk.Solver(kind.matrix(a), device=kind.device), [random(1600, seed=seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for b, x in zip(sides, pool.map(lambda b: kind.back(solver.solve(kind.array(b))), sides), strict=True):
            assert_solves(a, x, b)


def test_threads_may_share_and_update_a_preconditioner(kind):
    a, b = poisson(40), random(1600)
    m = lk.Solver(kind.matrix(a), device=kind.device, solver="cg", preconditioner="ic", tolerance=0.01)

    def work(step):
        m.update_values(kind.matrix((1 + step % 2) * a))
        assert_solves(a, kind.back(lk.solve(kind.matrix(a), kind.array(b), M=m)), b)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


def test_calls_are_ordered_on_the_current_stream(kind):
    if kind.place != "cuda":
        pytest.skip("it needs arrays on a GPU")
    xp, a, ones = kind.xp, poisson(40), np.ones(1600)
    own, slow = kind.matrix(a), kind.array(np.ones((4000, 4000)))
    plan, solver, wrapped = lk.Plan(own), lk.Solver(own), lk.Solver(lk.Plan(own), M=lk.amg(kind.matrix(a.astype("f"))))
    streams = [xp.cuda.Stream.ptds, *(None for _ in range(20))] if kind.library == "cupy" else [None] * 3

    for step, stream in enumerate(streams, 1):

        def late(step=step):
            """Its values arrive milliseconds after the call."""
            return (slow @ slow @ slow)[0, :1600] * step / 4000**2

        if kind.library == "cupy":
            context = stream or xp.cuda.Stream(non_blocking=True)
        else:
            context = xp.cuda.stream(xp.cuda.Stream())
        with context:
            np.testing.assert_allclose(kind.back(plan @ late()), step * a @ ones, atol=1e-11)
            assert_solves(a, kind.back(solver.solve(late())), step * ones)
            assert_solves(a, kind.back(wrapped.solve(late())), step * ones)


def test_a_stream_goes_once_nothing_needs_it(kind):
    if kind.library != "cupy":
        pytest.skip("only CuPy destroys streams")
    plan, x, streams = lk.Plan(kind.matrix(poisson(6))), kind.array(np.ones(36)), []
    for _ in range(50):
        with kind.xp.cuda.Stream() as stream:
            plan @ x
        streams.append(weakref.ref(stream))
    assert sum(stream() is not None for stream in streams) < 20


def test_devices_are_mixed_only_by_copying_from_the_cpu(kind):
    if kind.place != "cuda":
        pytest.skip("it needs arrays on a GPU")
    a, b = poisson(6), random(36)
    assert_solves(a, kind.back(lk.solve(a, kind.array(b))), b)
    assert_solves(a, lk.solve(kind.matrix(a), b), b)
    with pytest.raises(ValueError, match=f"b is from {kind.library} on cuda:0, but .* cpu"):
        lk.Solver(a).solve(kind.array(b))
    with pytest.raises((lk.DeviceError, ValueError), match="99"):
        lk.solve(a, b, device="cuda:99")
