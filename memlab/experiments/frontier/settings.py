"""The settings of the experiment on attention over candidates."""

from dataclasses import dataclass, replace
from typing import ClassVar

from memlab.errors import SettingsError
from memlab.frame.allowed import Number, Several, Whole, setting
from memlab.frame.presets import Presets, Training
from memlab.frame.settings import Trained

MAX_PAIRS = 2**26  # attention compares every pair of places, at every step of a minibatch

# fmt: off
_QUICK = Training(
    memory="none", memory_size=1, trunk=(16,), heads=(16,),
    envs=32, rollout=48, epochs=2, minibatches=4, discount=0.95,
    learning_rate=1e-2, anneal=True, entropy=0.01, steps=230_400,
)
# fmt: on
_PRESETS: Presets = {
    "quick": (_QUICK,),
    "lab": (replace(_QUICK, learning_rate=3e-2, steps=61_440),),
    "brief": (replace(_QUICK, learning_rate=3e-2, envs=16, steps=30_720),),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Frontier(Trained):
    """Train attention to choose which path of a program to explore, beside a plain scorer."""

    kind = "frontier"
    contenders: ClassVar = {
        "agent": "Attention",
        "no_attention": "No attention",
        "least_visited": "Least visited",
        "depth_first": "Depth first",
        "random": "Random",
        "breadth_first": "Breadth first",
    }
    presets: ClassVar[Presets] = _PRESETS
    # The frontier is the memory, so these two are no settings.
    memory: ClassVar[None] = None  # type: ignore[misc]
    memory_size: ClassVar[None] = None  # type: ignore[misc]
    span: ClassVar[None] = None  # type: ignore[misc]

    trunk: tuple[int, ...] | None = setting(
        None, Several(Whole(1, 128), 1, 4), "sizes of the layers that describe each path"
    )
    heads: tuple[int, ...] | None = setting(
        None, Several(Whole(1, 128), 1, 4), "sizes of the hidden layers after attention"
    )
    blocks: int = setting(40, Whole(4, 128), "in each program; a larger one has twice as many")
    budget: int = setting(48, Whole(4, 128), "steps in an episode; twice as many in a larger one")
    loops: float = setting(0.4, Number(0, 1), "chance that a statement is a loop, where one fits")
    counted: float = setting(0.5, Number(0, 1), "share of loops with a fixed number of laps")
    programs: int = setting(512, Whole(1, 4096), "programs to train on")
    episodes: int = setting(512, Whole(1, 2048), "episodes on unseen programs, of each size")

    def __post_init__(self) -> None:
        super().__post_init__()
        most = MAX_PAIRS // self.places**2
        if (steps := self.training.steps_per_update // self.training.minibatches) > most:
            raise SettingsError(
                f"envs x rollout / minibatches must be at most {most} with a budget of "
                f"{self.budget}; got {steps}"
            )

    def muted(self) -> dict[str, str]:
        return super().muted() | ({} if self.loops else {"counted": "there are no loops"})

    @property
    def places(self) -> int:
        """The most paths that can wait. Fewer than half of all steps fork."""
        return self.budget // 2
