"""Real processes, killed and starved."""

import json
import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest
from helpers import COMMAND, ROOT, command, pdf_text
from processes import have_ended, wait_for, with_startup_code

from evalreport.core import parallel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals and limits")

BATCH = ["batch", "in", "--out-dir", "out"]
# Stands in for the kernel's out-of-memory killer, in a worker that is given the wrong file.
POISON = """
import os, signal
from evalreport import pipeline
real = pipeline.file_result
def deadly(source, options):
    return os.kill(os.getpid(), signal.SIGKILL) if "poison" in source.name else real(source, options)
pipeline.file_result = deadly
"""
# Keeps a run from finishing before it is stopped, however the machine is loaded.
STALL = """
import time
from evalreport import pipeline
real = pipeline.file_result
def stalling(source, options):
    return time.sleep(600) if source.name == "2.csv" else real(source, options)
pipeline.file_result = stalling
"""
# The first two workers die as they start.
FALSE_START = """
import os, sys
if "--multiprocessing-fork" in sys.orig_argv:
    for marker in ("first", "second"):
        try:
            os.mkdir(marker)
        except FileExistsError:
            continue
        os._exit(1)
"""


def with_default_signals():
    """A child inherits the signals that are ignored here, as under `nohup make test &`."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


def statuses(folder):
    return {run["name"]: run["status"] for run in json.loads((folder / "out" / "summary.json").read_text())["runs"]}


def assert_whole(folder, count):
    assert list(statuses(folder).values()) == ["passed"] * count
    assert all("Method" in pdf_text(path) for path in (folder / "out").glob("*.pdf"))
    assert (
        len(list((folder / "out").glob("*.pdf"))) == len(list((folder / "out" / "_history").rglob("*.json"))) == count
    )
    assert not list((folder / "out").rglob("*partial"))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=["kill -9", "ctrl-c", "kill"])
def test_a_stopped_run_leaves_no_worker_no_scratch_and_no_summary_of_success(tmp_path, drop, batch, stop):
    drop("0.csv")
    batch()
    for seed in range(3):
        drop(f"{seed}.csv", seed=seed)
    (tmp_path / "scratch").mkdir()
    run = psutil.Popen(
        [*COMMAND, *BATCH, "--jobs", "2"],
        cwd=tmp_path,
        env=with_startup_code(tmp_path, STALL) | {"TMPDIR": str(tmp_path / "scratch")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=with_default_signals,
    )
    wait_for(lambda: list(tmp_path.glob("out/*.pdf")))
    workers = run.children()
    run.send_signal(stop)
    assert run.wait() != 0 and workers
    wait_for(lambda: have_ended(workers))
    assert not list((tmp_path / "scratch").iterdir())
    summary = json.loads((tmp_path / "out" / "summary.json").read_bytes())
    assert (summary["status"], summary["finished"]) == (1, False)
    assert "has not finished" in (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    batch(format="pdf,json")
    assert_whole(tmp_path, 3)


@pytest.mark.parametrize("renames", [1, 2, 4])
def test_a_kill_between_any_two_renames_doubles_no_record(tmp_path, drop, batch, renames):
    drop("a.csv")
    code = f"""
