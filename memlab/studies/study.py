"""A finished study, and the JSON file that holds it."""

import csv
import io
import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from memlab.errors import RunError, SettingsError, in_brief
from memlab.frame.records import FORMAT_VERSION, from_record, to_record
from memlab.frame.settings import Learning
from memlab.frame.storage import as_cell, as_path, read_json, write_atomically, write_csv
from memlab.studies.arms import Arm, same_experiment, varied


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Look an arm up by its settings: `study[InContext(oracle_prob=0.5)]`."""

    name: str
    arms: tuple[Arm, ...]
    made_with: tuple[dict[str, str], ...] = ()  # each set of versions and device that ran a piece
    diverged: tuple[Any, ...] = ()  # the settings of arms that are left out, since a seed diverged

    def __post_init__(self) -> None:
        arms = self.arms
        if not (isinstance(arms, tuple | list) and arms and all(isinstance(x, Arm) for x in arms)):
            raise SettingsError(
                f"arms must be one or more from Arm.from_results; got {in_brief(self.arms)}"
            )

    def __getitem__(self, settings: Learning) -> Arm:
        for arm in self.arms:
            if same_experiment(arm.settings, settings):
                return arm
        raise SettingsError(
            f"settings must be those of one of the arms of the study {self.name}, such as "
            f"{self.arms[0].settings!r}; got {in_brief(settings)}"
        )

    def __contains__(self, settings: Learning) -> bool:
        return any(same_experiment(arm.settings, settings) for arm in self.arms)

    def __repr__(self) -> str:
        lost = f", and {len(self.diverged)} that diverged" if self.diverged else ""
        return f"<study {self.name}: {len(self.arms)} arms{lost}>"

    def to_json(self) -> str:
        record = {"format_version": FORMAT_VERSION, "study": self.name, "made_with": self.made_with}
        record["diverged"] = [to_record(settings) for settings in self.diverged]
        arms = ",\n".join(_compact(arm.to_record()) for arm in self.arms)
        return f'{_compact(record)[:-1]},"arms":[\n{arms}\n]}}'  # a line for each arm, for diffs

    def rows(self) -> list[dict[str, Any]]:
        """One for each arm, seed and generation (or trial), as `pandas.DataFrame` takes them.

        The columns are the settings that differ between the arms, and then `seed`, `generation` or
        `trial`, and `score`. An experiment with neither has `mean_return`. If an arm `diverged`,
        that is a column too, and the arm has one row, with no score.
        """
        everyone = [*(arm.settings for arm in self.arms), *self.diverged]
        names, kinds, rows = varied(everyone), {one.kind for one in everyone}, []

        def columns(settings: Any) -> dict[str, Any]:
            values = settings.as_dict()
            kind = {"experiment": settings.kind} if len(kinds) > 1 else {}
            fate = {"diverged": settings in self.diverged} if self.diverged else {}
            return kind | {x: _as_value(values[x]) for x in names if x in values} | fate

        for arm in self.arms:
            settings, scored_by = columns(arm.settings), arm.settings.scored_by
            for seed, scores in zip(arm.seeds, arm.scores.tolist(), strict=True):
                for number, score in enumerate(scores, start=1):
                    outcome = (
                        {scored_by: number, "score": score} if scored_by else {"mean_return": score}
                    )
                    rows.append(settings | {"seed": seed} | outcome)
        return rows + list(map(columns, self.diverged))

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write its `rows`, in a form that Excel opens too."""
        rows, text = self.rows(), io.StringIO()
        writer = csv.DictWriter(
            text, {name: 0 for row in rows for name in row}, lineterminator="\n"
        )
        writer.writeheader()
        writer.writerows({name: as_cell(value) for name, value in row.items()} for row in rows)
        write_csv(as_path("path", path), text.getvalue())

    def write(self, path: str | PathLike[str]) -> None:
        write_atomically(as_path("path", path), (self.to_json() + "\n").encode())

    @classmethod
    def read(cls, path: Path) -> "Study":
        record = read_json(path)
        try:
            if record["format_version"] > FORMAT_VERSION:
                raise RunError(f"{path} is from a later memlab: upgrade memlab")
            arms = tuple(Arm.from_record(arm) for arm in record["arms"])
            diverged = tuple(map(from_record, record.get("diverged", ())))
            return cls(record["study"], arms, tuple(record["made_with"]), diverged)
        except (KeyError, TypeError, ValueError) as error:
            raise RunError(f"{path} is not a study: {type(error).__name__}: {error}") from error


def _as_value(value: Any) -> Any:
    return value if value is None or isinstance(value, str | int | float) else repr(value)


def _compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False)
