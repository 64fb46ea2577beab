import "./actions.js";
import "./answer.js";
import "./finding.js";
import "./logs.js";
import "./reading.js";
import { stayLive } from "./live.js";

const token = document.querySelector("meta[name=token]")?.content;
if (token) {
  localStorage.token = token;
  const address = new URL(location);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  if (document.querySelector("#unlocked")) location.reload();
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

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});

if (document.body.dataset.version) stayLive();
