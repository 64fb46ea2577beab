// The buttons. Their dialogs lie outside the live parts, so no update touches what is typed.

import { post, submit, toast } from "./requests.js";

// The last dialog of each action and subject. It has the draft, or a request that is under way.
const dialogs = new Map();

document.addEventListener("click", async (event) => {
  event.target.closest("[data-close]")?.closest("dialog").close();
  const button = event.target.closest("button[data-action]");
  if (!button || button.ariaDisabled) return;
  const about = { ...button.dataset };
  if (!about.subject) return toast(await post(`/actions/${about.action}`));
  const key = `${about.action}-${about.subject}`;
  const last = dialogs.get(key);
  if (last?.querySelector("[aria-disabled]")) return last.showModal();
  const dialog = about.dialog ? await fetched(button, about.dialog) : copied(about.action);
  if (!dialog) return;
  fill(dialog, about, last);
  connect(dialog, key, about);
  last?.remove();
  dialogs.set(key, dialog);
  document.body.appendChild(dialog).showModal();
});

function copied(action) {
  return document.getElementById(`dialog-${action}`).content.firstElementChild.cloneNode(true);
}

// A dialog that lists work is drawn when it is asked for, so that it lists the work as it is.
async function fetched(button, address) {
  const shown = document.querySelector("#shown")?.value;
  button.ariaDisabled = "true";
  try {
    const response = await fetch(shown ? `${address}?${new URLSearchParams({ shown })}` : address);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.ok) return page.querySelector("dialog");
    toast({ ok: false, message: page.querySelector("main p").textContent });
  } catch {
    toast({ ok: false, message: "The board did not answer. Is pcc-board still running?" });
  } finally {
    button.ariaDisabled = null;
  }
}

// Only what was typed comes over from the LAST dialog: no tick, and no error.
function fill(dialog, about, last) {
  for (const slot of dialog.querySelectorAll("[data-show]")) slot.textContent = about[slot.dataset.show] ?? "";
  for (const part of dialog.querySelectorAll("[data-if]")) part.hidden = !about[part.dataset.if];
  for (const field of dialog.querySelectorAll("[data-fill]")) field.value = about[field.dataset.fill] ?? "";
  for (const field of dialog.querySelectorAll("textarea, input:not([type])")) {
    const typed = last?.querySelector(`[name="${field.name}"]`)?.value;
    if (!typed) continue;
    field.value = typed;
    field.closest("details")?.setAttribute("open", "");
  }
}

function connect(dialog, key, { action, subject }) {
  const form = dialog.querySelector("form");
  form.querySelector("h2").id = key;
  dialog.setAttribute("aria-labelledby", key);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = new FormData(form);
    body.set("subject", subject);
    const answer = await submit(form, `/actions/${action}`, body);
    const isOver = answer.ok || answer.done;
    if (answer.message && (isOver || !dialog.open)) toast(answer);
    if (answer.reveal) form.elements[answer.reveal].closest("label").hidden = false;
    if (!isOver) return;
    dialog.close();
    dialog.remove();
    dialogs.delete(key);
  });
}
