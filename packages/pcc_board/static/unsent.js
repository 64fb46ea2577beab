// What a draft holds that the review's report does not: it was withdrawn, answered elsewhere,
// or written while the report was on its way.

import { element, post, toast } from "./requests.js";

// Shows what DRAFT has beyond the report SENT, and returns whether there is any.
export function showUnsent(draft, sent) {
  const words = unsent(draft.read(), sent).join("\n\n");
  const holder = document.querySelector("#unsent");
  holder.hidden = !words;
  holder.querySelector(".prose").textContent = words;
  const discard = () => {
    draft.discard();
    holder.hidden = true;
  };
  if (!words) discard();
  holder.querySelector("#discard-unsent").onclick = discard;
  const send = holder.querySelector("#send-unsent") ?? element("button");
  send.onclick = async () => {
    send.disabled = true;
    const answer = await post(`/actions/${send.dataset.by}`, new URLSearchParams({ subject: send.dataset.to, text: words }));
    send.disabled = false;
    toast(answer);
    if (answer.ok) discard();
  };
  return Boolean(words);
}

function unsent({ text, comments, files }, sent) {
  const lacks = (items) => (item) => {
    const at = items.indexOf(item);
    if (at >= 0) items.splice(at, 1);
    return at < 0;
  };
  const lacksComment = lacks(sent.comments.map((it) => plain(it.text)));
  const lacksFile = lacks(sent.files.map((it) => `${it.size} ${plain(it.note)}`));
  return [
    plain(text) === plain(sent.text) ? "" : beyond(text.trim(), sent.text?.trim() ?? ""),
    ...comments.filter((it) => plain(it.text) && lacksComment(plain(it.text))).map((it) => `${it.path}:${it.line}\n${it.text}`),
    ...files.filter((it) => lacksFile(`${it.size} ${plain(it.note)}`)).map((it) => `The file ${it.name}\n${it.note ?? ""}`.trim()),
  ].filter(Boolean);
}

// TEXT less the whole words at its START.
function beyond(text, start) {
  const rest = text.slice(start.length);
  return text.startsWith(start) && /^\s/.test(rest) ? rest.trim() : text;
}

// Without what a submission changes: white space, and characters that a command cannot take.
function plain(text) {
  return (text ?? "").toWellFormed().replace(/[\s\0\ufffd]+/g, " ").trim();
}
