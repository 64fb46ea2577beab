// A task's log streams while its row is open.

import { element } from "./requests.js";

const MOST_LINES = 5000;
const readers = new WeakMap();

document.addEventListener("toggle", ({ target }) => {
  const log = target.querySelector("[data-log]");
  if (!log) return;
  readers.get(log)?.abort();
  if (!target.open) return;
  readers.set(log, new AbortController());
  const { signal } = readers.get(log);
  follow(log, signal).catch(() => {
    if (!signal.aborted) log.append("The log broke off. Open it again to go on.\n");
  });
}, true);

async function follow(log, signal) {
  const response = await fetch(log.dataset.log, { signal });
  if (!response.ok) throw new Error(response.statusText);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  log.replaceChildren();
  let unfinished = "";
  while (log.isConnected) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 30;
    log.append(...lines.map(draw));
    while (log.childNodes.length > MOST_LINES) log.firstChild.remove();
    if (atEnd) log.scrollTop = log.scrollHeight;
  }
  await reader.cancel();
}

function draw(line) {
  const record = line.startsWith("{") ? JSON.parse(line) : { message: line };
  if (record.type !== "task_log") return element("div", { className: "pcc" }, record.message);
  const time = element("span", { className: "dim" }, new Date(record.at).toTimeString().slice(0, 9));
  return element("div", { className: record.source }, time, record.text);
}
