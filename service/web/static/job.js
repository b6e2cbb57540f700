// Follows a job while it runs, and unfolds the IR in place. The server renders all the HTML.

import { announce } from "./page.js";

const main = document.querySelector("main");
// Each section as the server last sent it. The one on screen may since have been unfolded.
const served = new Map([...main.children].map((section) => [section.id, section.outerHTML]));

async function load(url) {
  const response = await fetch(url, { headers: { Accept: "text/html" } });
  if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Replaces only the sections that changed, so that the reader keeps their place. */
function update(page) {
  const sections = [...page.querySelector("main").children];
  const focused = document.activeElement.dataset.copy;
  for (const old of [...main.children]) {
    if (!sections.some(({ id }) => id === old.id)) old.remove();
  }
  let previous = null;
  for (const section of sections) {
    const old = document.getElementById(section.id);
    if (old && served.get(section.id) === section.outerHTML) {
      previous = old;
      continue;
    }
    served.set(section.id, section.outerHTML);
    if (old) old.replaceWith(section);
    else if (previous) previous.after(section);
    else main.prepend(section);
    previous = section;
  }
  if (focused) main.querySelector(`[data-copy="${focused}"]`)?.focus({ preventScroll: true });
  document.title = page.title;
  announce(main.querySelector("h1").textContent);
  loadComparison();
}

async function step(shown) {
  const latest = (await load(shown.dataset.source)).getElementById("progress");
  if (latest.dataset.revision !== shown.dataset.revision) {
    update(await load(location.pathname));
  } else if (latest.textContent !== shown.textContent) {
    shown.replaceWith(latest);
    announce(latest.querySelector("[data-announce]").textContent.trim());
  }
}

async function follow() {
  let pause = 200;
  for (let shown; (shown = document.getElementById("progress")); ) {
    await new Promise((resolve) => setTimeout(resolve, document.hidden ? 3000 : pause));
    try {
      await step(shown);
      pause = Math.min(pause + 50, 1000);
    } catch (error) {
      if (error.status === 404) return location.reload();
      shown.querySelector("[data-announce]").textContent = "The service does not answer. Still trying.";
      pause = 3000;
    }
  }
}

/** Large snapshots follow the page. Until they come, or if they do not, the excerpt stands. */
async function loadComparison() {
  const excerpt = main.querySelector("[data-comparison]");
  const page = excerpt && (await load(excerpt.dataset.comparison).catch(() => null));
  if (page) excerpt.replaceWith(page.querySelector(".comparison"));
}

main.addEventListener("click", async (event) => {
  const link = event.target.closest("[data-unfold]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const page = await load(link.href).catch(() => location.assign(link.href));
  if (!page) return;
  const rows = [...page.querySelector(".comparison tbody").rows];
  link.closest("tr").replaceWith(...rows);
  rows[0].tabIndex = -1;
  rows[0].focus({ preventScroll: true });
});

loadComparison();
follow();
