// Takes chosen and dropped files. None takes the place of anything that the visitor has given.

const LARGEST_TEXT = 1 << 20;
const DATA_FILE = /\.(npy|irpa|bin|safetensors|gguf)$/i;
const MODULE_FILE = /\.(mlir(bc|\.txt)?|gz|zip)$/i;
const LOG_FILE = /\.(log|md|out|err|sh|py)$/i;
const MLIR = /^\s*(module\b|"builtin\.module"|(func|util)\.func )/m;

const form = document.getElementById("request");
const { module, report, module_name: moduleName, module_file: moduleFile, files: dataFiles } = form?.elements ?? {};
const forget = document.getElementById("forget");

// A file field forgets its files when the next are chosen, so these are the ones that count.
let chosen = { module: null, data: [] };

export const chosenFiles = () => chosen;

export function setFiles(files) {
  chosen = { ...chosen, ...files };
  moduleFile.files = fileList(chosen.module ? [chosen.module] : []);
  dataFiles.files = fileList(chosen.data);
  forget.hidden = !chosen.module;
  document.getElementById("chosen").replaceChildren(...chosen.data.map(listed));
  if (files.data?.length) dataFiles.closest("details").open = true;
}

function change(files) {
  setFiles(files);
  form.dispatchEvent(new Event("files"));
}

function fileList(files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  return transfer.files;
}

function listed(file) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const item = make("li");
  const remove = make("button", { type: "button", className: "link", textContent: "Remove" });
  remove.ariaLabel = `Remove ${file.name}`;
  remove.addEventListener("click", () => {
    change({ data: chosen.data.filter((other) => other !== file) });
    dataFiles.focus();
  });
  item.append(make("code", { textContent: file.name }), remove);
  return item;
}

async function textOf(file) {
  if (file.size > LARGEST_TEXT) return null;
  const text = await file.text();
  return /[\0\ufffd]/.test(text) ? null : text;
}

export function looksLikeReport(text) {
  return new RegExp(form.dataset.reportSigns, "m").test(text);
}

function addToReport(text) {
  report.value = report.value.trim() ? `${report.value}\n\n${text}` : text;
  report.closest("details").open = true;
}

function addData(files) {
  const others = chosen.data.filter((old) => files.every(({ name }) => name !== old.name));
  change({ data: [...others, ...files] });
}

/** Text goes into the box if that is free, where it can be seen and changed. */
async function takeModule(file) {
  const text = await textOf(file);
  if (text && looksLikeReport(text)) {
    addToReport(text);
    return change({});
  }
  if (looksLikeReport(module.value)) {
    addToReport(module.value);
    module.value = moduleName.value = "";
  }
  if (!text || module.value.trim()) return change({ module: file });
  module.value = text;
  moduleName.value = file.name;
  change({ module: null });
}

async function kindOf(file) {
  if (DATA_FILE.test(file.name)) return "data";
  if (MODULE_FILE.test(file.name)) return "module";
  const text = await textOf(file);
  if (text === null) return LOG_FILE.test(file.name) ? "data" : "other";
  return LOG_FILE.test(file.name) || !MLIR.test(text) || text.includes("IR Dump") ? "log" : "other";
}

/** A log joins the report. What has no other place is listed among the data files. */
async function drop(event) {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const dropped = [...event.dataTransfer.files];
  const kinds = await Promise.all(dropped.map(kindOf));
  const source = dropped[kinds.indexOf("module")] ?? dropped[kinds.indexOf("other")];
  const logs = dropped.filter((_, index) => kinds[index] === "log");
  for (const log of logs) {
    const text = await log.text();
    addToReport(/\.md$/i.test(log.name) || text.includes("```") ? text : `\`\`\`\n${text.trimEnd()}\n\`\`\``);
  }
  if (source) await takeModule(source);
  addData(dropped.filter((file) => file !== source && !logs.includes(file)));
}

if (form) {
  // Cancelling the chooser empties the field in some browsers.
  moduleFile.addEventListener("change", () => (moduleFile.files[0] ? takeModule(moduleFile.files[0]) : setFiles({})));
  // Once all of the file's text is deleted or typed over, the module is no longer that file.
  module.addEventListener("beforeinput", () => {
    if (module.selectionEnd - module.selectionStart >= module.value.trim().length) moduleName.value = "";
  });
  dataFiles.addEventListener("change", () => addData([...dataFiles.files]));
  forget.addEventListener("click", () => {
    change({ module: null });
    moduleFile.focus();
  });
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
