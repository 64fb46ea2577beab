import "./actions.js";
import "./answer.js";
import "./logs.js";
import { stayLive } from "./live.js";

const token = document.querySelector("meta[name=token]")?.content;
if (token) {
  localStorage.token = token;
  const address = new URL(location);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

document.querySelector("#unlock")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const address = new URL(location);
  address.searchParams.set("token", event.target.token.value.trim().split("token=").pop());
  location.replace(address);
});

document.querySelector("#theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  localStorage.theme = dataset.theme;
  if (dataset.theme === system) {
    delete dataset.theme;
    localStorage.removeItem("theme");
  }
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-opens]");
  const details = link && document.querySelector(link.hash);
  if (!details) return;
  event.preventDefault();
  details.open = true;
  details.querySelector("summary").focus();
  details.scrollIntoView({ block: "nearest" });
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});

if (document.body.dataset.version) stayLive();
