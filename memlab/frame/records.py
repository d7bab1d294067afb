"""Settings as the JSON data that saved runs and studies hold."""

import json
from dataclasses import fields
from typing import Any

from memlab import registry
from memlab.frame.own import Own
from memlab.frame.settings import Settings

FORMAT_VERSION = 3  # of runs, checkpoints and studies


def to_record(settings: Settings) -> dict[str, Any]:
    """It has every value in force, so a later change to a preset cannot alter it."""
    implied = _implied(type(settings), values := settings.as_dict())
    values = {x: value for x, value in values.items() if x not in implied or value != implied[x]}
    return {
        "kind": settings.kind,
        "settings": json.loads(json.dumps(values, default=Own.to_record)),
        "given": [x for x in settings.given if x != "seed"],
    }


def from_record(record: dict[str, Any]) -> Settings:
    """Whatever was left out, and would still have its value, is left out again."""
    kind, given = registry.kinds()[record["kind"]], record.get("given", [])
    values = _implied(kind, record["settings"]) | record["settings"]
    whole = kind(**values)
    settings = whole.changed(*(values.keys() - whole.unusual.keys() - {*given}))
    by_preset = (x.name for x in fields(settings) if x.default is None and x.name not in given)
    for name in by_preset:
        try:
            shorter = settings.changed(name)
        except ValueError:  # the preset's value does not suit the other settings
            continue
        if shorter == whole:
            settings = shorter
    return settings


def _implied(kind: type[Settings], values: dict[str, Any]) -> dict[str, Any]:
    """What a record means by lacking a setting that format 1 did not have."""
    implied = {x.name: x.default for x in fields(kind) if x.metadata["since"] > 1}
    on_the_sequence = values.get("task", "sequence") == "sequence"
    if "change_to" in implied and on_the_sequence and values.get("change"):
        implied["change_to"] = "fixed"  # all that format 2 could do
    return implied
