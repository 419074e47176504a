"""What the command does to its own process for speed. Each test has a process of its own."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import pdf_text

with_glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is tuned")


def printed_by(script, *arguments):
    done = subprocess.run([sys.executable, "-c", script, *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@with_glibc
def test_the_heap_takes_no_memory_in_advance_and_keeps_its_addresses_when_trimmed():
    script = """
import ctypes, psutil
from evalreport.cli.heap import tune_heap
before = psutil.Process().memory_info()
tune_heap()
ctypes.CDLL(None).malloc_trim(0)
after = psutil.Process().memory_info()
print((after.vms - before.vms) // 2**30, after.rss - before.rss < 2**24)
"""
    assert printed_by(script) == "1 True"


@with_glibc
def test_the_untouched_parts_of_a_block_take_no_memory():
    script = """
import ctypes, psutil
from evalreport.cli.heap import tune_heap
tune_heap()
before = psutil.Process().memory_info().rss
for _ in range(100):
    ctypes.CDLL(None).malloc(2**22)
print(psutil.Process().memory_info().rss - before < 2**24)
"""
    huge_pages = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if huge_pages.exists() and "[always]" in huge_pages.read_text():
        pytest.skip("this system gives huge pages unasked")
    assert printed_by(script) == "True"


@with_glibc
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_the_heap_uses_up_no_limit_on_addresses(limit):
    script = """
import mmap, resource, sys
from evalreport.cli.heap import tune_heap
resource.setrlimit(getattr(resource, sys.argv[1]), (1500 * 2**20,) * 2)
tune_heap()
print(len(mmap.mmap(-1, 2**30, mmap.MAP_PRIVATE)) // 2**30)
"""
    assert printed_by(script, limit) == "1"


@pytest.mark.parametrize("has_harfbuzz", [True, False])
def test_font_tools_are_loaded_only_to_stand_in_for_harfbuzz(has_harfbuzz, tmp_path):
    script = """
import sys
from evalreport.cli.tuning import deferring_font_tools
with deferring_font_tools():
    import weasyprint
if sys.argv[1] == "False":
    sys.modules["weasyprint.pdf.fonts"].harfbuzz_subset = None
weasyprint.HTML(string="<p>Some words").write_pdf(sys.argv[2])
print("fontTools.subset" in sys.modules)
"""
    assert printed_by(script, has_harfbuzz, tmp_path / "page.pdf") == str(not has_harfbuzz)
    assert pdf_text(tmp_path / "page.pdf").strip() == "Some words"


def test_matplotlib_works_without_its_help():
    script = """
from evalreport.cli.tuning import skip_matplotlib_help
skip_matplotlib_help()
from matplotlib.lines import Line2D
line = Line2D([], [])
line.set(lw=7)
print(line.get_linewidth(), "dash_capstyle" in Line2D.set.__doc__)
"""
    assert printed_by(script) == "7.0 False"
