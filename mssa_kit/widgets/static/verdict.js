// The verdict. Python works on it only when asked, a slice at a time, so an edit never waits for it.

const VERDICTS = { same: ["✓", "Same", "good"], differs: ["✗", "Differs", "bad"], unknown: ["?", "Unknown", "unsure"] };

class VerdictBar {
  constructor(bench) {
    this.bench = bench;
    this.element = h("div.verdict", { "aria-live": "polite" });
  }

  /** Ask for the next slice, once the picture is on the screen and no edit is on its way. */
  ask() {
    cancelAnimationFrame(this.asking);
    const { bench } = this;
    const send = () => bench.awaited || this.current || bench.model.send({ do: "judge" });
    if (bench.frame.isEdited) this.asking = requestAnimationFrame(() => (this.asking = requestAnimationFrame(send)));
  }

  get current() {
    const judged = this.bench.model.get("judged");
    return judged.serial === this.bench.frame.serial && judged.answer ? judged : null;
  }

  show() {
    const { bench, current } = this;
    const { isEdited, problem, stepper, serial } = bench.frame;
    this.ask();
    this.element.hidden = !isEdited || Boolean(problem);
    refill(this.element, [serial, current, stepper?.isReplay], () => {
      if (!current) return [h("p.hint", {}, bench.frame.recipe ? "Comparing the new code with the source…" : "Comparing with the start…")];
      const [sign, word, kind] = VERDICTS[current.answer];
      const replaying = stepper?.isReplay;
      const row = ([what, before, after, isFirst]) =>
        h(isFirst ? "tr.first" : "tr", {}, h("th", {}, what), h("td", {}, before), h("td", {}, after), h("th", {}, isFirst && "← first difference"));
      const head = h("tr", {}, ...["", "before", "after", ""].map((title) => h("th", {}, title)));
      return [
        h("p", {}, h("b." + kind, {}, `${sign} ${word} `), ...prose(replaying ? current.setting : current.reason)),
        current.rows && !replaying && button("Replay", "Replay the counterexample", () => bench.ask("replay")),
        !replaying && !bench.frame.recipe && button("Start here", "Compare later edits with this version", () => bench.ask("start_here")),
        replaying && h("table", {}, head, ...current.rows.map(row)),
      ];
    });
    this.element.dataset.answer = current?.answer ?? "";
  }
}
