"""The import graph of the package, including imports inside functions."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

SOURCE_ROOT = Path(__file__).parents[3] / "src"


def list_imports(path):
    """Each imported module, and each imported name as if it were a submodule."""
    package = ".".join(path.parent.relative_to(SOURCE_ROOT).parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def test_the_package_has_no_import_cycle():
    graph = {}
    for path in SOURCE_ROOT.glob("mutuals/**/*.py"):
        module = ".".join(path.relative_to(SOURCE_ROOT).with_suffix("").parts).removesuffix(".__init__")
        imports = set(list_imports(path))
        # Importing a module runs its subpackage's __init__ too. That of the root package imports lazily.
        subpackages = {".".join(name.split(".")[:2]) for name in imports}
        graph[module] = (imports | {name for name in subpackages if not module.startswith(name)}) - {"mutuals"}
    order = list(TopologicalSorter(graph).static_order())  # raises CycleError
    assert order.index("mutuals.export") < order.index("mutuals.results")
    assert "mutuals.reader.layout" in graph["mutuals.reader.text"]  # a relative import
