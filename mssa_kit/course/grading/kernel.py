"""The kernel that runs one submission: `python -m … MEGABYTES -f CONNECTION`. It is no sandbox."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import Any

MAX_FILE_BYTES = 100_000_000
_JUDGES = ("mssa_kit", "mssa_kit.course.tasks", "mssa_kit.course.tasks.kinds", "mssa_kit.course.feedback")


def _limit(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _keep_the_judges(shell: Any) -> None:
    """Before each cell, undo what an earlier one did to the checks, or to the name `mk`."""
    modules = [import_module(name) for name in _JUDGES]
    classes = [each for module in modules[1:] for each in vars(module).values() if isinstance(each, type)]
    owners = [*modules, *(each for each in classes if each.__module__ in _JUDGES)]
    saved = [(owner, dict(vars(owner))) for owner in owners]
    aliases: set[str] = set()

    def restore(_: object) -> None:
        for owner, attributes in saved:
            for name, value in attributes.items():
                if vars(owner).get(name) is not value:
                    setattr(owner, name, value)
        for name in modules[0].__all__:
            if name != "ir":
                vars(modules[0]).pop(name, None)  # these are looked up afresh each time
        aliases.update(
            name for name, value in shell.user_ns.items() if value is modules[0] and name[0] != "_"
        )
        shell.user_ns.update(dict.fromkeys(aliases, modules[0]))

    shell.events.register("pre_run_cell", restore)


def main() -> None:
    _limit(int(sys.argv.pop(1)))
    sys.modules.update(dict.fromkeys(("debugpy", "jedi")))  # type: ignore[arg-type]  # slow to load, and of no use here
    from ipykernel.kernelapp import IPKernelApp

    app: Any = IPKernelApp.instance(capture_fd_output=False)
    app.initialize([*sys.argv[1:], "--HistoryManager.enabled=False", "--InteractiveShell.xmode=Minimal"])
    # Nothing that a cell prints or shows counts, so none of it is kept, however much there is.
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8", errors="replace")  # noqa: SIM115
    formatter = app.shell.display_formatter
    formatter.active_types = ["text/plain"]
    formatter.mimebundle_formatter.enabled = formatter.ipython_display_formatter.enabled = False
    _keep_the_judges(app.shell)
    app.start()


if __name__ == "__main__":
    main()
