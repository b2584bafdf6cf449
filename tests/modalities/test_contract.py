"""Every modality, held to the contract."""

import importlib
import json
import re
import shutil
import subprocess
import sys

import pypdf
import pytest

from medseg_gui.core import workspace
from medseg_gui.core.contract import Fit
from medseg_gui.core.errors import Cancelled
from medseg_gui.core.export import ExportOptions
from medseg_gui.core.figure import Figure, Picture
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.folders import shipped
from medseg_gui.core.progress import Progress
from medseg_gui.core.runner import Runner
from medseg_gui.core.settings import settings_of
from medseg_gui.modalities import MODALITIES
from medseg_gui.widgets import theme
from medseg_gui.widgets.pdf import write_pdf
from tests import driving

each_modality = pytest.mark.parametrize("modality", MODALITIES, ids=lambda modality: modality.name)


@each_modality
def test_window_and_command_line_give_the_same_numbers(modality, examples, window, medseg, tmp_path):
    source = examples(modality)[0]
    before = fingerprint(source.path)
    window.show_tab(modality.name)
    window.tab.analyser.open(lambda: [source])
    driving.settle(window)
    assert window.tab.workbench.answer.summary.metrics
    assert window.minimumSizeHint().width() <= 1024 and window.minimumSizeHint().height() <= 600
    for name in ("dark", "light"):
        theme.apply(name)
        assert not window.grab().isNull()

    driving.export(window, tmp_path / "window", label="<b>=A1</b>")
    workspace.save(window.document.snapshot(modality.name), tmp_path / "work.medseg")
    repeated = medseg("run", tmp_path / "work.medseg", "--out", tmp_path / "command")

    assert json.loads((tmp_path / "window" / "result.json").read_bytes()) == repeated
    assert repeated["synthetic"]
    text = " ".join(
        "".join(
            page.extract_text() for page in pypdf.PdfReader(tmp_path / "window" / "report.pdf").pages
        ).split()
    )
    for expected in ("<b>=A1</b>", "Synthetic", "not a certified medical device", repeated["sha256"]):
        assert expected in text
    assert source.path.stem not in text + json.dumps(repeated)
    assert fingerprint(source.path) == before

    script = importlib.import_module(f"medseg_gui.{modality.name}").analyse(source.path, **source.settings)
    options = [
        text
        for each in settings_of(modality.settings)
        if each.name in source.settings
        for text in (each.option, source.settings[each.name])
    ]
    assert script.values == medseg(modality.name, source.path, *options)

    window.tab.host.close_source(0)
    driving.settle(window)
    assert window.tab.analyser.data is None
    window.document.history.undo()
    driving.settle(window)
    assert window.tab.analyser.result is not None


@each_modality
def test_the_pdf_holds_every_figure(modality, examples, qapp, tmp_path):
    source = examples(modality)[0]
    runner = Runner(modality, modality.empty_study().adding([source]), ExportOptions(write_pdf))
    with runner.loaded(source, Progress()) as data:
        report = runner.report(source, data, runner.analyse(source, data, Progress()))
        write_pdf(report, tmp_path / "report.pdf")
    figures, pages = (
        [each for each in report.blocks if isinstance(each, Figure)],
        pypdf.PdfReader(tmp_path / "report.pdf").pages,
    )
    letters = re.sub(r"\s", "", "".join(page.extract_text() for page in pages))
    assert figures and all(re.sub(r"\s", "", figure.title)[:15] in letters for figure in figures)
    pictures = sum(any(isinstance(layer, Picture) for layer in figure.layers) for figure in figures)
    assert sum(page.get_contents().get_data().count(b" Do") for page in pages) >= pictures


@each_modality
def test_nothing_that_travels_names_the_file(modality, examples, qapp, medseg, tmp_path):
    source = examples(modality)[0]
    secret = shutil.copy(source.path, tmp_path / f"Confidential{source.path.suffix}")
    medseg(modality.name, secret, "--out", tmp_path / "out", "--report")
    for file in (tmp_path / "out").iterdir():
        pages = pypdf.PdfReader(file).pages if file.suffix == ".pdf" else ()
        assert (
            b"Confidential" not in file.read_bytes() + "".join(page.extract_text() for page in pages).encode()
        )


@each_modality
def test_recognises_its_example(modality, examples):
    assert modality.recognise(examples(modality)[0].path) >= Fit.POSSIBLE


@each_modality
def test_can_be_cancelled(modality, examples):
    source, progress = examples(modality)[0], Progress()
    inputs, data = modality.empty_study().inputs(source), modality.load(source.path, progress)
    progress.cancelled.set()
    with pytest.raises(Cancelled):
        modality.engine.analyse(data, inputs.settings, inputs.annotations, progress)


@each_modality
def test_settings_explain_themselves_and_have_a_page(modality):
    assert (shipped("docs") / f"{modality.name}.md").is_file()
    for setting in settings_of(modality.settings):
        assert setting.label and setting.help.endswith(".")


@each_modality
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 20], ids=["empty", "junk"])
def test_bad_input_gets_one_line_that_names_the_file(modality, content, tmp_path, refusal):
    path = tmp_path / modality.patterns.split()[0].replace("*", "bad")
    path.write_bytes(content)
    assert path.name in refusal(modality.name, path)


def test_nothing_heavy_is_imported_before_the_first_paint():
    code = "import sys, medseg_gui.cli, medseg_gui.shell.app; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {
        "cv2",
        "scipy",
        "sklearn",
        "skimage",
        "pyqtgraph",
        "h5py",
        "joblib",
        "PIL",
        "flowio",
        "onnx",
        "urllib.request",
    } & set(loaded)
