"""The command line's jobs on a panel: a matrix from controls, and templates."""

from pathlib import Path

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Metric, Notice, Report, Summary
from medseg_gui.core.study import Study
from medseg_gui.modalities.cytometry import spillover
from medseg_gui.modalities.cytometry.pipeline import gated
from medseg_gui.modalities.cytometry.readers import load
from medseg_gui.modalities.cytometry.settings import Annotations, Settings
from medseg_gui.modalities.cytometry.templates import shelf
from medseg_gui.modalities.cytometry.templates.template import template_of


def spillover_command(values: list[str], study: Study[Settings, Annotations], progress: Progress) -> Report:
    sources = progress.each(study.sources, "Reading the controls")
    tubes = spillover.find_controls(
        [load(each.path, Progress()).sample(study.settings.data_set, Progress()) for each in sources]
    )
    matrix, warnings = spillover.matrix_of(tubes)
    table = spillover.matrix_table(matrix)
    found = [
        Notice(f"{tube.name} is {f'the control for {tube.dye}' if tube.dye else 'unstained'}.")
        for tube in tubes
    ]
    summary = Summary(
        [Metric("Dyes", len(matrix.dyes))], notices=[*(Notice(text, "warning") for text in warnings), *found]
    )
    controls = [
        {
            "dye": tube.dye or None,
            "positive_from": tube.positive_from if tube.dye else None,
            "negative_to": tube.negative_to,
        }
        for tube in tubes
    ]
    result = {"channels": matrix.detectors, "spillover": matrix.rows, "controls": controls}
    return Report("Spillover matrix", summary, [table], result, tables={"spillover": table})


def save_template_command(
    values: list[str], study: Study[Settings, Annotations], progress: Progress
) -> Report:
    if len(study.sources) != 1:
        raise UserError("A template is made from one sample, with its gates.")
    inputs = study.inputs()
    tree = gated(load(inputs.path, progress), inputs.settings, inputs.annotations, progress)
    template = template_of(tree, inputs.annotations)
    template.write(Path(values[0]))
    return Report(
        "Template", Summary([Metric("Gates", len(template.gates))]), values={"gates": len(template.gates)}
    )


def list_templates_command(
    values: list[str], study: Study[Settings, Annotations], progress: Progress
) -> Report:
    paths = {path.stem: str(path) for path in shelf.templates()}
    return Report(
        "Templates", Summary([Metric(*each) for each in paths.items()]), values={"templates": paths}
    )
