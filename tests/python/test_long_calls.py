"""Progress, Ctrl-C, threads and streams."""

import signal
import threading
import time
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


def test_calls_are_ordered_on_the_current_stream(kind):
    if kind.place != "cuda":
        pytest.skip("it needs arrays on a GPU")
    xp, a = kind.xp, poisson(40)
    plan, b = lk.Plan(kind.matrix(a)), kind.array(np.zeros(1600))
    slow = kind.array(np.ones((4000, 4000)))
    for _ in range(3):
        with xp.cuda.Stream(non_blocking=True) if kind.library == "cupy" else xp.cuda.stream(xp.cuda.Stream()):
            b = b * 0 + (slow @ slow @ slow)[0, :1600] / 4000**2
            np.testing.assert_allclose(kind.back(plan @ b), a @ np.ones(1600), atol=1e-12)
        ones = kind.array(np.ones(1600))
        np.testing.assert_allclose(kind.back(plan @ ones), a @ np.ones(1600), atol=1e-12)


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
