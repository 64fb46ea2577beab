// A report that is not submitted yet. All tabs share it, and it outlasts a reload.
// Each edit changes only its own part of what is stored, so no tab overwrites another's words.

import { toast } from "./requests.js";

export class Draft extends EventTarget {
  #key;
  #unsaved;

  constructor(review) {
    super();
    this.#key = `draft-${review}`;
    const changed = () => this.dispatchEvent(new Event("change"));
    addEventListener("storage", ({ key }) => key === this.#key && changed());
    addEventListener("pageshow", ({ persisted }) => persisted && changed());
  }

  read() {
    const stored = this.#unsaved ?? localStorage.getItem(this.#key) ?? "{}";
    return { text: "", verdict: "comment", comments: [], files: [], ...JSON.parse(stored) };
  }

  edit(change) {
    const draft = this.read();
    change(draft);
    try {
      localStorage.setItem(this.#key, JSON.stringify(draft));
      this.#unsaved = undefined;
    } catch {
      if (!this.#unsaved) toast({ ok: false, message: "The browser's storage is full. Submit before you leave this page." });
      this.#unsaved = JSON.stringify(draft);
    }
    this.dispatchEvent(new Event("change"));
  }

  isSaved() {
    return !this.#unsaved;
  }

  discard() {
    for (const { id } of this.read().files) files.remove(id);
    localStorage.removeItem(this.#key);
    this.#unsaved = undefined;
  }
}

// The content of the attachments, which is too large for localStorage.
// A browser that cannot store it answers undefined.
export const files = {
  add: (id, file) => inStore("readwrite", (store) => store.put(file, id)),
  get: (id) => inStore("readonly", (store) => store.get(id)),
  remove: (id) => inStore("readwrite", (store) => store.delete(id)),
};

let database;

async function inStore(mode, ask) {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open("drafts");
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = reject;
  });
  try {
    const transaction = (await database).transaction("files", mode);
    const request = ask(transaction.objectStore("files"));
    await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
    return request.result;
  } catch {
    return undefined;
  }
}

// Setting a field's value moves its caret, even if the value is the same.
export function show(field, text) {
  if (field.value !== text) field.value = text;
}
