"""Listens to pytest or unittest, if the process imports one, and writes each test's result into its folder.

It prints nothing and raises nothing: if a runner is not as expected here, there is no report. PYTEST_DONT_REWRITE
"""

import os
import sys

UNLOADED = "unittest.loader._FailedTest."

folder = None
is_listening = False


def start(given):
    global folder
    folder = given
    sys.meta_path.insert(0, ImportWatcher)


def quietly(work, *args):
    try:
        work(*args)
    except Exception:
        pass


def claim():
    """Only the first run in a process counts. Its tests do not inherit the listener, so no run of theirs is counted."""
    global is_listening
    if is_listening:
        return False
    is_listening = True
    rest = [path for path in os.environ.pop("PYTHONPATH", folder).split(os.pathsep) if path != folder]
    if rest:
        os.environ["PYTHONPATH"] = os.pathsep.join(rest)
    if ImportWatcher in sys.meta_path:
        sys.meta_path.remove(ImportWatcher)
    return True


def save(runner, cases):
    import json

    with open(os.path.join(folder, "%s-%s.json" % (runner, os.urandom(8).hex())), "w", encoding="ascii") as file:
        json.dump([{"suite": suite, "name": name, "outcome": outcome} for suite, name, outcome in cases], file)


class PytestListener:
    def __init__(self):
        self.outcomes = {}

    def pytest_collectreport(self, report):
        if not report.passed:
            self.outcomes[report.nodeid] = report.outcome

    def pytest_runtest_logreport(self, report):
        # A test has a report for its setup, its call, its teardown and each subtest, and any of them can fail it.
        counts = report.outcome in ("failed", "skipped") or (report.passed and report.when == "call")
        if counts and self.outcomes.get(report.nodeid) != "failed":
            self.outcomes[report.nodeid] = report.outcome

    def pytest_sessionfinish(self, session):
        # The workers of pytest-xdist pass their results on to the first process.
        if not hasattr(session.config, "workerinput"):
            quietly(save, "pytest", self.cases(session.config))

    def cases(self, config):
        root = str(getattr(config, "rootpath", None) or config.rootdir)
        for node, outcome in self.outcomes.items():
            path, _, name = node.partition("::")
            yield os.path.join(root, path), name or "(the file as a whole)", outcome


def pytest_addoption(pluginmanager):
    """This is the first hook that pytest calls, before it loads any of the project's code."""
    if claim():
        pluginmanager.register(PytestListener(), "nightyard")


def join_pytest(config):
    # Unlike an installed plugin, a default one is not listed in pytest's header.
    if int(sys.modules["_pytest"].__version__.split(".")[0]) >= 6:
        config.default_plugins += (__name__,)


def before(owner, method, listen):
    original = getattr(owner, method)

    def call(*args, **options):
        quietly(listen, *args)
        return original(*args, **options)

    setattr(owner, method, call)


def join_unittest(runner):
    runs, outcomes = [], {}

    def on_start(result, test):
        if claim():
            runs.append(result)
        if result in runs:
            outcomes[test.id()] = "passed"

    def on_end(result):
        if result not in runs:
            return
        skipped = [test for test, _ in result.skipped + result.expectedFailures if not hasattr(test, "test_case")]
        failed = [test for test, _ in result.failures + result.errors] + result.unexpectedSuccesses
        outcomes.update((test.id(), "skipped") for test in skipped)
        # A subtest that fails makes its test fail.
        outcomes.update((getattr(test, "test_case", test).id(), "failed") for test in failed)
        save("unittest", (split(name) + (outcome,) for name, outcome in outcomes.items()))

    def split(name):
        """A fixture that fails is named like "setUpClass (module.Class)"."""
        if name.startswith(UNLOADED):
            return name[len(UNLOADED) :], "(the file as a whole)"
        fixture, _, place = name.partition(" (")
        return (place[:-1], fixture) if place else name.rpartition(".")[::2]

    before(runner.TextTestResult, "startTest", on_start)
    before(runner.TextTestResult, "printErrors", on_end)


def join_tox(api):
    """Tox passes PYTHONPATH on to no command, so the listener's folder alone is added to what it does pass."""
    original = api.ToxEnv.environment_variables.fget

    def with_listener(environment):
        variables = original(environment)
        paths = variables.get("PYTHONPATH")
        if folder not in (paths or ""):
            variables["PYTHONPATH"] = paths + os.pathsep + folder if paths else folder
        return variables

    api.ToxEnv.environment_variables = property(with_listener)


class ImportWatcher:
    """Calls a function with each of these modules once it is loaded. It imports none of them itself."""

    waiting = {"_pytest.config": join_pytest, "unittest.runner": join_unittest, "tox.tox_env.api": join_tox}

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        join = cls.waiting.pop(name, None)
        if not join:
            return None
        from importlib.machinery import SourceFileLoader
        from importlib.util import find_spec

        class Loader(SourceFileLoader):
            def exec_module(self, module):
                super().exec_module(module)
                quietly(join, module)

        spec = find_spec(name)
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = Loader(name, spec.origin)
        return spec
