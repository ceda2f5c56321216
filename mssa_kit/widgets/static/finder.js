// Finding a row or a block by its text. Python is asked only if the match is folded away or out of focus.

class Finder {
  constructor(bench) {
    this.bench = bench;
    this.box = h("input", { type: "search", placeholder: "Find", "aria-label": "Find", spellcheck: false });
    this.count = h("span.hint");
    this.box.oninput = () => (this.count.textContent = this.box.value ? `${this.matches().length}` : "");
    this.box.onkeydown = (event) => {
      if (event.key === "Enter") this.next(event.shiftKey ? -1 : 1);
      if (event.key === "Escape") bench.canvas.element.focus({ preventScroll: true });
    };
    this.element = h("label.finder", {}, this.box, this.count);
  }

  matches() {
    const wanted = this.box.value.trim().toLowerCase();
    return this.bench.frame.parts.filter((part) => (part.text ?? part.place).toLowerCase().includes(wanted));
  }

  next(direction) {
    const { bench } = this;
    const matches = this.matches();
    if (!matches.length) return;
    const current = matches.findIndex((part) => part.place === bench.selected);
    const index = current < 0 ? 0 : (current + direction + matches.length) % matches.length;
    const { place } = matches[index];
    this.count.textContent = `${index + 1}/${matches.length}`;
    if (bench.canvas.nodes(place).length) bench.select(place);
    else bench.gesture("show", { place });
  }
}
