import { html, values } from "./dom.js";

/**
 * Show a form in a dialog. Resolve with its values, or with null if it is cancelled. If `act` is given,
 * resolve with `act(values)` instead. If that fails, the dialog stays open and shows the error.
 */
export function ask({ title, content, action, act = null }) {
  return new Promise((resolve) => {
    let answer = null;
    const failure = html("p", { class: "note warn", role: "alert", hidden: true });
    const onsubmit = async ({ target }) => {
      try {
        answer = act ? await act(values(target)) : values(target);
        dialog.close();
      } catch (problem) {
        failure.textContent = problem.message;
        failure.hidden = false;
      }
    };
    const onclose = () => {
      dialog.remove();
      resolve(answer);
    };
    const buttons = html(
      "div",
      { class: "row" },
      html("button", { class: "primary" }, action),
      html("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
    );
    const form = html("form", { class: "stack", onsubmit }, html("h2", {}, title), content, failure, buttons);
    const dialog = html("dialog", { class: "card", "aria-label": title, onclose }, form);
    document.body.append(dialog);
    dialog.showModal();
    dialog.querySelector("input:not([type=checkbox], [type=radio])")?.select();
  });
}

export const field = (label, attributes) =>
  html("label", {}, label, html("input", { maxlength: 255, autocomplete: "off", ...attributes }));

export const checkbox = (label, attributes) =>
  html("label", { class: "check" }, html("input", { type: "checkbox", ...attributes }), label);

export const askForName = (name, act) =>
  ask({
    title: `Rename ${name}`,
    content: field("New name", { name: "name", value: name, required: true }),
    action: "Rename",
    act,
  });
