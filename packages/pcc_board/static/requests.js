// Asking the board to act, and telling the person what came of it.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function post(address, body) {
  const headers = { Authorization: `Bearer ${localStorage.token}` };
  try {
    const response = await fetch(address, { method: "POST", headers, body });
    return { ok: response.ok, ...(await response.json()) };
  } catch {
    return { ok: false, message: "The board did not answer. Is pcc-board still running?" };
  }
}

// Posts BODY for FORM. A refusal is shown in the form, which keeps all that was typed.
export async function submit(form, address, body) {
  const button = form.querySelector("button:not([type])");
  if (button.ariaDisabled) return { ok: false };
  const problem = form.querySelector(".problem");
  const label = button.textContent;
  // Not `disabled`, which would take the focus away.
  Object.assign(button, { ariaDisabled: "true", textContent: form.dataset.busy });
  problem.hidden = true;
  const answer = await post(address, body);
  Object.assign(button, { ariaDisabled: null, textContent: label });
  if (!answer.ok) {
    problem.replaceChildren(sentence(answer.message));
    if (answer.output) problem.append(element("pre", { className: "log" }, answer.output));
    problem.hidden = false;
  }
  return answer;
}

export function toast({ ok, message, undo, stays }) {
  const note = element("p", { className: ok ? "toast" : "toast problem" }, element("span", {}, message));
  if (undo) {
    const onclick = async () => {
      note.remove();
      toast(await post(`/actions/${undo.action}`, new URLSearchParams({ subject: undo.subject })));
    };
    note.append(element("button", { onclick }, "Undo"));
  }
  note.append(element("button", { className: "quiet", ariaLabel: "Dismiss", onclick: () => note.remove() }, "×"));
  document.querySelector("#toasts").append(note);
  if (ok && !stays) setTimeout(() => note.remove(), undo ? 30000 : 6000);
}

// A tool's error begins in lower case, but so may a name, which must stay as it is.
function sentence(text) {
  return text.replace(/^(the|there|cannot|a|an|no|nothing) /, (word) => word[0].toUpperCase() + word.slice(1));
}
