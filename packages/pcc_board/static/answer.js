// The form that answers a review. Its words outlast a reload.

import { Comments } from "./comments.js";
import { element, submit, toast } from "./requests.js";
import { Uploads } from "./uploads.js";

const form = document.querySelector("#answer");
if (form) prepare();
else if (document.querySelector(".answer")) showUnsent();

// The review was withdrawn, or answered elsewhere, while this report was being written.
function showUnsent() {
  const key = `draft-${location.pathname.split("/").pop()}`;
  const { text = "", comments = [] } = JSON.parse(localStorage.getItem(key) ?? "{}");
  const words = [text, ...comments.map((it) => `${it.path}:${it.line}\n${it.text}`)].join("\n\n").trim();
  if (!words) return;
  const parts = [element("h2", {}, "Not sent"), element("p", { className: "prose" }, words)];
  document.querySelector(".answer").append(element("section", { className: "panel report" }, ...parts));
}

function prepare() {
  const key = `draft-${form.dataset.review}`;
  const draft = JSON.parse(localStorage.getItem(key) ?? "{}");
  const { text, verdict } = form.elements;
  const comments = new Comments(draft.comments ?? [], save);
  const uploads = new Uploads();
  text.value = draft.text ?? "";
  verdict.value = draft.verdict ?? "comment";

  function save() {
    localStorage.setItem(key, JSON.stringify({ text: text.value, verdict: verdict.value, comments: comments.all() }));
  }

  form.addEventListener("input", save);
  // A review is answered once, so Enter at the end of a note must not send it.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  });
  window.addEventListener("beforeunload", (event) => {
    if (form.isConnected && uploads.any()) event.preventDefault();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = new FormData(form);
    for (const comment of comments.all()) {
      body.append("place", `${comment.path}:${comment.line}`);
      body.append("comment", comment.text);
    }
    uploads.addTo(body);
    const answer = await submit(form, location.pathname, body);
    if (!answer.ok) return;
    localStorage.removeItem(key);
    form.remove();
    document.querySelector(".files").replaceChildren();
    document.querySelector(".review").classList.remove("with-diff");
    toast(answer);
  });
}
