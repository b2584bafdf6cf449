"""An export is all or nothing, touches only what is ours, and holds one run of one sample."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from medseg_gui.cli import main
from medseg_gui.core import export_folder, parallel
from medseg_gui.core.batch import Batch
from medseg_gui.core.errors import UserError
from medseg_gui.core.export import ExportOptions
from medseg_gui.core.progress import Progress
from medseg_gui.core.runner import Runner
from medseg_gui.core.study import Source
from medseg_gui.modalities import MODALITIES
from medseg_gui.modalities.tables import MODALITY

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def visible(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def command(*arguments, **options):
    line = [sys.executable, "-m", "medseg_gui", *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def writers(**texts):
    return {name: lambda path, text=text: path.write_text(text) for name, text in texts.items()}


@pytest.fixture
def tables(tmp_path):
    """Writes small tables of different content into one folder."""

    def write(*names):
        paths = [tmp_path / "in" / name for name in names]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            x = np.random.default_rng(list(os.fsencode(path.name + path.parent.name))).normal(size=(60, 2))
            path.write_text("Temp °C,γδ\n" + "".join(f"{a:.3f},{a + b / 4:.3f}\n" for a, b in x), "utf-8")
        return paths

    return write


def index(folder):
    return list(csv.DictReader((folder / "summary.csv").read_text(encoding="utf-8-sig").splitlines()))


def test_a_file_that_is_not_ours_is_neither_deleted_nor_overwritten(movie, tmp_path, medseg, refusal):
    out = tmp_path / "out"
    out.mkdir()
    (out / "report.pdf").write_text("a letter")
    medseg("cardiac", movie, "--out", out)
    medseg("cardiac", movie, "--out", out, "--bias", 0.3)
    assert (out / "report.pdf").read_text() == "a letter"
    (out / "masks.tif").write_text("retouched")
    before = contents(out)
    assert "masks.tif" in refusal("cardiac", movie, "--out", out)
    assert contents(out) == before


@pytest.mark.parametrize("name", ["result.json", "masks.tif"])
def test_a_strangers_file_of_the_same_name_stops_the_export_before_anything_changes(
    name, movie, tmp_path, refusal
):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert "is not MedSeg's" in refusal("cardiac", movie, "--out", tmp_path / "out")
    assert contents(tmp_path / "out") == {name: b"mine"}


def test_a_model_is_not_written_over_the_first_picture(tmp_path, refusal):
    pictures = [tmp_path / f"{number}.bmp" for number in range(3)]
    for path in pictures:
        path.write_bytes(b"BM picture")
    assert "would be overwritten" in refusal("image", "--train", *pictures)
    assert pictures[0].read_bytes() == b"BM picture"


def test_nothing_of_the_earlier_sample_stays(movie, tables, tmp_path, medseg):
    medseg("cardiac", movie, "--out", tmp_path / "out")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    (table,) = tables("b.csv")
    for folder in ("out", "fresh"):
        medseg("table", table, "--out", tmp_path / folder)
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh") | {"notes.txt": b"mine"}


@on_posix
@pytest.mark.parametrize("modality", MODALITIES, ids=lambda modality: modality.name)
def test_an_export_that_meets_a_size_limit_leaves_the_earlier_one(
    modality, examples, qapp, movie, tmp_path, medseg
):
    import resource

    medseg("cardiac", movie, "--out", tmp_path / "out")
    before = contents(tmp_path / "out")
    failed = command(
        *(modality.name, examples(modality)[0].path, "--out", tmp_path / "out", "--report"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    # On a new machine fontconfig builds its cache, and complains of the limit itself.
    (line,) = (each for each in failed.communicate()[1].decode().splitlines() if "write cache" not in each)
    assert failed.returncode == 1 and "File too large" in line
    assert contents(tmp_path / "out") == before and not list((tmp_path / "out").glob(".*/"))


def test_a_file_that_cannot_be_moved_puts_everything_back(tmp_path, monkeypatch):
    """As Windows refuses a file that Excel holds open."""
    export_folder.write_export(tmp_path, writers(a="1", b="1", c="1"), (), Progress())
    before, rename = contents(tmp_path), Path.rename

    def refuse(path, target):
        if path == tmp_path / "a":
            raise PermissionError(13, "The file is in use")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(PermissionError) as raised:
        export_folder.write_export(tmp_path, writers(a="2", d="2"), (), Progress())
    assert raised.value.filename == str(tmp_path / "a") and contents(tmp_path) == before


@pytest.mark.parametrize("moves", range(7))
def test_a_process_killed_at_any_step_leaves_no_mixture_with_a_result(moves, tmp_path):
    code = """
