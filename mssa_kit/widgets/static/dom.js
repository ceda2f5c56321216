// The scripts in this folder are joined into one module, in the order that workbench.py lists.

/** An element. Children that are strings become text, never markup. */
function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.map((c) => "mk-" + c).join(" ");
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "role") element.setAttribute(key, value);
    else element[key] = value;
  }
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

function button(label, title, onclick, disabled = false) {
  return h("button", { type: "button", title, onclick, disabled }, label);
}

/** A drop-down that acts on a choice. With `current` it shows that; otherwise its `prompt`. */
function menu(prompt, options, onchoice, current) {
  const items = options.map(([value, label]) => h("option", { value }, label));
  const first = current === undefined && h("option", { value: "", hidden: true }, prompt);
  const select = h("select", { title: prompt, "aria-label": prompt }, first, ...items);
  select.value = current ?? "";
  select.onchange = () => {
    const choice = select.value;
    if (current === undefined) select.value = "";
    onchoice(choice);
  };
  return select;
}

/** A sentence in which `code` and %names are set in the code font. */
function prose(sentence) {
  const pieces = sentence.split(/(`[^`]*`|[%@][-\w$.]*[\w$])/);
  return pieces.map((piece, i) => (i % 2 ? h("code", {}, piece.replaceAll("`", "")) : piece));
}

/** Refill `element` only if `key` has changed, and keep the keyboard's focus on the same control. */
function refill(element, key, children) {
  const spelled = JSON.stringify(key);
  if (element.filledFor === spelled) return;
  element.filledFor = spelled;
  const focused = element.contains(document.activeElement) && document.activeElement.title;
  element.replaceChildren(...children().filter(Boolean));
  if (!focused) return;
  const again = [...element.querySelectorAll("button, select, input")].find((c) => c.title === focused && !c.disabled);
  (again ?? element.closest(".mk").querySelector(".mk-canvas")).focus({ preventScroll: true });
}
