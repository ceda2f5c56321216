"""Click to paint in JupyterLab: moving a store in a 9-block function, against a widget that does nothing."""

import tempfile
from pathlib import Path
from statistics import median

from support.graphs import text_of
from support.lab import jupyter_lab, row

EMPTY = '''
import anywidget, traitlets
class Empty(anywidget.AnyWidget):
    _esm = """export default { render({ model, el }) {
        el.innerHTML = '<button id="ping">ping</button><span id="pong">0</span>';
        el.firstChild.onclick = () => model.send({});
        model.on("change:count", () => (el.lastChild.textContent = model.get("count")));
    } }"""
    count = traitlets.Int().tag(sync=True)
empty = Empty()
empty.on_msg(lambda *_: setattr(empty, "count", empty.count + 1))
empty
'''
# The second animation frame begins only once the first has been painted.
TIME_A_CLICK = """([button, watched]) => new Promise((resolve) => {
    const start = performance.now();
    const observer = new MutationObserver(() => {
        observer.disconnect();
        requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now() - start)));
    });
    observer.observe(document.querySelector(watched), { childList: true });
    document.querySelector(button).click();
})"""
CLICKS = 40


def nine_blocks():
    successors = [[1], [2, 8], [3, 4], [5], [5], [6, 7], [7], [1], []]
    bodies = [
        [f"%v{n} = load i32, ptr %p", f"%w{n} = add i32 %v{n}, 1", f"store i32 %w{n}, ptr %p"]
        for n in range(9)
    ]
    bodies[3].append("store i8 7, ptr %p")
    return text_of(successors, bodies)


def main():
    cells = [EMPTY, f"import mssa_kit as mk\nmk.Workbench({nine_blocks()!r})"]
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyter_lab(Path(folder)) as lab,
        lab.notebook(cells) as page,
    ):
        row(page, "store i8 7").click()
        empty, ours = [], []
        for click in range(CLICKS):
            move = f'[title="Move {"up" if click % 2 else "down"}"]'
            for times, targets in ((empty, ["#ping", "#pong"]), (ours, [move, ".mk-sheet"])):
                page.wait_for_timeout(700)
                times.append(page.evaluate(TIME_A_CLICK, targets))
    print(
        f"empty {median(empty):.0f} ms, workbench {median(ours):.0f} ms: {median(ours) / median(empty):.2f} times"
    )
