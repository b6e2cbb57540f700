// What every page shares. Each page works without its scripts.

document.documentElement.classList.add("scripts");

/** Has a screen reader say `text`, unless that is what it said last. */
export function announce(text) {
  const announcer = document.getElementById("announcer");
  if (announcer.textContent !== text) announcer.textContent = text;
}

async function copy(source) {
  if (navigator.clipboard) return navigator.clipboard.writeText(source.textContent);
  // Over plain HTTP there is no clipboard API.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", source.textContent);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied) throw new Error("the browser refused to copy");
}

function select(source) {
  source.closest("details")?.setAttribute("open", "");
  source.scrollIntoView({ block: "center" });
  getSelection().selectAllChildren(source);
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  button.dataset.label ??= button.textContent;
  button.style.minWidth = `${button.offsetWidth}px`;
  try {
    await copy(source);
    button.textContent = "Copied";
  } catch {
    select(source);
    button.textContent = "Selected: copy it yourself";
  }
  announce(button.textContent);
  setTimeout(() => {
    button.textContent = button.dataset.label;
    announce("");
  }, 2000);
});
