// The text editor: a transparent textarea over a coloured copy of its text.

const LINE_HEIGHT = 18;
const TYPING_PAUSE = 300;
const MAX_COLOURED_LINES = 3000;
const TOKENS = /(;.*)|(^\s*[-\w.$"]+:)|([%@](?:"[^"]*"|[-\w.$]+))|\b(load|store|call|invoke|fence|atomicrmw|cmpxchg)\b/g;
const TOKEN_CLASSES = ["comment", "label", "value", "memory"];

function coloured(line) {
  const pieces = [];
  let end = 0;
  for (const match of line.matchAll(TOKENS)) {
    const kind = TOKEN_CLASSES[match.slice(1).findIndex(Boolean)];
    pieces.push(line.slice(end, match.index), h("span.token-" + kind, {}, match[0]));
    end = match.index + match[0].length;
  }
  return [...pieces, line.slice(end)];
}

class Editor {
  constructor({ onText, onLine }) {
    this.onText = onText;
    this.timer = null;
    this.lines = h("div.lines", { "aria-hidden": "true" });
    this.area = h("textarea", { spellcheck: false, wrap: "off", "aria-label": "LLVM IR" });
    this.element = h("div.editor", {}, this.lines, this.area);
    this.area.oninput = () => {
      this.paint();
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.flush(), TYPING_PAUSE);
    };
    this.area.onscroll = () => this.follow();
    this.area.onblur = () => this.flush();
    this.area.onclick = this.area.onkeyup = () => this.timer === null && onLine(this.caretLine());
  }

  caretLine() {
    return this.area.value.slice(0, this.area.selectionStart).split("\n").length;
  }

  flush() {
    if (this.timer === null) return;
    clearTimeout(this.timer);
    this.timer = null;
    this.onText(this.area.value);
  }

  /** Take Python's text, unless the user has typed on since. */
  show(text) {
    if (this.timer !== null || text === this.area.value) return;
    const { scrollTop, selectionStart } = this.area;
    this.area.value = text;
    this.area.setSelectionRange(selectionStart, selectionStart);
    this.area.scrollTop = scrollTop;
    this.paint();
  }

  paint() {
    const lines = this.area.value.split("\n");
    const plain = lines.length > MAX_COLOURED_LINES;
    const old = this.painted ?? [];
    this.painted = lines;
    // Only the lines between the first and the last difference are made again.
    let [start, end] = [0, 0];
    const shared = Math.min(old.length, lines.length);
    while (start < shared && old[start] === lines[start]) start++;
    while (start + end < shared && old.at(-1 - end) === lines.at(-1 - end)) end++;
    for (const stale of [...this.lines.children].slice(start, old.length - end)) stale.remove();
    const next = this.lines.children[start] ?? null;
    for (const line of lines.slice(start, lines.length - end)) this.lines.insertBefore(h("div", {}, ...(plain ? [line] : coloured(line))), next);
    this.follow();
  }

  follow() {
    this.lines.style.transform = `translate(${-this.area.scrollLeft}px, ${-this.area.scrollTop}px)`;
  }

  mark(kind, line) {
    this.lines.querySelector(".mk-" + kind)?.classList.remove("mk-" + kind);
    this.lines.children[line - 1]?.classList.add("mk-" + kind);
  }

  reveal(line, atTop = false) {
    const y = (line - 1) * LINE_HEIGHT;
    const { scrollTop, clientHeight } = this.area;
    if (!line || (y >= scrollTop && y <= scrollTop + clientHeight - 2 * LINE_HEIGHT && !atTop)) return;
    this.area.scrollTop = y - (atTop ? 2 * LINE_HEIGHT : clientHeight / 2);
  }
}
