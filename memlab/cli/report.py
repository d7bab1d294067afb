"""Results as text, or as one JSON object."""

import json

from memlab import registry
from memlab.frame import runs
from memlab.frame.results import Result
from memlab.studies import Study


def as_json(result: Result | Study) -> str:
    if isinstance(result, Study):
        return result.to_json()
    return json.dumps(runs.describe(result) | result.summary(), allow_nan=False)


def as_text(result: Result | Study) -> str:
    if isinstance(result, Study):
        return _study_table(result)
    return "\n".join([f"memlab.{result.settings!r} on {result.device}", "", *result.lines()])


def _study_table(study: Study) -> str:
    title = (
        registry.designs()[study.name].question if study.name in registry.designs() else study.name
    )
    lines = [title, "", "seeds  final score +- 95%  settings"]
    for arm in study.arms:
        spread = f"+- {arm.final.half_width:.2f}" if len(arm.seeds) > 1 else ""
        lines += [f"{len(arm.seeds):>5}  {arm.final.mean:>10.2f} {spread:<7} {arm.settings!r}"]
    lines += [f"{'diverged':>17} {'':<7} {settings!r}" for settings in study.diverged]
    return "\n".join(lines)
