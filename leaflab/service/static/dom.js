// Building elements. Strings only ever become text nodes, so names and notes stay text.

export const $ = (selector) => document.querySelector(selector);

export const html = (tag, attributes, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) on(element, name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Arrays are flattened, and false and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

/** A button or form whose last action is still under way ignores clicks, so a double click acts once. */
export function on(target, type, handler) {
  const element = typeof target === "string" ? $(target) : target;
  const act = reporting(handler);
  element.addEventListener(type, async (event) => {
    if (type === "submit") event.preventDefault();
    if (type !== "submit" && !(type === "click" && element.matches?.("button"))) return act(event);
    if (element.ariaBusy === "true") return;
    element.ariaBusy = true;
    await act(event).finally(() => (element.ariaBusy = null));
  });
}

/** Wrap a function so that its failure is shown to the operator. */
export function reporting(action) {
  return async (...values) => {
    try {
      return await action(...values);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      notify(error.message, { error: true });
      if (values[0]?.type === "submit") highlightFields(values[0].target, error.fields);
    }
  };
}

/** An error to show to the user. `fields` names the settings that caused it. */
export class Problem extends Error {
  constructor(message, { fields = [], status = null } = {}) {
    super(message);
    Object.assign(this, { fields, status });
  }
}

export function highlightFields(form, names) {
  const holds = (field, name) => field.name === name || field.dataset.fields?.split(" ").includes(name);
  const fields = [...form.elements].filter((field) => names.some((name) => holds(field, name)));
  for (const field of fields) {
    field.ariaInvalid = true;
    field.addEventListener("input", () => (field.ariaInvalid = null), { once: true });
    field.closest("details")?.setAttribute("open", "");
  }
  fields[0]?.focus();
}

const NOTICE_MS = 4000;
const UNDO_MS = 12000;
const MAX_NOTICES = 4;

/** Show a notice. Errors stay until they are dismissed. If `undo` is given, an Undo button calls it. */
export function notify(message, { error = false, undo = null } = {}) {
  const close = () => notice.remove();
  const notice = html(
    "div",
    { class: `toast row spread ${error ? "error" : ""}` },
    html("span", {}, message),
    undo && html("button", { class: "quiet", onclick: () => undo().then(close) }, "Undo"),
    html("button", { class: "quiet", "aria-label": "Dismiss", onclick: close }, "×"),
  );
  for (const earlier of [...$("#notices").children])
    if (earlier.textContent === notice.textContent) earlier.remove();
  if ($("#notices").children.length >= MAX_NOTICES) $("#notices .toast:not(.error)")?.remove();
  $("#notices").append(notice);
  if (!error) setTimeout(close, undo ? UNDO_MS : NOTICE_MS);
}

/** Make a function that loads and then shows. A result is dropped if a newer call has started. */
export function latest(load, show) {
  let newest = 0;
  return async (...values) => {
    const call = ++newest;
    const loaded = await load(...values);
    if (call === newest) return show(loaded, ...values);
  };
}

const TYPING_PAUSE_MS = 200;

export function debounced(action) {
  let timer;
  return (event) => {
    clearTimeout(timer);
    timer = setTimeout(reporting(action), TYPING_PAUSE_MS, event);
  };
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** A form's values, trimmed and without the empty ones. */
export function values(form) {
  const trimmed = [...new FormData(form)].map(([name, value]) => [name, value.trim?.() ?? value]);
  return Object.fromEntries(trimmed.filter(([, value]) => value !== "" && value.name !== ""));
}

/** Call `action` with the files that are chosen in an input. The same file can then be chosen again. */
export function onFiles(selector, action) {
  const input = $(selector);
  const take = reporting(() => {
    const files = [...input.files];
    input.value = "";
    return files.length && action(files);
  });
  input.addEventListener("change", take);
  take(); // those that were chosen before this script had loaded
}
