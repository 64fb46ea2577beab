// The buttons. Their dialogs lie outside the live parts, so no update touches what is typed.

import { post, submit, toast } from "./requests.js";

// One copy for each action and subject: it keeps its draft, and a slow landing holds up no other.
const dialogs = new Map();

document.addEventListener("click", async (event) => {
  event.target.closest("[data-close]")?.closest("dialog").close();
  const button = event.target.closest("button[data-action]");
  if (!button) return;
  const about = button.dataset;
  if (!about.subject) return toast(await post(`/actions/${about.action}`));
  const key = `${about.action}-${about.subject}`;
  const dialog = dialogs.get(key) ?? newDialog(key, about.action, about.subject);
  for (const slot of dialog.querySelectorAll("[data-show]")) slot.textContent = about[slot.dataset.show];
  for (const part of dialog.querySelectorAll("[data-if]")) part.hidden = !about[part.dataset.if];
  dialog.showModal();
});

function newDialog(key, action, subject) {
  const dialog = document.getElementById(`dialog-${action}`).content.firstElementChild.cloneNode(true);
  const form = dialog.querySelector("form");
  form.querySelector("h2").id = key;
  dialog.setAttribute("aria-labelledby", key);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = new FormData(form);
    body.set("subject", subject);
    const answer = await submit(form, `/actions/${action}`, body);
    if (answer.message && (answer.ok || !dialog.open)) toast(answer);
    if (!answer.ok) return;
    dialog.close();
    dialog.remove();
    dialogs.delete(key);
  });
  dialogs.set(key, dialog);
  return document.body.appendChild(dialog);
}
