// Shows the page that the address names. A page fills its element and returns how to bring it up to date.

import { ask, fault, fill, html } from "./dom.js";
import { run } from "./run.js";
import { runs } from "./runs.js";
import { skill, skills } from "./skills.js";

const POLL_MS = 700;

function report(root) {
  fill(root, html("iframe", { src: "report", sandbox: "", title: "Reports" }));
  return async () => {};
}

const pages = new Map(Object.entries({ runs, run, skills, skill, report }));
let update;

function open() {
  const [name, query] = location.hash.slice(1).split("?");
  const page = pages.has(name) ? name : "runs";
  const root = html("div", { class: `page ${page}` });
  fill(document.querySelector("main"), root);
  for (const tab of document.querySelectorAll("nav a")) tab.classList.toggle("on", tab.hash.startsWith(`#${page}`));
  const refresh = pages.get(page)(root, Object.fromEntries(new URLSearchParams(query)));
  update = () =>
    refresh().catch((error) => {
      fill(root, fault(error));
      if (root.isConnected) update = open;
    });
  update();
}

async function follow(seen) {
  const live = document.getElementById("live");
  const position = await ask("position").catch(() => null);
  live.textContent = live.className = position === null ? "disconnected" : "live";
  if (position !== null && position !== seen) await update();
  setTimeout(follow, POLL_MS, position ?? seen);
}

addEventListener("hashchange", open);
open();
follow();