import itertools, os, evalreport.cli
real, count = os.replace, itertools.count()
os.replace = lambda *paths: os.kill(os.getpid(), 9) if next(count) == {renames} else real(*paths)
evalreport.cli.run()"""
    assert (
        subprocess.run(
            [sys.executable, "-c", code, *BATCH], cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}
        ).returncode
        == -9
    )
    batch(format="pdf,json")
    assert_whole(tmp_path, 1)


def test_two_runs_at_once(tmp_path, drop):
    for seed in range(3):
        drop(f"{seed}.csv", seed=seed)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    runs = [subprocess.Popen([*COMMAND, *BATCH], cwd=tmp_path, **pipes) for _ in range(2)]
    logs, problems = zip(*(run.communicate() for run in runs), strict=True)
    assert sorted(log.count("this run") for log in logs) == [0, 3]
    assert ([run.returncode for run in runs], problems) == ([0, 0], ("", ""))
    assert_whole(tmp_path, 3)


def test_a_file_that_kills_its_worker(tmp_path, drop):
    for name in ("a", "b-poison", "c", "d"):
        drop(f"{name}.csv")
    poisoned = with_startup_code(tmp_path, POISON)
    assert "was killed" in command(*BATCH, "--format", "json", cwd=tmp_path, env=poisoned, status=1).stderr
    assert statuses(tmp_path) == {"a": "passed", "b-poison": "error", "c": "passed", "d": "passed"}


def test_workers_that_die_before_their_first_task(tmp_path, drop):
    drop("a.csv"), drop("b.csv")
    command(*BATCH, "--format", "json", "--jobs", "2", cwd=tmp_path, env=with_startup_code(tmp_path, FALSE_START))
    assert (tmp_path / "second").exists() and statuses(tmp_path) == {"a": "passed", "b": "passed"}


@pytest.mark.parametrize("inputs", ["in", "in/**/*.csv"])
def test_a_loop_of_links_and_a_pipe_fail_alone(tmp_path, drop, inputs):
    folder = drop("a.csv").parent
    (folder / "loop.csv").symlink_to("loop.csv")
    (folder / "here").symlink_to(".")
    (folder / "again").symlink_to(".")
    os.mkfifo(folder / "pipe.csv")
    command("batch", inputs, "--out-dir", "out", "--format", "json", cwd=tmp_path, status=1, timeout=120)
    assert statuses(tmp_path) == {"a": "passed", "loop": "error", "pipe": "error"}


def test_a_folder_that_cannot_be_read_fails_alone(tmp_path, drop, batch, monkeypatch):
    def scandir(path):
        # Permissions do not stop root, who may be running the tests.
        if str(path).endswith(("lost+found", "closed")):
            raise PermissionError(13, "Permission denied", str(path))
        return real_scandir(path)

    real_scandir = os.scandir
    monkeypatch.setattr(os, "scandir", scandir)
    (drop("a.csv").parent / "lost+found").mkdir()
    assert batch()[0] == 0
    (tmp_path / "in" / "closed").mkdir()
    assert (batch()[0], statuses(tmp_path)) == (1, {"a": "passed", "closed/": "error"})


@pytest.mark.parametrize("redirection", [">&- 2>&- <&-", "> /dev/full", "| true"])
def test_a_standard_output_that_cannot_be_written(tmp_path, drop, redirection):
    drop("a.csv"), drop("b.csv")
    script = ["bash", "-o", "pipefail", "-c", f'"$@" {redirection}', "-"]
    done = subprocess.run([*script, *COMMAND, *BATCH, "--format", "json"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr, statuses(tmp_path)) == (0, b"", {"a": "passed", "b": "passed"})


def test_a_good_run_without_a_home_writes_nothing_to_standard_error(tmp_path, drop):
    homeless = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "MPL"))}
    homeless["HOME"] = str(drop("a.csv") / "home")  # under a file, where not even root can write
    assert command(*BATCH, cwd=tmp_path, env=homeless).stderr == ""


@pytest.mark.parametrize(
    ("files", "quotas"),
    [
        ({"cpu.max": "150000 100000"}, [1.5]),
        ({"cpu.max": "max 100000", "jobs/cpu.max": "300000 100000", "other/cpu.max": "1000 100000"}, [3]),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, [0.5]),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
    ],
)
def test_a_containers_cpu_quota(tmp_path, files, quotas):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (contents | {"proc/self/cgroup": "2:cpu,cpuacct:/docker/1\n0::/jobs/nightly\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(parallel.cpu_quotas(tmp_path)) == quotas


def test_the_cores_are_no_more_than_the_quota(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(parallel, "cpu_quotas", lambda: [8, 1.5])
    assert parallel.cores.__wrapped__() == 2


def test_the_task_scheduler_example_runs_when_nobody_is_logged_on():
    manual = (ROOT / "docs" / "batch.md").read_text(encoding="utf-8")
    (example,) = (line.split() for line in manual.splitlines() if line.startswith("schtasks"))
    assert {"/ru", "/rp"} <= set(example)


def test_a_script_without_a_main_guard_fails_rather_than_hangs(tmp_path, drop):
    drop("a.csv")
    (tmp_path / "job.py").write_text("import evalreport\nprint(evalreport.run_batch('in', out_dir='out').status)\n")
    done = subprocess.run([sys.executable, "job.py"], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.stdout, "__main__" in done.stderr) == ("1\n", True)


def test_a_full_disk(tmp_path, drop):
    import resource

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))  # writes past this fail, as they do on a full disk

    drop("a.csv")
    command(*BATCH, "--format", "json", cwd=tmp_path)
    before = (tmp_path / "out" / "a.json").read_bytes()
    drop("a.csv", seed=1)
    assert "Cannot write" in command(*BATCH, "--format", "json", cwd=tmp_path, preexec_fn=fill, status=1).stderr
    assert (tmp_path / "out" / "a.outdated.json").read_bytes() == before
    assert not list((tmp_path / "out").rglob("*partial"))
    command(*BATCH, "--format", "json", cwd=tmp_path)
    assert len(list((tmp_path / "out" / "_history" / "a").iterdir())) == 2


def test_an_unwritable_folder(tmp_path, drop):
    drop("a.csv")
    (tmp_path / "out").write_text("a file in the way, which stops root too")
    assert "Cannot write to out" in command(*BATCH, cwd=tmp_path, status=1).stderr


def test_an_input_that_is_still_being_copied(tmp_path, drop):
    path, done = drop("a.csv", hours_old=0), threading.Event()
    line = path.read_text().splitlines(keepends=True)[-1]

    def copy():
        while not done.wait(0.2):
            with path.open("a") as stream:
                stream.write(line)

    (copier := threading.Thread(target=copy)).start()
    try:
        assert "still being written" in command(*BATCH, cwd=tmp_path, status=1).stderr
    finally:
        done.set()
        copier.join()
    command(*BATCH, cwd=tmp_path)
    assert_whole(tmp_path, 1)


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, drop):
    for seed in range(8):
        drop(f"{seed}.csv", seed=seed)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    contact = elsewhere / "scheduler.json"

    def start(*arguments):
        loopback = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            contact,
        ]
        return psutil.Popen(
            [sys.executable, "-m", "dask", *arguments, *loopback], cwd=elsewhere, stderr=subprocess.DEVNULL
        )

    cluster = [start("scheduler", "--port", "0"), *(start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2))]
    try:
        from distributed import Client

        with Client(scheduler_file=str(contact)) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        run = subprocess.Popen(
            [*COMMAND, *BATCH, "--scheduler", address],
            cwd=tmp_path,
            env=os.environ | {"DASK_DISTRIBUTED__ADMIN__LARGE_GRAPH_WARNING_THRESHOLD": "1kB"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        wait_for(lambda: list(tmp_path.glob("out/*.pdf")) or run.poll() is not None)
        cluster[1].kill()
        assert (run.communicate(timeout=120)[1], run.returncode) == (b"", 0)
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    assert_whole(tmp_path, 8)
    command("batch", "in", "--out-dir", "local", "--format", "json", cwd=tmp_path)
    for seed in range(8):
        remote, local = (
            json.loads((tmp_path / folder / f"{seed}.json").read_text()) | {"created": ""}
            for folder in ("out", "local")
        )
        assert remote == local
