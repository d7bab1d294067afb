import pytest

from memlab.labs.training import TrainingLab


@pytest.fixture
def no_training(monkeypatch):
    """Labs do no work: for their controls alone, or where a shipped study has the answer."""
    monkeypatch.setattr(TrainingLab, "_train", lambda _: iter(()))
