// The form that answers a review.

import { Comments } from "./comments.js";
import { Draft, show } from "./draft.js";
import { shortcut } from "./reading.js";
import { submit, toast } from "./requests.js";
import { showUnsent } from "./unsent.js";
import { Uploads } from "./uploads.js";

const report = document.querySelector("#report");
const form = document.querySelector("#answer");
const draft = report && new Draft(report.dataset.review);
// The report, once the review is closed. It is empty if that was withdrawn.
let sent;
let mayBeOurs = false;

if (report) {
  draft.addEventListener("change", () => sent && showUnsent(draft, sent));
  document.addEventListener("updated", closeIfOver);
  if (form) prepare();
  closeIfOver();
}

function closeIfOver() {
  if (!report.dataset.sent) return;
  const isWithdrawn = report.dataset.state === "cancelled";
  const news = mayBeOurs ? "The review is answered." : "This review was answered elsewhere.";
  close(JSON.parse(report.dataset.sent), isWithdrawn ? "The agent has withdrawn this review." : news, mayBeOurs && !isWithdrawn);
}

function close(contents, news, isExpected) {
  sent = contents;
  const hasUnsent = showUnsent(draft, sent);
  if (!form?.isConnected) return;
  form.remove();
  document.querySelector(".files").replaceChildren();
  document.querySelector(".review").classList.remove("with-diff");
  document.querySelector(hasUnsent ? "#unsent" : "#report").scrollIntoView({ block: "nearest" });
  const message = hasUnsent ? `${news} What it did not get is under “Not sent”.` : news;
  toast({ ok: true, message, stays: hasUnsent || !isExpected });
}

function prepare() {
  const { text, verdict } = form.elements;
  const comments = new Comments(draft);
  const uploads = new Uploads(draft, form);
  const showDraft = () => {
    if (sent) return;
    const now = draft.read();
    show(text, now.text);
    verdict.value = now.verdict;
    comments.show(now.comments);
    uploads.show(now.files);
  };
  // On a long page, one can type before this script has come.
  if (text.value && !draft.read().text.includes(text.value)) draft.edit((it) => (it.text += text.value));
  draft.addEventListener("change", showDraft);
  showDraft();

  form.addEventListener("input", ({ target }) => {
    if (target.name) draft.edit((it) => (it[target.name] = target.value));
  });
  form.addEventListener("keydown", (event) => {
    // A review is answered once, so Enter at the end of a note must not send it.
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
    if (event.key === "Escape") event.target.blur();
  });
  const write = (event) => {
    event.preventDefault();
    text.focus();
  };
  document.addEventListener("keydown", (event) => !sent && shortcut(event) === "r" && write(event));
  document.querySelector("#to-answer")?.addEventListener("click", write);
  addEventListener("beforeunload", (event) => {
    if (!sent && !(draft.isSaved() && uploads.areSaved())) event.preventDefault();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await uploads.loaded();
    const now = draft.read();
    const body = new FormData(form);
    comments.addTo(body, now.comments);
    uploads.addTo(body, now.files);
    mayBeOurs = true;
    const answer = await submit(form, location.pathname, body);
    if (answer.ok) close(sent ?? now, answer.message, true);
  });
}
