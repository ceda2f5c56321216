"""One kernel in a folder of its own, driven through nbclient."""

from __future__ import annotations

import asyncio
import math
import os
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import v4

from mssa_kit.course.tasks.kinds import SEED
from mssa_kit.draw.style import shortened

MAX_MESSAGE, MAX_PICTURE = 4000, 300_000  # characters kept of each


class Settings(NamedTuple):
    seed: str
    seconds: int  # for one cell
    megabytes: int


@dataclass
class Ending:
    """How a cell ended."""

    error: str = ""  # the exception's class
    message: str = ""
    trouble: str = ""  # "timeout" or "crashed"
    is_fatal: bool = False  # the kernel is of no more use
    picture: str = ""
    number: float | None = None  # its value, if that is a number


class Sitting(NotebookClient):
    _ending: Ending

    def process_message(self, msg: dict[str, Any], cell: Any, cell_index: int) -> Any:
        data = msg["content"].get("data", {})
        if msg["msg_type"] == "status":
            return super().process_message(msg, cell, cell_index)
        if msg["msg_type"] == "display_data" and len(svg := str(data.get("image/svg+xml", ""))) < MAX_PICTURE:
            self._ending.picture = svg
        if msg["msg_type"] == "execute_result":
            with suppress(ValueError):
                number = float(data.get("text/plain", ""))
                self._ending.number = number if math.isfinite(number) else None
        return None

    async def run(self, source: str, seconds: float) -> Ending:
        """Success is read from the kernel's reply, never from what the cell printed."""
        ending = self._ending = Ending()

        def replied(execute_reply: dict[str, Any], **_: object) -> None:
            content = execute_reply["content"]
            if content["status"] != "ok":
                ending.error = str(content.get("ename", "Error"))
                ending.message = shortened(str(content.get("evalue", "")), MAX_MESSAGE)
                ending.trouble = {"TookTooLong": "timeout", "MemoryError": "crashed"}.get(ending.error, "")
                ending.is_fatal = ending.error == "MemoryError"

        self.on_cell_executed = replied
        self.nb.cells = [v4.new_code_cell(source)]
        work = asyncio.ensure_future(self.async_execute_cell(self.nb.cells[0], 0, store_history=False))
        try:
            await asyncio.wait([work], timeout=seconds)
            if not work.done():
                return Ending("Timeout", f"It was stopped after {seconds:g} seconds.", "timeout", True)
            work.result()
        except DeadKernelError:
            return Ending("Crash", "Python itself ended here.", "crashed", True)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
        return ending


@asynccontextmanager
async def sitting(settings: Settings, data_files: dict[str, bytes]) -> AsyncIterator[Sitting]:
    with TemporaryDirectory(prefix="mk", ignore_cleanup_errors=True) as home:
        folder = Path(home, "work")
        folder.mkdir()
        for name, data in data_files.items():
            (folder / name).write_bytes(data)
        manager = AsyncKernelManager(connection_file=os.path.join(home, "kernel.json"))
        if sys.platform != "win32":
            manager.transport, manager.ip = "ipc", os.path.join(home, "k")
        command = [
            sys.executable,
            "-m",
            f"{__package__}.kernel",
            str(settings.megabytes),
            "-f",
            "{connection_file}",
        ]
        manager._kernel_spec = KernelSpec(
            argv=command, language="python"
        )  # this Python, whatever is installed
        environment = os.environ | {
            SEED: settings.seed,
            "IPYTHONDIR": home,
            "PYTHONHASHSEED": "0",
            "OPENBLAS_NUM_THREADS": "1",
        }
        environment["PYTHONPATH"] = os.pathsep.join(
            [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
        )
        client = Sitting(
            v4.new_notebook(), manager, allow_errors=True, record_timing=False, store_widget_state=False
        )
        try:
            await client.async_start_new_kernel(
                cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            await client.async_start_new_kernel_client()
            yield client
        finally:
            if client.kc:
                client.kc.stop_channels()
            if manager.has_kernel:
                await manager.shutdown_kernel(now=True)
