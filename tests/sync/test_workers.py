import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from collector.model.errors import LineageError
from collector.model.problems import Problem
from collector.workers.workers import Limits, Workers
from tests.sync.worker_tasks import act, act_in_stages, eventually, has_ended, pid_in

ROOMY = Limits(seconds=120, memory_mb=500)


def codes(results):
    return [result.code if isinstance(result, Problem) else result for result in results]


def test_results_keep_their_order():
    items = [*range(1000), "print", "x" * 3_000_000, None]
    with Workers.local(2, ROOMY) as workers:
        assert list(workers.map(act, iter(items))) == items


def test_no_process_starts_until_there_is_work():
    before = set(psutil.Process().children())
    with Workers.local(2, ROOMY) as workers:
        assert list(workers.map(act, [])) == []
        assert set(psutil.Process().children()) <= before


def test_work_starts_before_the_caller_asks_for_results(tmp_path):
    with Workers.local(1, ROOMY) as workers:
        workers.map(act, [("touch", tmp_path / "started")])
        assert pid_in(tmp_path / "started") != os.getpid()


@pytest.mark.parametrize(
    ("item", "code", "limits"),
    [
        pytest.param("hang", "timeout", Limits(1, 500), marks=pytest.mark.slow),
        ("crash", "worker_died", ROOMY),
        ("exit", "worker_died", ROOMY),
        ("grow", "out_of_memory", Limits(120, 100)),
        ("raise", "internal_error", ROOMY),
        ("recurse", "too_deep", ROOMY),
    ],
)
def test_only_the_guilty_item_becomes_a_problem(item, code, limits):
    with Workers.local(1, limits) as workers:
        results = list(workers.map(act, [1, 2, item, 3, 4]))
        assert codes(results) == [1, 2, code, 3, 4]
        assert "hunter2" not in results[2].message
        assert list(workers.map(act, [5])) == [5]


def test_the_time_limit_is_for_each_item_not_for_its_batch():
    with Workers.local(1, Limits(1, 500)) as workers:
        assert list(workers.map(act, ["nap"] * 8)) == ["nap"] * 8


def test_items_that_pause_keep_their_order_however_many_stages_they_have():
    items = [[None] * (n % 3) + [n] for n in range(100)]
    with Workers.local(1, ROOMY) as workers:
        assert list(workers.map(act_in_stages, items)) == list(range(100))


@pytest.mark.parametrize(("stage", "code"), [("crash", "worker_died"), ("raise", "internal_error")])
def test_a_failure_in_a_later_stage_is_its_own_items(stage, code):
    with Workers.local(1, ROOMY) as workers:
        results = workers.map(act_in_stages, [[0, 1], [0, stage], [0, 3], [4]])
        assert codes(results) == [1, code, 3, 4]


@pytest.mark.slow
def test_the_time_limit_is_for_all_of_an_items_stages_and_none_of_anothers():
    items = [["nap", 0], ["nap"] * 10, *[["nap", 2]] * 6]
    with Workers.local(1, Limits(1, 500)) as workers:
        assert codes(workers.map(act_in_stages, items)) == [0, "timeout", *[2] * 6]


def test_a_slow_leak_blames_no_item():
    with Workers.local(1, Limits(120, 120)) as workers:
        first, *results, last = workers.map(act, ["pid", *["leak"] * 6, "pid"])
    assert results == ["leak"] * 6
    assert isinstance(first, int) and isinstance(last, int)


def test_a_worker_killed_while_idle_costs_no_item():
    with Workers.local(1, ROOMY) as workers:
        [pid] = workers.map(act, ["pid"])
        os.kill(pid, signal.SIGKILL)
        assert list(workers.map(act, [1, 2])) == [1, 2]


def test_threads_share_the_workers():
    jobs = [list(range(start, start + 200)) for start in range(8)]
    with Workers.local(2, ROOMY) as workers, ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda items: list(workers.map(act, items)), jobs)) == jobs


def test_closing_ends_a_busy_worker_and_fails_its_work(tmp_path):
    with Workers.local(1, ROOMY) as workers:
        results = workers.map(act, [("touch and hang", tmp_path / "pid")])
        pid = pid_in(tmp_path / "pid")
    assert has_ended(pid)
    with pytest.raises(LineageError, match="stopped"):
        list(results)


def test_workers_that_cannot_start_fail_the_work_and_blame_no_item(monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with Workers.local(1, ROOMY) as workers, pytest.raises(LineageError, match="could not start"):
        list(workers.map(act, [1]))


def test_a_hung_worker_ends_with_its_killed_parent_whose_script_ran_once(tmp_path):
    script = tmp_path / "unguarded.py"
    seconds = 600 if sys.platform == "linux" else 5
    script.write_text(
        "from collector.workers.workers import Limits, Workers\n"
        "from tests.sync.worker_tasks import act\n"
        "open('runs', 'a').write('x')\n"
        f"list(Workers.local(1, Limits({seconds}, 500)).map(act, [('touch and hang', 'pid')]))\n"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen([sys.executable, script], cwd=tmp_path, env=environment) as parent:
        try:
            pid = pid_in(tmp_path / "pid")
        finally:
            parent.kill()
    assert eventually(lambda: has_ended(pid))
    assert (tmp_path / "runs").read_text() == "x"
