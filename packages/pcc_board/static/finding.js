// Finding one's way on a long page: the filter, folded lists, and links that open what they name.

import { toast } from "./requests.js";

const filter = document.querySelector("#filter");

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const entries = [...document.querySelectorAll("[data-words]")];
  for (const entry of entries) {
    entry.hidden = !words.every((word) => entry.dataset.words.toLowerCase().includes(word));
  }
  document.body.classList.toggle("filtered", words.length > 0);
  document.querySelector("#no-match").hidden = !words.length || entries.some((entry) => !entry.hidden);
}

function clearFilter() {
  if (!filter?.value) return;
  filter.value = "";
  applyFilter();
}

filter?.addEventListener("input", applyFilter);
document.addEventListener("updated", () => filter?.value && applyFilter());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || !filter || event.target.closest("input, textarea, dialog")) return;
  event.preventDefault();
  filter.focus();
});

document.addEventListener("click", (event) => {
  const { unfold, copy } = event.target.dataset ?? {};
  if (unfold) document.body.classList.add(`all-${unfold}`);
  if (copy) {
    navigator.clipboard.writeText(copy).then(
      () => toast({ ok: true, message: "Copied. Run it in a terminal, in the repository." }),
      () => toast({ ok: false, message: `The browser would not copy it. Run: ${copy}` }),
    );
  }
  if (event.target.closest("#summary a")) clearFilter();
  const link = event.target.closest("a[data-opens]");
  const details = link && document.querySelector(link.hash);
  if (!details) return;
  event.preventDefault();
  if (details.hidden) clearFilter();
  for (const id of link.dataset.opens.split(" ")) document.getElementById(id)?.setAttribute("open", "");
  details.open = true;
  details.querySelector("summary").focus({ preventScroll: true });
  details.scrollIntoView({ block: "start" });
});
