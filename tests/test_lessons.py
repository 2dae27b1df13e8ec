"""nbval runs the lessons. These tests hold their form, and show that nbval can fail."""

import os
import re
import statistics
import subprocess
import sys
import zipfile

import nbformat
import pytest

from hmmbook.cli import main, shipped_lessons
from tests.support import ROOT

LESSONS = shipped_lessons()


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lessons_form(path):
    cells = nbformat.read(path, 4).cells
    code = [cell for cell in cells if cell.cell_type == "code"]
    lengths = [len(cell.source.splitlines()) for cell in code]
    assert cells[0].source.splitlines()[0].endswith("?")
    assert statistics.median(lengths) <= 5
    assert max(lengths) <= 25
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any(cell.source.count("assert ") for cell in code)
    assert any("## Exercises" in cell.source for cell in cells)
    assert not re.search("NBVAL_|nbval-|widget-view|stderr|it/s", path.read_text(encoding="utf-8"))
    assert path == LESSONS[0] or f"({path.name})" in LESSONS[0].read_text(encoding="utf-8")


def test_a_changed_number_in_a_saved_stepper_fails_nbval(tmp_path):
    text = LESSONS[0].read_text(encoding="utf-8")
    assert r"0.6 \\cdot 0.5" in text
    (tmp_path / "changed.ipynb").write_text(
        text.replace(r"0.6 \\cdot 0.5", r"0.6 \\cdot 0.4"), "utf-8"
    )
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-q"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 4 passed" in run.stdout


def test_copying_the_lessons_overwrites_nothing(tmp_path):
    mine = tmp_path / LESSONS[1].name
    mine.write_text("my answers")
    main(["lessons", str(tmp_path)])
    assert mine.read_text() == "my answers"
    assert len(list(tmp_path.iterdir())) == len(LESSONS)


def test_the_wheel_carries_the_lessons(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    subprocess.run(
        [sys.executable, "-m", "hmmbook.cli", "lessons", "out"], cwd=tmp_path, check=True
    )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [p.name for p in LESSONS]
    assert len(list((tmp_path / "hmmbook").rglob("*.js"))) == 2


def test_after_the_warm_up_no_lesson_compiles(tmp_path):
    def run(*command):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        subprocess.run([sys.executable, "-m", *command], env=environment, check=True, cwd=ROOT)
        return set(tmp_path.rglob("*.nbc"))

    warmed = run("hmmbook.warm_up")
    assert warmed
    assert run("pytest", "-n0", "-q", "-p", "no:cacheprovider", "notebooks") == warmed
