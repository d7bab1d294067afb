"""The library's shape: imports point down, and the shared code names no experiment or task."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import memlab
from memlab import registry

ROOT = Path(memlab.__file__).parent
EXPERIMENTS = {"experiments", "episodic", "frontier", "world_model"}
SHARED = ["settings", "runs", "studies", "plots", "labs"]
# A layer may import only from itself and from the ones before it.
LAYERS = [
    {"errors", "devices", "figures", "intervals", "registry"},
    {"envs"},
    {"agents"},
    {"ppo", "evaluation"},
    {"accumulation"},
    *({name} for name in SHARED),
    EXPERIMENTS,
    {"results", "widgets", "book", "checks", "cli", "notebooks"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}
MODULES = {
    path.relative_to(ROOT).with_suffix("").parts[: -1 if path.stem == "__init__" else None]: path
    for path in ROOT.rglob("*.py")
}


def imports(module):
    """The modules of memlab's that it imports, inside its functions too."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "memlab":
            source = tuple(node.module.split(".")[1:])
            yield from (
                (*source, x.name) if (*source, x.name) in MODULES else source for x in node.names
            )


def test_imports_never_point_up():
    for module in MODULES.keys() - {(), ("__main__",)}:
        for used in imports(module):
            height = HEIGHT[used[0]] if used else HEIGHT["cli"]
            assert height <= HEIGHT[module[0]], (module, used)


def test_there_is_no_import_circle():
    order = list(TopologicalSorter({x: set(imports(x)) for x in MODULES}).static_order())
    assert order.index(("labs", "runs")) < order.index(("labs", "training"))


def test_an_experiment_knows_no_other_but_its_baseline():
    folders = {tuple(package.split(".")[1:]) for package, *_ in registry.EXPERIMENTS}

    def folder_of(module):
        return next((x for x in folders if module[: len(x)] == x), None)

    links = {(folder_of(x), folder_of(used)) for x in MODULES for used in imports(x)}
    between = {pair for pair in links if None not in pair and pair[0] != pair[1]}
    assert between == {(("world_model",), ("experiments", "ppo"))}


def test_the_shared_code_names_no_experiment_task_or_memory():
    names = {*registry.kinds(), *registry.TASKS, *registry.MEMORIES}
    files = {
        tuple(x.split(":")[0].split(".")[1:]) for x in (registry.TASKS | registry.MEMORIES).values()
    }
    shared = [x for x in MODULES if x and x[0] in SHARED and x != ("runs", "formats")]
    for module in shared:
        source = ast.parse(MODULES[module].read_bytes())
        words = {x.value for x in ast.walk(source) if isinstance(x, ast.Constant)}
        assert not words & names - {"none"}, module  # that is a word of matplotlib's too
        assert not set(imports(module)) & files - {("agents", "memory")}, module
    assert len(shared) > 20


def test_the_command_line_knows_experiments_only_through_the_registry():
    used = {x[0] for module in MODULES if module[:1] == ("cli",) for x in imports(module) if x}
    assert "registry" in used
    assert not used & EXPERIMENTS
