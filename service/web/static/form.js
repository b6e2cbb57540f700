// Shows what a report says as soon as it is pasted, and submits in place, so that an error costs
// not even the chosen files.

import { restoreDraft, saveDraft, setValues, values } from "./draft.js";
import { looksLikeReport } from "./files.js";
import { announce } from "./page.js";

// A change in one of these can take something of the report's away, or bring it back.
const BEARS_ON_REPORT = ["report", "module", "iree", "function", "inputs", "parameters"];
const PASTED = 40;

const form = document.getElementById("request");
const button = form?.querySelector("[type=submit]");
const panel = document.getElementById("read");

let latest = 0;
let unread = false;

const notes = () => [...panel.querySelectorAll("li")].map((item) => item.textContent);
const save = () => saveDraft(notes());

function showNotes(texts) {
  const item = (textContent) => Object.assign(document.createElement("li"), { textContent });
  panel.querySelector("ul").replaceChildren(...texts.map(item));
  panel.hidden = !form.elements.shown.value;
}

function showReading(read) {
  setValues(read.fields);
  showNotes(read.notes);
  unread = false;
  save();
}

function clearErrors() {
  for (const slot of form.querySelectorAll(".error")) slot.textContent = "";
  for (const control of form.elements) control.removeAttribute("aria-invalid");
}

function showError({ field, message }) {
  const slot = document.getElementById(`${field}-error`) ?? document.getElementById("form-error");
  slot.textContent = message;
  slot.closest("details")?.setAttribute("open", "");
  document.getElementById(field)?.setAttribute("aria-invalid", "true");
  return slot;
}

async function send(body) {
  const size = [...body.values()].reduce((sum, value) => sum + (value.size ?? value.length), 0);
  if (size > form.dataset.limit) {
    const limit = +(form.dataset.limit / 2 ** 20).toPrecision(3);
    return { error: { field: "module", message: `This is too large: the limit is ${limit} MB.` } };
  }
  try {
    const response = await fetch("/", { method: "POST", body, headers: { Accept: "application/json" } });
    if (response.headers.get("Content-Type") === "application/json") return await response.json();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const reason = page.querySelector("h1")?.textContent ?? `The service answered ${response.status}.`;
    return { error: { message: reason } };
  } catch {
    return { error: { message: "The service did not answer. Nothing is lost: try again." } };
  }
}

async function readReport() {
  const { report, module, shown } = form.elements;
  if (button.disabled || !(report.value.trim() || shown.value || looksLikeReport(module.value))) return;
  const body = new FormData(form);
  // Reading needs only the data files' names.
  const names = [...form.elements.files.files].map(({ name }) => name);
  body.delete("files");
  for (const name of names) body.append("files", new File([], name));
  body.set("only_read", "on");
  const [turn, sent] = [++latest, JSON.stringify(values())];
  const { read, error } = await send(body);
  // An answer about older values would undo what has been typed since.
  unread = true;
  if (turn !== latest || sent !== JSON.stringify(values())) return;
  clearErrors();
  if (error) return void showError(error);
  showReading(read);
  if (shown.value) announce("The fields now hold what was read from the report.");
}

async function submit(event) {
  event.preventDefault();
  clearErrors();
  save();
  latest++;
  button.disabled = true;
  const { url, read, error } = await send(new FormData(form));
  if (url) return location.assign(url);
  button.disabled = false;
  if (read) {
    showReading(read);
    return panel.focus();
  }
  const slot = showError(error);
  (document.getElementById(error.field) ?? button).focus();
  slot.scrollIntoView({ block: "nearest" });
}

if (form) {
  showNotes(restoreDraft() ?? notes());
  form.addEventListener("submit", submit);
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !button.disabled) form.requestSubmit();
  });

  let saving;
  form.addEventListener("input", ({ target, inputType, data }) => {
    // Browsers limit how often a page may write to its history.
    clearTimeout(saving);
    saving = setTimeout(save, 400);
    if (!BEARS_ON_REPORT.includes(target.name)) return;
    unread = true;
    const isPaste = inputType?.startsWith("insertFrom") || !inputType || data?.length > PASTED;
    if (isPaste) readReport();
  });
  form.addEventListener("focusout", ({ relatedTarget }) => {
    if (unread && relatedTarget !== button) readReport();
  });
  form.addEventListener("files", () => {
    save();
    readReport();
  });
  addEventListener("beforeunload", save);
  // The Back button may bring the page back as it was left.
  addEventListener("pageshow", () => (button.disabled = false));
}
