// The form that answers a review. Its words outlast a reload.

import { Comments } from "./comments.js";
import { submit, toast } from "./requests.js";
import { Uploads } from "./uploads.js";

const form = document.querySelector("#answer");
if (form) prepare();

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
