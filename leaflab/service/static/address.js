// A page's state is kept in its URL, so that Back, reload and a copied link all show the same thing.

import { queryText } from "./api.js";
import { debounced, on, reporting, values } from "./dom.js";

const listeners = [];

/** The URL's query parameters with these names, or all of them. Missing ones are left out. */
export function address(...names) {
  const query = new URLSearchParams(location.search);
  return Object.fromEntries([...query].filter(([name]) => !names.length || names.includes(name)));
}

export const addressList = (name) => new URLSearchParams(location.search).getAll(name);

/** The current URL with these parameters changed. Null or an empty string removes one. */
export function addressWith(changes) {
  const now = Object.keys(address()).map((name) => [name, addressList(name)]);
  const entries = Object.entries({ ...Object.fromEntries(now), ...changes });
  const query = queryText(Object.fromEntries(entries.filter(([, value]) => value !== "")));
  return location.pathname + (query && `?${query}`);
}

export async function go(changes, { replace = false, state = null } = {}) {
  const next = addressWith(changes);
  if (next !== location.pathname + location.search)
    history[replace ? "replaceState" : "pushState"](state, "", next);
  await Promise.all(listeners.map((show) => show()));
}

/** Call `show` now, and whenever the address changes. */
export function onAddress(show) {
  listeners.push(show);
  addEventListener("popstate", reporting(show));
  return show();
}

/** Keep a form's fields and the URL in sync. Changing a field goes back to the first page. */
export function keepInAddress(form) {
  const fields = () => [...form.elements].filter(({ name }) => name);
  const commit = (event) => {
    const [typed, typedIn] = [values(form), event?.target.matches("input") ? event.target.name : null];
    const changes = Object.fromEntries(fields().map(({ name }) => [name, typed[name] ?? null]));
    if (addressWith(changes) === addressWith({})) return null;
    // Continued typing in one field makes only one entry in the browser's history.
    return go(
      { ...changes, page: null },
      { replace: typedIn && history.state?.typedIn === typedIn, state: { typedIn } },
    );
  };
  const restore = (fieldsToSet) => {
    for (const field of fieldsToSet) {
      const wanted = address()[field.name] ?? "";
      if (wanted && field.options && ![...field.options].some(({ value }) => value === wanted))
        field.add(new Option(wanted, wanted));
      if (field.value.trim() !== wanted) field.value = wanted;
    }
  };
  const commitAfterTyping = debounced(commit);
  on(form, "input", commitAfterTyping);
  on(form, "change", commit);
  on(form, "submit", () => commit());
  addEventListener("popstate", () => restore(fields()));
  restore(fields().filter(({ name }) => name in address()));
  commitAfterTyping(); // what was typed before this script had loaded
  return { commit, restoreSelects: () => restore(fields().filter(({ options }) => options)) };
}
