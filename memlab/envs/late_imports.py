"""Import gymnax without pyplot and seaborn, which take seconds and serve only its `render`."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _Later(ModuleType):
    """Stands in for a module, and imports it on first use."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or sys.modules.get(self.__name__) is self:
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)


_stand_ins = {x: _Later(x) for x in ("matplotlib.pyplot", "seaborn") if x not in sys.modules}
sys.modules.update(_stand_ins)
try:
    import gymnax as gymnax
finally:
    for _name in _stand_ins:
        del sys.modules[_name]
