"""What a card is worth: one run, a batch of runs, and the reference network. Report its output."""

import memlab
from benchmarks.timing import spread, timed
from memlab import devices

ROUNDS = 3


def _seconds(settings: memlab.InContext, runs: int) -> list[float]:
    def train(round: int) -> object:
        seeds = range(round * runs, (round + 1) * runs)
        return list(memlab.run_many(settings.changed(seed=seed) for seed in seeds))

    return [timed(train, round)[0] for round in range(1 + ROUNDS)][1:]  # the first compiles


def main() -> None:
    if not devices.on_gpu_path():
        print("No GPU. MEMLAB_CODE_PATH=gpu runs this part on the CPU, to try it out.")
        return
    print(f"The GPU's code path, on {devices.describe()}")
    lab = memlab.InContext(preset="lab")
    print(f"One run of the lab preset: {spread(_seconds(lab, 1))} s", flush=True)
    runs = 4 if devices.on_cpu() else 64
    print(f"{runs} seeds as one batch: {spread(_seconds(lab, runs))} s", flush=True)
    steps = 10_240 if devices.on_cpu() else 409_600
    reference = memlab.InContext(preset="reference", steps=steps, sequences=1, generations=1)
    rates = [steps / seconds for seconds in _seconds(reference, 1)]
    print(f"The reference network: {spread(rates, ',.0f')} steps a second")
