// Keeps the parts marked data-live as the server would draw them now.

const HIDDEN_PAUSE = 3000;
const RETRY_PAUSE = 1500;

export async function stayLive() {
  let version = document.body.dataset.version;
  let round;
  document.addEventListener("visibilitychange", () => round.abort());
  setInterval(showAges, 15000);
  for (;;) {
    round = new AbortController();
    let pause = document.hidden ? HIDDEN_PAUSE : 100;
    try {
      const headers = { "X-Board-Version": version };
      if (document.hidden) headers["X-Board-Hidden"] = "1";
      // In the cache's hands, this waiting request would hold up a reload and a second tab.
      const options = { headers, signal: round.signal, cache: "no-store" };
      const response = await fetch(location.pathname + location.search, options);
      if (!response.ok) throw new Error(response.status === 401 ? "locked" : "out of date");
      if (response.status === 200) version = show(await response.text());
      showConnection("live");
    } catch (error) {
      if (round.signal.aborted) continue;
      showConnection(error instanceof TypeError ? "offline" : error.message);
      pause = RETRY_PAUSE;
      version = "unknown"; // So that a board that is back answers at once.
    }
    await new Promise((resume) => {
      setTimeout(resume, pause);
      round.signal.onabort = resume;
    });
  }
}

function showConnection(text) {
  const sign = document.querySelector("#connection");
  if (sign.textContent === text) return;
  sign.textContent = text;
  sign.className = `state ${text === "live" ? "live" : "failed"}`;
  document.body.classList.toggle("stale", text !== "live");
}

function show(html) {
  const next = new DOMParser().parseFromString(html, "text/html");
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-live]")) {
    morph(part, next.getElementById(part.id));
  }
  document.dispatchEvent(new Event("updated"));
  // A browser takes the focus from an element that is moved.
  if (focused.isConnected && document.activeElement !== focused) focused.focus({ preventScroll: true });
  document.title = next.title;
  morph(document.querySelector("link[rel=icon]"), next.querySelector("link[rel=icon]"));
  return next.body.dataset.version;
}

// Changes OLD in place, which keeps focus, selections, scrolling and what has been opened.
function morph(old, next) {
  if (old.isEqualNode(next)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = next.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const spare = Map.groupBy(old.childNodes, identity);
  const pairs = [...next.childNodes].map((child) => [spare.get(identity(child))?.shift(), child]);
  for (const gone of [...spare.values()].flat()) gone.remove();
  let place = old.firstChild;
  for (const [kept, child] of pairs) {
    if (kept) morph(kept, child);
    if (kept && kept === place) place = place.nextSibling;
    else old.insertBefore(kept ?? child, place);
  }
}

// A focused Message button must never turn into a Discard button.
function identity(node) {
  return [node.nodeName, node.id, node.dataset?.action].join();
}

function showAges() {
  for (const time of document.querySelectorAll("time")) {
    const text = age(Math.floor((Date.now() - Date.parse(time.dateTime)) / 60000));
    if (time.textContent !== text) time.textContent = text;
  }
}

function age(minutes) {
  if (minutes < 60) return minutes < 1 ? "<1m" : `${minutes}m`;
  if (minutes >= 2 * 1440) return `${Math.floor(minutes / 1440)}d`;
  const rest = minutes % 60 ? `${String(minutes % 60).padStart(2, "0")}m` : "";
  return `${Math.floor(minutes / 60)}h${rest}`;
}
