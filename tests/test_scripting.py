"""The Python interface, and every example on its page."""

import gc
import json
import os
import re
import shutil
import subprocess
import sys
import tracemalloc
import weakref

import numpy as np
import pytest

from medseg_gui import cardiac
from medseg_gui.core.folders import shipped
from medseg_gui.core.progress import Progress
from medseg_gui.core.runner import Runner
from medseg_gui.modalities import MODALITIES
from medseg_gui.scripting import UserError


def test_importing_and_analysing_change_nothing_in_the_process(examples, tmp_path):
    code = """
import importlib, json, logging, os, sys, warnings
import cv2, h5py, numpy, pydicom, scipy.stats, skimage, sklearn, threadpoolctl, tifffile, PIL.Image
def state():
    levels = [logging.getLogger(name).level for name in ("", "tifffile", "pydicom")]
    threads = {each["filepath"]: each["num_threads"] for each in threadpoolctl.threadpool_info()}
    opencv = cv2.getNumThreads(), cv2.utils.logging.getLogLevel()
    return dict(os.environ), levels, list(warnings.filters), opencv, threads
before = state()
for name, path in json.loads(sys.argv[1]).items():
    importlib.import_module(f"medseg_gui.{name}").analyse(path).export(os.path.join(sys.argv[2], name))
import medseg_gui.cli
after = state()
assert after[:-1] == before[:-1] and after[-1].items() >= before[-1].items(), (before[1:], after[1:])
assert "PySide6" not in sys.modules
"""
    paths = json.dumps({modality.name: str(examples(modality)[0].path) for modality in MODALITIES})
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OPENBLAS", "OPENCV", "PYSIDE"))}
    subprocess.run([sys.executable, "-c", code, paths, tmp_path], env=environment, check=True)


def test_a_dropped_result_frees_its_data(movie):
    result = cardiac.analyse(movie)
    data = weakref.ref(result._session.data)
    gc.disable()
    try:
        del result
        assert data() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("modality", MODALITIES, ids=lambda modality: modality.name)
def test_a_finished_file_leaves_nothing_for_the_garbage_collector(modality, examples):
    """It may not run for a hundred files of a batch."""
    runner = Runner(modality, modality.empty_study().adding(examples(modality)[:1]))

    def finish(source):
        with runner.loaded(source, Progress()) as data:
            runner.report(source, data, runner.analyse(source, data, Progress()))

    finish(runner.study.source)
    gc.disable()
    tracemalloc.start()
    try:
        finish(runner.study.source)
        assert tracemalloc.get_traced_memory()[0] < 600_000
    finally:
        tracemalloc.stop()
        gc.enable()


def test_an_export_is_the_commands(movie, medseg, qapp, tmp_path):
    medseg(
        "cardiac",
        movie,
        "--fps",
        500,
        "--level",
        50,
        "--label",
        "A",
        "--out",
        tmp_path / "command",
        "--report",
    )
    cardiac.analyse(str(movie), fps=500, level=np.int64(50), label="A").export(
        str(tmp_path / "script"), report=True
    )
    for file in (tmp_path / "command").glob("[!.]*"):
        twin = (tmp_path / "script" / file.name).read_bytes()
        assert twin.startswith(b"%PDF") if file.suffix == ".pdf" else twin == file.read_bytes()


def test_a_file_that_has_changed_is_not_exported_under_the_old_result(movie, tmp_path):
    result = cardiac.analyse(movie)
    np.save(tmp_path / "other.npy", np.load(movie)[:50])
    (tmp_path / "other.npy").replace(movie)
    with pytest.raises(UserError, match="changed"):
        result.export(tmp_path / "out")


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"method": "publishd"}, UserError, "method must be one of"),
        ({"level": 800}, UserError, "level must lie from 10 to 95"),
        ({"levle": 80}, TypeError, "Did you mean 'level'"),
    ],
)
def test_a_wrong_option_is_refused_by_its_keyword(options, error, words, movie):
    with pytest.raises(error, match=words):
        cardiac.analyse(movie, **options)


def test_the_examples_on_the_page_run(examples, qapp, tmp_path, monkeypatch, capsys):
    first = {modality.name: examples(modality)[0] for modality in MODALITIES}
    named = {"cardiac": "heart.tif", "cytometry": "tube.fcs", "image": "lesion.tif", "capsule": "study.avi"}
    for tab, name in named.items():
        shutil.copy(first[tab].path, tmp_path / name)
    shutil.copy(first["cytometry"].settings["gates"], tmp_path / "gates.xml")
    monkeypatch.chdir(tmp_path)
    page = (shipped("docs") / "python.md").read_text("utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    printed = capsys.readouterr().out
    assert (tmp_path / "results" / "report.pdf").exists() and "response" in printed
    assert printed.splitlines()[-1] == re.findall(r"# (level .*)", page)[0]