import os, pathlib, sys
from medseg_gui.core import export_folder, progress
rename, left = pathlib.Path.rename, iter(range(int(sys.argv[2])))
pathlib.Path.rename = lambda *paths: os._exit(9) if next(left, None) is None else rename(*paths)
new = {name: lambda path: path.write_text("2") for name in ("a", "c", "result")}
export_folder.write_export(pathlib.Path(sys.argv[1]), new, (), progress.Progress())
"""
    export_folder.write_export(tmp_path, writers(a="1", b="1", result="1"), (), Progress())
    before = contents(tmp_path)
    assert subprocess.run([sys.executable, "-c", code, tmp_path, str(moves)], check=False).returncode == 9
    assert len({path.read_text() for path in tmp_path.glob("[!.]*")}) <= 1
    assert not (tmp_path / "result").exists() or len(visible(tmp_path)) == 3

    def fail(path):
        raise UserError("no")

    with pytest.raises(UserError):
        export_folder.write_export(tmp_path, {"a": fail}, (), Progress())
    assert contents(tmp_path) == before


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks an open file")
def test_a_file_that_another_program_holds_open_leaves_the_earlier_export(movie, tmp_path, medseg, refusal):
    medseg("cardiac", movie, "--out", tmp_path / "out")
    before = contents(tmp_path / "out")
    for name in visible(tmp_path / "out"):
        with (tmp_path / "out" / name).open("rb"):
            line = refusal("cardiac", movie, "--out", tmp_path / "out", "--bias", 0.5)
        assert name in line and "has it open" in line and contents(tmp_path / "out") == before


def test_reserved_names_and_trailing_spaces_get_folders_that_windows_allows(tables, tmp_path, medseg):
    paths = tables("a.csv", "b.csv", "c.csv", "d .csv")
    (tmp_path / "labels.csv").write_text("file,label\na,NUL\nb,com1.2\nc,What? No.\n")
    medseg("table", *paths, "--label-table", tmp_path / "labels.csv", "--out", f"{tmp_path / 'out'} ")
    (out,) = tmp_path.glob("out*")
    assert sorted(path.parent.name for path in out.glob("*/result.json")) == [
        "What- No",
        "_NUL",
        "_com1.2",
        "d",
    ]


def test_a_pattern_that_the_shell_has_left_alone_is_expanded(tables, medseg):
    paths = tables("[1] 2.csv", "[1] 10.csv", "other.csv")
    assert medseg("table", paths[0].with_name("[1]*.csv")) == medseg("table", *paths[:2])


def test_a_source_that_changes_while_its_report_is_written_is_not_exported(tables, tmp_path):
    (path,) = tables("a.csv")
    study = MODALITY.empty_study().adding([Source.at(path)])

    def slow_pdf(report, target):
        target.write_bytes(b"%PDF")
        path.write_text("x,y\n1,2\n")

    (outcome,) = (
        Batch(Runner(MODALITY, study, ExportOptions(slow_pdf)), tmp_path / "out").run(Progress()).outcomes
    )
    assert "changed while it was in use" in outcome.error and not (tmp_path / "out").exists()


def test_racing_exports_leave_one_of_them_whole(tables, tmp_path, medseg):
    paths = tables("a.csv", "b.csv", "c.csv")
    racing = [command("table", path, "--out", tmp_path / "out") for path in paths]
    assert [process.communicate()[1] for process in racing] == [b""] * 3
    for path in paths:
        medseg("table", path, "--out", tmp_path / path.stem)
    assert contents(tmp_path / "out") in [contents(tmp_path / path.stem) for path in paths]


def test_a_file_that_fails_on_a_rerun_loses_its_report(tables, tmp_path, medseg):
    good, bad = tables("good.csv", "bad.csv")
    medseg("table", good, bad, "--out", tmp_path / "out")
    medseg("table", bad, "--out", tmp_path / "single")
    assert main(["table", str(bad.with_name("mistyped.csv")), "--out", str(tmp_path / "single")]) == 1
    assert (tmp_path / "single" / "result.json").exists()
    bad.write_bytes(b"")
    for arguments in ([good, bad, "--out", tmp_path / "out"], [bad, "--out", tmp_path / "single"]):
        assert main(["table", *map(str, arguments)]) == 1
    assert visible(tmp_path / "out") == ["good", "summary.csv"] and not (tmp_path / "single").exists()


def test_a_resumed_batch_does_not_trust_a_folder_that_holds_something_else(tables, tmp_path, medseg):
    first, second, other = tables("first.csv", "second.csv", "other.csv")
    expected = medseg("table", first, second, "--out", tmp_path / "out")
    medseg("table", other, "--out", tmp_path / "out" / "first")
    assert medseg("table", first, second, "--out", tmp_path / "out") == expected
    assert json.loads((tmp_path / "out" / "first" / "result.json").read_bytes()) == expected[0]


def test_a_batch_does_not_take_its_own_output_for_input(tables, medseg):
    folder = tables("a.csv", "b.csv")[0].parent
    first = medseg("table", folder, "--out", folder)
    assert medseg("table", folder, "--out", folder) == first
    assert medseg("table", *sorted(folder.glob("*.csv")), "--out", folder) == first
    assert [row["sample"] for row in index(folder)] == ["a", "b"]


@on_posix
def test_ctrl_c_ends_a_batch_cleanly_and_it_resumes(qapp, tables, tmp_path, medseg):
    folder, out = tables(*(f"{number}.csv" for number in range(40)))[0].parent, tmp_path / "out"
    for _ in range(3):
        done = len(list(out.glob("*/result.json")))
        batch = command("table", folder, "--out", out, "--report")
        while len(list(out.glob("*/result.json"))) < done + 2 and batch.poll() is None:
            time.sleep(0.005)
        batch.send_signal(signal.SIGINT)
        assert batch.communicate()[1] == b"" and batch.returncode == 130
        assert {path.name for path in out.rglob(".*")} == {export_folder.MANIFEST}
        assert all(
            (each / "report.pdf").exists() and (each / "result.json").exists() for each in out.iterdir()
        )
    assert len(medseg("table", folder, "--out", out, "--report")) == 40


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_latin_1_name_does_not_end_a_batch(tables, tmp_path, medseg):
    folder = tables("a.csv", os.fsdecode(b"caf\xe9.csv"))[0].parent
    assert len(medseg("table", folder, "--out", tmp_path / "out", "--file-names")) == 2
    assert [row["sample"] for row in index(tmp_path / "out")] == ["a", "caf\ufffd"]


def test_csv_files_tell_excel_their_encoding_and_json_is_utf_8_on_any_console(tables, tmp_path):
    arguments = "table", *tables("a.csv", "b.csv"), "--out", tmp_path / "out", "--json"
    printed = command(*arguments, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).communicate()[0]
    assert [column["name"] for column in json.loads(printed.decode())[0]["columns"]] == ["Temp °C", "γδ"]
    files = list((tmp_path / "out").rglob("*.csv"))
    assert len(files) > 1 and all(path.read_bytes().startswith(b"\xef\xbb\xbf") for path in files)


def test_large_files_are_worked_on_one_at_a_time():
    running, most = set(), []

    def work(item, progress):
        running.add(item)
        time.sleep(0.02)
        most.append(len(running))
        running.remove(item)
        return -item

    assert parallel.in_parallel(work, range(5), lambda _: 400 * 2**20, Progress()) == [0, -1, -2, -3, -4]
    assert max(most) == 1


class TestLabels:
    def test_a_label_starts_as_a_code_from_the_content(self, tables, medseg):
        (path,) = tables("Secret.csv")
        result = medseg("table", path)
        assert result["label"] == "S-" + result["sha256"][:8].upper()
        assert medseg("table", path.rename(path.with_name("other.csv")))["label"] == result["label"]

    @pytest.mark.parametrize("option", ["--file-names", "--identifiers"])
    def test_file_names_are_used_on_request(self, option, tables, medseg):
        assert medseg("table", *tables("Secret.csv"), option)["label"] == "Secret"

    def test_the_index_has_stems_and_codes_and_tells_namesakes_apart(self, tables, tmp_path, medseg):
        paths = tables("A/Tube_001.csv", "B/Tube_001.csv", "060909.001", "060909.002", "x.csv", "x.txt")
        results = medseg("table", *paths, "--out", tmp_path / "out")
        names = ["A-Tube_001", "B-Tube_001", "060909.001", "060909.002", "x.csv", "x.txt"]
        assert [(row["sample"], row["code"]) for row in index(tmp_path / "out")] == [
            (name, result["label"]) for name, result in zip(names, results, strict=True)
        ]
        assert visible(tmp_path / "out") == sorted([*names, "summary.csv"])

    def test_after_relabelling_the_old_name_appears_nowhere(self, tables, tmp_path, capfd):
        paths = tables("A/Secret.csv", "B/Secret.csv", "Secret-broken.csv")
        paths[2].write_bytes(b"")
        arguments = ["table", *map(str, paths), "--out", str(tmp_path / "out"), "--json"]
        main(arguments)
        (tmp_path / "labels.csv").write_text(
            "Labels\n\nLabel;File\nP/1;a\\secret.CSV\nP2;in/B/Secret\nP3;Secret-broken\n"
        )
        assert main([*arguments, "--label-table", str(tmp_path / "labels.csv")]) == 1
        assert [row["sample"] for row in index(tmp_path / "out")] == ["P-1", "P2", "P3"]
        assert "Secret" not in capfd.readouterr().out + repr(contents(tmp_path / "out"))

    @pytest.mark.parametrize(
        ("text", "cause"),
        [
            ("file,label\nTube.csv,P1\n", "fits 2 of the files"),
            ("file,label\nA/Tube,P1\nA/Tube.csv,P2\n", "two labels"),
            ("file,label\nother.csv,P1\n", "names none"),
            ("name,code\nA/Tube,P1\n", "headings"),
        ],
    )
    def test_a_doubtful_table_of_labels_is_refused(self, text, cause, tables, tmp_path, refusal):
        (tmp_path / "labels.csv").write_text(text)
        assert cause in refusal(
            "table", *tables("A/Tube.csv", "B/Tube.csv"), "--label-table", tmp_path / "labels.csv"
        )
