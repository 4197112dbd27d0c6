"""Python loads this into a check's processes through PYTHONPATH. It starts listener.py, and then steps aside."""

import os
import sys


def start(folder):
    module = sys.modules["nightyard_listener"] = type(sys)("nightyard_listener")
    with open(os.path.join(folder, "listener.py"), "rb") as file:
        # Code that has no file name stays out of the project's coverage reports.
        exec(compile(file.read(), "<nightyard>", "exec"), vars(module))
    module.start(folder)


folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [path for path in sys.path if os.path.abspath(path) != folder]
if sys.version_info >= (3, 6):
    try:
        start(folder)
    except Exception:
        pass

    # This file hides the system's own of the same name, if there is one.
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize
    except ImportError as error:
        sys.modules["sitecustomize"] = this
        if error.name != "sitecustomize":
            raise
