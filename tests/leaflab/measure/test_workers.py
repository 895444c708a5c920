import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from distributed import LocalCluster

import leaflab
from imaging import InputError, LeaflabError
from leaflab.batch import Journal, run_batch


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"allowed_failures": 0}}
    with LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as running:
        yield running


@pytest.fixture
def scans(tmp_path, draw_sheet):
    for number in range(60):
        draw_sheet(tmp_path / "scans" / f"{number:02}.png", radius=40 + number)
    expected = leaflab.measure(tmp_path / "scans", tmp_path / "alone", jobs=1).table.read_bytes()
    return tmp_path / "scans", expected


def start_measuring(folder, out, *options):
    command = [sys.executable, "-m", "leaflab", "measure", folder, "-o", out, *options]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: len(list(out.glob("masks/[0-9]*.png"))) >= 20 or process.poll() is not None)
    return process


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_crash_or_fault_costs_only_its_own_input(request, on_cluster):
    # `operator.call` runs each input, so the workers need no code from this file.
    from functools import partial
    from operator import call, truediv

    inputs = [partial(truediv, 12), partial(os._exit), partial(int, "x"), partial(truediv, 6)]
    where = {"cluster": request.getfixturevalue("cluster").scheduler_address} if on_cluster else {"jobs": 2}
    outcomes = list(run_batch(call, inputs, 3, **where))
    assert [outcome.value for outcome in outcomes] == [4, None, None, 2]
    assert "worker process died" in outcomes[1].error
    assert "ValueError" in outcomes[2].error


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_no_process_and_resumes(tmp_path, scans, cli, stop):
    folder, expected = scans
    process = start_measuring(folder, tmp_path / "out", "--jobs", "2")
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]

    def is_alive(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() != psutil.STATUS_ZOMBIE

    assert children
    wait_until(lambda: not any(map(is_alive, children)))
    assert (
        "unchanged since the last run" in cli("measure", folder, "-o", tmp_path / "out", "--jobs", 1).stderr
    )
    assert (tmp_path / "out" / "leaves.csv").read_bytes() == expected


def test_a_cluster_run_survives_the_death_of_a_worker_and_then_the_client(tmp_path, scans, cli, cluster):
    folder, expected = scans
    out = tmp_path / "out"
    client = start_measuring(folder, out, "--cluster", cluster.scheduler_address)
    os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
    wait_until(lambda: len(list(out.glob("masks/[0-9]*.png"))) >= 30)
    client.kill()
    client.communicate()
    cli("measure", folder, "-o", out, "--cluster", cluster.scheduler_address)
    assert (out / "leaves.csv").read_bytes() == expected


def test_a_cluster_with_no_worker_says_so_and_carries_on_when_one_comes(caplog):
    with LocalCluster(
        n_workers=0, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address="127.0.0.1:0"
    ) as empty:
        with ThreadPoolExecutor(1) as thread:
            outcomes = thread.submit(list, run_batch(divmod, [7], 2, cluster=empty.scheduler_address))
            wait_until(lambda: "has no worker" in caplog.text)
            empty.scale(1)
        assert [outcome.value for outcome in outcomes.result()] == [(3, 1)]


def test_two_runs_do_not_share_a_folder(tmp_path, draw_sheet):
    with Journal(tmp_path / "out", "measure", None, list), pytest.raises(LeaflabError, match="Another run"):
        leaflab.measure(draw_sheet(tmp_path / "leaf.png"), tmp_path / "out")


def test_jobs_and_cluster_exclude_each_other():
    with pytest.raises(InputError, match="either a number of jobs"):
        list(run_batch(divmod, [1], 1, jobs=2, cluster="tcp://127.0.0.1:1"))
