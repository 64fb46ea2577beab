// The files of a report: pasted, dropped or chosen, and frames taken from a recording.

import { files, show } from "./draft.js";
import { element, toast } from "./requests.js";

const MIB = 1 << 20;

export class Uploads {
  #shown = new Map();
  #unsaved = new Set();
  #adding = Promise.resolve();
  #list = document.querySelector("#uploads");
  #limits = JSON.parse(this.#list.dataset.limits);

  constructor(draft, form) {
    this.draft = draft;
    const chooser = document.querySelector("#chooser");
    document.querySelector("#choose").onclick = () => chooser.click();
    chooser.onchange = () => {
      for (const file of chooser.files) this.#add(file);
      chooser.value = "";
    };
    const take = (event, data) => {
      if (!data.files.length || !form.isConnected) return;
      for (const file of data.files) this.#add(file);
      // Text that comes with a picture goes into the field that has the focus, or else into the report.
      const words = event.type === "paste" && data.getData("text/plain");
      if (words && event.target.matches("textarea, input:not([type])")) return;
      event.preventDefault();
      if (words) draft.edit((it) => (it.text = [it.text, words].filter(Boolean).join("\n")));
    };
    document.addEventListener("paste", (event) => take(event, event.clipboardData));
    document.addEventListener("drop", (event) => take(event, event.dataTransfer));
    document.addEventListener("dragover", (event) => {
      if (event.dataTransfer.types.includes("Files")) event.preventDefault();
    });
  }

  areSaved() {
    return !this.#unsaved.size;
  }

  async loaded() {
    await this.#adding;
    await Promise.all([...this.#shown.values()].map((it) => it.loading));
  }

  // A file that the browser has lost goes as an empty one, which is refused by its name.
  addTo(body, entries) {
    for (const { id, name, time, note } of entries) {
      body.append(time === undefined ? "attachment" : "frame", this.#shown.get(id).file ?? new Blob(), name);
      if (time === undefined) continue;
      body.append("time", time.toFixed(2));
      body.append("note", note ?? "");
    }
  }

  show(entries) {
    for (const [id, { item, src }] of this.#shown) {
      if (entries.some((entry) => entry.id === id)) continue;
      item.remove();
      URL.revokeObjectURL(src);
      this.#shown.delete(id);
      this.#unsaved.delete(id);
    }
    for (const entry of entries) {
      const { note } = this.#shown.get(entry.id) ?? this.#draw(entry, files.get(entry.id));
      if (note) show(note, entry.note ?? "");
    }
  }

  // One at a time, so that they keep their order.
  #add(file, time) {
    this.#adding = this.#adding.then(async () => {
      const message = this.#refusal(file);
      if (message) return toast({ ok: false, message });
      const entry = { id: `${Date.now()}-${Math.random()}`, name: file.name, size: file.size, time };
      this.#unsaved.add(entry.id);
      if (await files.add(entry.id, file)) this.#unsaved.delete(entry.id);
      const { note } = this.#draw(entry, file);
      this.draft.edit((it) => it.files.push(entry));
      note?.focus();
    });
  }

  // The tool tells a file's kind by its content. One of no known type may be a recording.
  #refusal({ name, size, type }) {
    const { kinds, total, count } = this.#limits;
    const kind = /^(video|audio)\/|ogg$|^$/.test(type) ? "recording" : "file";
    const sizes = [size, ...this.draft.read().files.map((it) => it.size)];
    if (!size) return `${name} is empty, and was not attached.`;
    if (size > kinds[kind] * MIB) return `${name} is over ${kinds[kind]} MiB, and was not attached.`;
    if (sizes.length > count) return `A report takes ${count} attachments. ${name} was not attached.`;
    if (sizes.reduce((a, b) => a + b) > total * MIB) return `A report takes ${total} MiB in all. ${name} was not attached.`;
  }

  #draw({ id, name, time }, content) {
    const onclick = () => {
      this.draft.edit((it) => (it.files = it.files.filter((entry) => entry.id !== id)));
      files.remove(id);
    };
    const remove = element("button", { type: "button", className: "quiet", onclick }, "Remove");
    const item = element("li", {}, element("p", {}, element("span", { className: "grow clip" }, name), remove));
    const shown = { item };
    if (time !== undefined) {
      shown.note = item.appendChild(element("input", { ariaLabel: "What is wrong here?", placeholder: "What is wrong here?" }));
      shown.note.oninput = () => this.draft.edit((it) => Object.assign(it.files.find((entry) => entry.id === id) ?? {}, { note: shown.note.value }));
    }
    shown.loading = Promise.resolve(content).then((file) => {
      if (!file) return item.append(element("p", { className: "problem" }, "The browser has lost this file. Remove it, and attach it again."));
      const src = URL.createObjectURL(file);
      Object.assign(shown, { file, src });
      if (/^image\/(png|jpeg|gif|webp)$/.test(file.type)) item.prepend(element("img", { src, alt: "" }));
      if (!file.type.startsWith("video/")) return;
      const video = element("video", { src, controls: true });
      item.prepend(video);
      remove.before(element("button", { type: "button", onclick: () => this.#capture(video) }, "Note this moment"));
    });
    this.#shown.set(id, shown);
    this.#list.append(item);
    return shown;
  }

  #capture(video) {
    video.pause();
    const time = video.currentTime;
    const canvas = element("canvas", { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    canvas.toBlob((blob) => {
      if (blob) this.#add(new File([blob], `frame-${time.toFixed(1)}s.png`, { type: blob.type }), time);
    });
  }
}
