// Comments on the lines of a diff. A removed line has a negative number, as in `pcc-review submit`.
// A comment remembers the version of the file that it was written on, so that it can follow its line.

import { show } from "./draft.js";
import { element, post } from "./requests.js";

const keyOf = ({ path, line, blob }) => `${path}:${line}@${blob}`;

export class Comments {
  #shown = new Map();

  constructor(draft) {
    this.draft = draft;
    for (const file of document.querySelectorAll("[data-path]")) this.#watch(file);
  }

  addTo(body, comments) {
    for (const { path, line, blob = "", code = "", text } of comments) {
      for (const [name, value] of Object.entries({ place: `${path}:${line}`, blob, code, comment: text })) body.append(name, value);
    }
  }

  show(comments) {
    const keys = new Set(comments.map(keyOf));
    for (const [key, { field }] of this.#shown) {
      if (!keys.has(key) && field.value.trim()) this.#erase(key);
    }
    const added = comments.filter((comment) => !this.#shown.has(keyOf(comment)));
    for (const comment of comments) show(this.#draw(comment).field, comment.text);
    this.#follow(added.filter((comment) => comment.blob && !this.#shown.get(keyOf(comment)).button));
    const note = document.querySelector("#comment-count");
    if (!note) return;
    note.dataset.none ??= note.textContent;
    note.textContent = keys.size ? `With ${keys.size === 1 ? "a comment on a line" : `${keys.size} comments on lines`}.` : note.dataset.none;
  }

  // A file is one stop for Tab, and the arrow keys move between its lines.
  #watch(file) {
    const buttons = [...file.querySelectorAll("[data-line]")];
    if (buttons.length) buttons[0].tabIndex = 0;
    file.addEventListener("click", ({ target }) => {
      const row = target.closest("td:not(:last-child)")?.parentNode;
      const button = row?.querySelector("[data-line]");
      if (!button) return;
      const { line } = button.dataset;
      const comment = { path: file.dataset.path, line, blob: blobOf(button), code: row.lastElementChild.textContent.slice(0, 500) };
      ([...this.#shown.values()].find((it) => it.button === button) ?? this.#draw(comment)).field.focus();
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

  #draw(comment) {
    const key = keyOf(comment);
    if (this.#shown.has(key)) return this.#shown.get(key);
    const place = `${comment.path}:${comment.line}`;
    const field = element("textarea", { rows: 2 });
    const remove = element("button", { type: "button", className: "quiet" }, "Remove");
    const shown = { field, box: element("div", { className: "comment" }, field, remove) };
    const save = (text) =>
      this.draft.edit(({ comments }) => {
        const at = comments.findIndex((it) => keyOf(it) === key);
        comments.splice(at < 0 ? comments.length : at, 1, ...(text.trim() ? [{ ...comment, text }] : []));
      });
    field.setAttribute("form", "answer");
    field.oninput = () => save(field.value);
    field.addEventListener("keydown", ({ key }) => {
      if (key !== "Escape") return;
      if (field.value.trim()) shown.button?.focus();
      else remove.click();
    });
    remove.onclick = () => {
      this.#erase(key);
      save("");
      shown.button?.focus();
    };
    const button = buttonAt(place);
    const isSameFile = button && (!comment.blob || blobOf(button) === comment.blob);
    put(shown, place, isSameFile ? button : null);
    this.#shown.set(key, shown);
    return shown;
  }

  #erase(key) {
    this.#shown.get(key).holder.remove();
    this.#shown.delete(key);
  }

  // Asks where the lines of COMMENTS are now. They are on another page, or their files have changed.
  async #follow(comments) {
    if (!comments.length) return;
    const body = new FormData();
    this.addTo(body, comments);
    const { places = [] } = await post(`${location.pathname}/places`, body);
    for (const [at, { place, is_outdated, blob }] of places.entries()) {
      const shown = this.#shown.get(keyOf(comments[at]));
      if (!shown) continue;
      const button = is_outdated ? null : buttonAt(place);
      put(shown, place, button && blobOf(button) === blob ? button : null);
      if (is_outdated) shown.box.before(" ", element("span", { className: "tag warn" }, "outdated"), element("pre", { className: "log" }, comments[at].code));
    }
  }
}

function buttonAt(place) {
  const [, path, line] = place.match(/^(.*):([^:]*)$/s);
  return document.querySelector(`[data-path="${CSS.escape(path)}"] [data-line="${line}"]`);
}

function blobOf(button) {
  const { oldBlob, newBlob } = button.closest("[data-path]").dataset;
  return button.dataset.line < 0 ? oldBlob : newBlob;
}

// Puts a comment under the line of BUTTON, or with none into the form.
function put(shown, place, button) {
  const { field, box, holder } = shown;
  const hadFocus = document.activeElement === field;
  holder?.remove();
  field.ariaLabel = `Comment on ${place}`;
  shown.button = button;
  if (button) {
    shown.holder = element("tr", { className: "remark" }, element("td", { colSpan: 4 }, box));
    button.closest("tr").after(shown.holder);
  } else {
    shown.holder = element("div", {}, element("code", {}, place), box);
    document.querySelector("#other-comments")?.append(shown.holder);
  }
  if (hadFocus) field.focus();
}
