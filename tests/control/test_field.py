import pytest

from workers.evaluation.field.table import TRIALS
from workers.evaluation.field.trial import Trial


@pytest.mark.parametrize("name", TRIALS)
def test_the_faults_of_similar_tools_are_ruled_out(name):
    figures = list(TRIALS[name](Trial(full=False)))

    assert figures
    assert [str(figure) for figure in figures if not figure.met] == []
