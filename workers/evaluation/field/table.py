"""Every trial, by the name that `evader evaluate field` knows it by."""

from collections.abc import Callable, Iterator

from workers.evaluation.field import bounds, faults, following
from workers.evaluation.field.trial import Trial
from workers.evaluation.figure import Figure

TRIALS: dict[str, Callable[[Trial], Iterator[Figure]]] = {
    "settling": following.settles,
    "crossing": following.keeps_up,
    "dart": following.survives_a_dart,
    "feedback": following.bears_bad_feedback,
    "tap": bounds.nudges_gently,
    "nonsense": faults.shrugs_off_nonsense,
    "return": faults.finds_it_again,
    "loss": faults.admits_a_loss,
    "limits": bounds.keeps_within_limits,
    "takeover": bounds.yields_to_the_hand,
    "mounting": following.works_any_way_up,
    "seam": bounds.takes_the_short_way,
    "jam": faults.notices_a_jam,
    "sun": bounds.avoids_the_sun,
}
