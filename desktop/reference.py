"""Writes docs/reference.md from the settings and keys: `uv run python desktop/reference.py`."""

from pathlib import Path

from medseg_gui.core.settings import settings_of
from medseg_gui.modalities import MODALITIES
from medseg_gui.widgets.commands import key_list

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
INTRODUCTION = """# Reference

Every setting and key. A setting has the same meaning as a control in the window, an option of the
[command](command.md), and a keyword in [Python](python.md), where hyphens become underscores. One marked
"each file" belongs to a single file, and one marked "remembered" is kept for new workspaces.
`desktop/reference.py` writes this page.
"""


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def values(setting):
    if setting.choices:
        return ", ".join(f"`{value}`" for value in setting.choices)
    if setting.limits:
        return f"{' to '.join(map(setting.spell, setting.limits))} {setting.unit}".strip()
    return {bool: f"or `--no-{setting.option[2:]}`", Path: "a file"}.get(setting.kind, "text")


def tab_section(modality):
    rows = []
    for each in settings_of(modality.settings):
        control = f"{each.group} ▸ {each.label}" if each.group else each.label
        scope = " (each file)" if each.own else " (remembered)" if each.remembered else ""
        rows.append(
            [control + scope, f"`{each.option}`", values(each), each.describe(each.default), each.help]
        )
    text = f"## {modality.title}\n\n" + table(["control", "option", "values", "default", "meaning"], rows)
    jobs = [[f"`{f'{each.flag} {each.metavar}'.strip()}`", each.help] for each in modality.commands]
    return f"{text}\n{table([f'`medseg {modality.name} …`', 'what it does'], jobs)}" if jobs else text


def page():
    return "\n".join(
        [
            INTRODUCTION,
            *map(tab_section, MODALITIES),
            "## Keys\n\n" + table(["where", "what", "keys"], key_list()),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
