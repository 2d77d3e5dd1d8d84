"""A pytest plugin: which tests are slow, how `--quick` leaves them out, and how tests are shared between workers."""

from collections import Counter

import pytest

_SLOW_FIXTURES = {"browser", "real_data"}
_LEFT_OUT = "left out by --quick"


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Leave out the slow tests, and list them.")


# Before pytest-xdist reads the groups, and before `-m` reads the marks.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    # Started last, the longest file would leave the other workers idle.
    items.sort(key=lambda item: not item.nodeid.startswith("tests/training/test_commands.py"))
    for item in items:
        store = item.callspec.params.get("store_env") if hasattr(item, "callspec") else None
        needs_stack = "stack" in item.fixturenames or store == "postgres-s3"
        # One worker takes a whole file, and one starts PostgreSQL and SeaweedFS, so that no fixture is made twice.
        item.add_marker(pytest.mark.xdist_group("stack" if needs_stack else item.path.stem))
        if needs_stack or _SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if config.option.quick and item.get_closest_marker("slow"):
            # Skipped, since workers do not report what they deselect.
            item.add_marker(pytest.mark.skip(_LEFT_OUT))


def pytest_terminal_summary(terminalreporter):
    stats = terminalreporter.stats
    if left_out := [report for report in stats.get("skipped", []) if _LEFT_OUT in str(report.longrepr)]:
        stats["skipped"] = [report for report in stats["skipped"] if _LEFT_OUT not in str(report.longrepr)]
        stats.setdefault("deselected", []).extend(left_out)
        terminalreporter.section("left out; scripts/test --all runs them")
        terminalreporter.line("They need a browser, PostgreSQL and S3, real photos, an install or many seconds.")
        for path, count in sorted(Counter(report.fspath for report in left_out).items()):
            terminalreporter.line(f"{count:4}  {path}")
