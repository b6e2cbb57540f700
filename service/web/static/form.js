// Takes dropped files, and submits in place, so that an error costs not even the chosen files.

const LARGEST_TEXT = 1 << 20;
const DATA_FILE = /\.(npy|irpa|bin|safetensors|gguf)$/i;

const form = document.getElementById("request");
const { module, module_file: moduleFile, files: dataFiles } = form?.elements ?? {};
const forget = document.getElementById("forget");

function fileList(files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  return transfer.files;
}

async function textOf(file) {
  if (file.size > LARGEST_TEXT) return null;
  const text = await file.text();
  return /[\0\ufffd]/.test(text) ? null : text;
}

/** Text goes into the box, where it can be seen and changed. Anything else stays a file. */
async function takeModule(file) {
  const text = file && (await textOf(file));
  if (text) module.value = text;
  moduleFile.files = fileList(file && !text ? [file] : []);
  forget.hidden = !moduleFile.files.length;
}

function drop(event) {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const dropped = [...event.dataTransfer.files];
  const data = dropped.filter((file) => DATA_FILE.test(file.name));
  if (data.length) {
    const others = [...dataFiles.files].filter((old) => data.every(({ name }) => name !== old.name));
    dataFiles.files = fileList([...others, ...data]);
    dataFiles.closest("details").open = true;
  }
  const source = dropped.find((file) => !data.includes(file));
  if (source) takeModule(source);
}

function showError({ field, message }) {
  const slot = document.getElementById(`${field}-error`) ?? document.getElementById("form-error");
  slot.textContent = message;
  slot.closest("details")?.setAttribute("open", "");
  const control = form.elements[field];
  control?.setAttribute("aria-invalid", "true");
  (control ?? form.querySelector("[type=submit]")).focus();
  slot.scrollIntoView({ block: "nearest" });
}

async function send() {
  const body = new FormData(form);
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

async function submit(event) {
  event.preventDefault();
  for (const slot of form.querySelectorAll(".error")) slot.textContent = "";
  for (const control of form.elements) control.removeAttribute("aria-invalid");
  const button = form.querySelector("[type=submit]");
  button.disabled = true;
  const { url, error } = await send();
  if (url) return location.assign(url);
  button.disabled = false;
  showError(error);
}

if (form) {
  form.addEventListener("submit", submit);
  form.addEventListener("keydown", (event) => {
    const sending = form.querySelector("[type=submit]").disabled;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !sending) form.requestSubmit();
  });
  // The Back button may bring the page back as it was left.
  addEventListener("pageshow", () => {
    form.querySelector("[type=submit]").disabled = false;
    forget.hidden = !moduleFile.files.length;
  });
  moduleFile.addEventListener("change", () => takeModule(moduleFile.files[0]));
  forget.addEventListener("click", () => takeModule(null).then(() => moduleFile.focus()));
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.add("dragging");
  });
  for (const type of ["dragleave", "drop"]) {
    document.addEventListener(type, () => form.classList.remove("dragging"));
  }
  document.addEventListener("drop", drop);
}
