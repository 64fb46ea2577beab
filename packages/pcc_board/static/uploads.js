// The files of a report: pasted, dropped or chosen, and frames taken from a recording.

import { element } from "./requests.js";

export class Uploads {
  #entries = new Set();
  #list = document.querySelector("#uploads");

  constructor() {
    const chooser = document.querySelector("#chooser");
    document.querySelector("#choose").onclick = () => chooser.click();
    chooser.onchange = () => {
      for (const file of chooser.files) this.#add(file);
      chooser.value = "";
    };
    const take = (event, { files }) => {
      if (files.length) event.preventDefault();
      for (const file of files) this.#add(file);
    };
    document.addEventListener("paste", (event) => take(event, event.clipboardData));
    document.addEventListener("drop", (event) => take(event, event.dataTransfer));
    document.addEventListener("dragover", (event) => {
      if (event.dataTransfer.types.includes("Files")) event.preventDefault();
    });
  }

  any() {
    return this.#entries.size > 0;
  }

  addTo(body) {
    for (const { file, time, note } of this.#entries) {
      body.append(note ? "frame" : "attachment", file);
      if (!note) continue;
      body.append("time", time.toFixed(2));
      body.append("note", note.value);
    }
  }

  #add(file, time) {
    const entry = { file, time };
    const src = URL.createObjectURL(file);
    const item = element("li");
    const remove = () => {
      item.remove();
      this.#entries.delete(entry);
      URL.revokeObjectURL(src);
    };
    const caption = element("p", {}, element("span", { className: "grow clip" }, file.name));
    if (/^image\/(png|jpeg|gif|webp)$/.test(file.type)) item.append(element("img", { src, alt: "" }));
    if (file.type.startsWith("video/")) {
      const video = item.appendChild(element("video", { src, controls: true }));
      caption.append(element("button", { type: "button", onclick: () => this.#capture(video) }, "Note this moment"));
    }
    caption.append(element("button", { type: "button", className: "quiet", onclick: remove }, "Remove"));
    item.append(caption);
    if (time !== undefined) entry.note = item.appendChild(element("input", { ariaLabel: "What is wrong here?", placeholder: "What is wrong here?" }));
    this.#entries.add(entry);
    this.#list.append(item);
    entry.note?.focus();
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
