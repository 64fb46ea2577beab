// Comments on the lines of a diff. A removed line has a negative number, as in `pcc-review submit`.

import { element } from "./requests.js";

export class Comments {
  #open = new Map();

  constructor(drafts, changed) {
    this.changed = changed;
    for (const { path, line, text } of drafts) this.#field(path, line).value = text;
    this.#count();
    for (const file of document.querySelectorAll("[data-path]")) this.#watch(file);
  }

  all() {
    const comments = [...this.#open.values()].map(({ path, line, field }) => ({ path, line, text: field.value }));
    return comments.filter((comment) => comment.text.trim());
  }

  // A file is one stop for Tab, and the arrow keys move between its lines.
  #watch(file) {
    const buttons = [...file.querySelectorAll("[data-line]")];
    if (buttons.length) buttons[0].tabIndex = 0;
    file.addEventListener("click", ({ target }) => {
      const button = target.closest("td:not(:last-child)")?.parentNode.querySelector("[data-line]");
      if (button) this.#field(file.dataset.path, button.dataset.line).focus();
    });
    file.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const next = step && event.target.dataset.line && buttons[buttons.indexOf(event.target) + step];
      if (!next) return;
      event.preventDefault();
      for (const button of file.querySelectorAll("[data-line][tabindex='0']")) button.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    });
  }

  #field(path, line) {
    const place = `${path}:${line}`;
    if (this.#open.has(place)) return this.#open.get(place).field;
    const button = document.querySelector(`[data-path="${CSS.escape(path)}"] [data-line="${line}"]`);
    const field = element("textarea", { rows: 2, ariaLabel: `Comment on ${place}` });
    const remove = element("button", { type: "button", className: "quiet" }, "Remove");
    let holder = element("div", { className: "comment" }, field, remove);
    if (button) {
      holder = element("tr", { className: "remark" }, element("td", { colSpan: 4 }, holder));
      button.closest("tr").after(holder);
    } else {
      // Its line is on another page, or the diff has changed since it was written.
      holder = element("div", {}, element("code", {}, place), holder);
      document.querySelector("#other-comments").append(holder);
    }
    field.setAttribute("form", "answer");
    field.oninput = () => this.#edited();
    field.addEventListener("keydown", ({ key }) => {
      if (key !== "Escape") return;
      if (field.value.trim()) button?.focus();
      else remove.click();
    });
    remove.onclick = () => {
      holder.remove();
      this.#open.delete(place);
      this.#edited();
      button?.focus();
    };
    this.#open.set(place, { path, line, field });
    return field;
  }

  #edited() {
    this.#count();
    this.changed();
  }

  #count() {
    const { length } = this.all();
    const note = document.querySelector("#comment-count");
    if (!note) return;
    note.dataset.none ??= note.textContent;
    note.textContent = length ? `With ${length === 1 ? "a comment on a line" : `${length} comments on lines`}.` : note.dataset.none;
  }
}
