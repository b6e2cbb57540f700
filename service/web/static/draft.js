// Keeps what is in the form with the tab's history entry, so that it outlasts a reload.

import { chosenFiles, setFiles } from "./files.js";

const form = document.getElementById("request");
const controls = () => [...form.elements].filter(({ name, type }) => name && type !== "file");
const keyOf = ({ name, type, value }) => (type === "checkbox" ? `${name}=${value}` : name);

export function values() {
  const entry = (control) => [keyOf(control), control.type === "checkbox" ? control.checked : control.value];
  return Object.fromEntries(controls().map(entry));
}

/** Opens the folded part of the form that a new value is in. */
export function setValues(given) {
  for (const control of controls()) {
    const value = given[keyOf(control)];
    const property = control.type === "checkbox" ? "checked" : "value";
    if (value === undefined || value === control[property]) continue;
    if (control.options && ![...control.options].some((option) => option.value === value)) {
      control.add(new Option(value, value));
    }
    control[property] = value;
    if (value) control.closest("details")?.setAttribute("open", "");
  }
}

export function saveDraft(notes) {
  try {
    history.replaceState({ values: values(), files: chosenFiles(), notes }, "");
  } catch {
    // The draft is beyond the browser's limits. The form itself is unharmed.
  }
}

const isReadable = (file) => file.slice(0, 1).arrayBuffer().then(() => true, () => false);

/** Returns the notes that were saved with it. */
export function restoreDraft() {
  const draft = history.state;
  if (!draft?.values) return null;
  setValues(draft.values);
  setFiles(draft.files);
  dropUnreadable();
  return draft.notes;
}

async function dropUnreadable() {
  const { module, data } = chosenFiles();
  const lost = [];
  for (const file of module ? [module, ...data] : data) {
    if (!(await isReadable(file))) lost.push(file);
  }
  if (!lost.length) return;
  setFiles({ module: lost.includes(module) ? null : module, data: data.filter((file) => !lost.includes(file)) });
  const notice = document.getElementById("lost");
  notice.textContent = `The browser no longer has ${lost.map(({ name }) => name).join(", ")}: choose that again.`;
  notice.hidden = false;
}
