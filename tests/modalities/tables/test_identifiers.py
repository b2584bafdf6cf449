import pytest

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables.readers.columns import Habits, read_column


@pytest.mark.parametrize(
    ("levels", "kind"),
    [
        (["Aaa Bbb", "Ccc Ddd-Eee", "Fff van Ggg", "Hhh I. Jjj"], "identifier"),
        (["Dr Aaa", "Bbb, Ccc", "D. Eee"], "identifier"),
        (["North Ward", "South Ward", "East Ward", "West Ward"], "category"),
        (["E. coli", "S. aureus", "Intensive Care"], "category"),
    ],
)
def test_repeated_names_are_identifiers_under_any_heading(levels, kind):
    assert read_column("Who", levels * 20, Habits(), None, Progress()).kind == kind
