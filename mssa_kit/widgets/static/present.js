// Presenting: large type, keys that a clicker sends, and answers that stay hidden until they are asked for.

class Presenter {
  constructor(bench) {
    this.bench = bench;
    this.question = h("p.question");
    this.answer = h("p.answer", { "aria-live": "polite" });
    this.revealer = button("Reveal", "Show or hide the answers (A)", () => this.reveal());
    const buttons = [
      this.revealer,
      button("Restart", "Back to the start (Home)", () => this.restart()),
      button("Full screen", "Full screen (F)", () => this.fullScreen()),
      button("✕", "Stop presenting", () => this.leave()),
    ];
    this.element = h("div.banner", {}, h("div", {}, this.question, this.answer), h("div.group", {}, ...buttons));
  }

  enter() {
    this.bench.ask("present", true);
    this.fullScreen();
  }

  leave() {
    if (document.fullscreenElement) document.exitFullscreen();
    this.bench.ask("present", false);
  }

  fullScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else this.bench.root.requestFullscreen?.().catch(() => {}); // a page in a frame may be refused
    this.bench.canvas.element.focus({ preventScroll: true });
  }

  reveal(shown = !this.isRevealed) {
    this.isRevealed = shown;
    this.revealer.textContent = shown ? "Hide" : "Reveal";
    this.bench.root.classList.toggle("mk-veiled", this.isOn && !shown);
  }

  restart() {
    this.bench.stepper.stop();
    this.reveal(false);
    this.bench.select(null);
    this.bench.ask("restart");
  }

  /** Past the last step comes the answer, so that one button of a clicker does for the whole demo. */
  forward() {
    const { data, wanted } = this.bench.stepper;
    if (data && (wanted ?? data.index) + 1 < data.count) this.bench.stepper.by(1);
    else this.reveal(true);
  }

  keyAction(event) {
    const isTyping = event.target.matches("textarea, select, input:not([type=checkbox], [type=range])");
    if (!this.isOn || isTyping || event.ctrlKey || event.metaKey || event.altKey) return undefined;
    const forward = () => this.forward();
    const back = () => (this.isRevealed ? this.reveal(false) : this.bench.stepper.by(-1));
    const reveal = () => this.reveal();
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    return {
      ...{ ArrowRight: forward, PageDown: forward, ArrowLeft: back, PageUp: back },
      ...{ a: reveal, b: reveal, ".": reveal }, // a clicker's "blank" button sends one of the last two
      Home: () => this.restart(),
      f: () => this.fullScreen(),
    }[key];
  }

  show({ talk, stepper }) {
    if (Boolean(talk) !== Boolean(this.isOn)) this.bench.root.classList.toggle("mk-no-text", Boolean(talk) && !stepper);
    this.isOn = Boolean(talk);
    this.element.hidden = !talk;
    this.bench.root.classList.toggle("mk-presenting", this.isOn);
    this.bench.canvas.mostEnlarged = talk ? 3 : MOST_ENLARGED;
    this.question.replaceChildren(...prose(talk?.question ?? ""));
    this.answer.replaceChildren(...prose(talk?.answer ?? ""));
    this.reveal(this.isOn && Boolean(this.isRevealed));
  }
}
