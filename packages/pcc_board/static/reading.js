// Keys for reading a diff: n and p go from file to file, across its pages.

// The key that was pressed, unless it was typed into something or belongs to the browser.
export function shortcut(event) {
  const isTyped = event.target.closest("textarea, select, dialog, input:not([type=radio])");
  return isTyped || event.ctrlKey || event.metaKey || event.altKey ? null : event.key;
}

document.addEventListener("keydown", (event) => {
  const step = { n: 1, p: -1 }[shortcut(event)];
  const files = [...document.querySelectorAll(".file")];
  if (!step || !files.length) return;
  const file = files[current(files) + step];
  if (file) return show(file);
  const link = document.querySelector(step > 0 ? "a[rel=next]" : "a[rel=prev]");
  if (link) location.assign(step > 0 ? link.href : `${link.search}#last-file`);
});

if (location.hash === "#last-file") show([...document.querySelectorAll(".file")].at(-1));

function show(file) {
  file?.querySelector("summary").focus({ preventScroll: true });
  file?.scrollIntoView();
}

// The index of the file in view that has the focus, or else of the one at the top of the window.
function current(files) {
  const focused = document.activeElement.closest(".file") ?? document.querySelector(".file:target");
  const box = focused?.getBoundingClientRect();
  if (box?.bottom > 0 && box.top < innerHeight) return files.indexOf(focused);
  const top = parseInt(getComputedStyle(document.documentElement).scrollPaddingTop);
  return files.findLastIndex((file) => file.getBoundingClientRect().top <= top + 1);
}
