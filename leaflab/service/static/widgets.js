// Pieces that several pages show.

import { address, go } from "./address.js";
import { fill, html, latest } from "./dom.js";

const LONGEST_WARNING = 280;

export const number = (value, digits = 1) =>
  typeof value === "number"
    ? value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })
    : "–";

export const count = (amount, one, many = `${one}s`) => `${number(amount, 0)} ${amount === 1 ? one : many}`;

export function when(time) {
  const date = new Date(time);
  return isNaN(date) ? time : date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export const tag = (text, warn = false) => html("span", { class: warn ? "tag warn" : "tag" }, text);

export const inWords = (name) => name.replaceAll("_", " ");

/** Flags are shown as plain text, because tags would take too much room in a tile or table cell. */
export const flagList = (flags, meanings = {}) =>
  html(
    "div",
    { class: "flag-list" },
    flags.map((flag, index) => [
      html("span", { title: meanings[flag] }, inWords(flag), index < flags.length - 1 && ","),
      " ",
    ]),
  );

/** A file's name, which may wrap after an underscore or before a dot. */
export const fileName = (name) => name.split(/(?<=_)|(?=\.)/).map((part) => [part, html("wbr", {})]);

export const flagsOf = (row) =>
  String(row.flags ?? "")
    .split(";")
    .filter(Boolean);

export const empty = (text) => html("p", { class: "empty" }, text);

export const option = (value, text = value) => html("option", { value }, text);

export function swatch(colour) {
  const element = html("span", { class: "swatch" });
  element.style.background = colour;
  return element;
}

/** CSS's lab() has a D50 white, as leaflab's Lab has. */
export const labColour = ({ L, a, b }) =>
  L == null ? "–" : [swatch(`lab(${L} ${a} ${b})`), [L, a, b].map((value) => number(value)).join(", ")];

export const errorBound = ({ de00_p90: bound }) => `90 % of errors are under ΔE00 ${number(bound)}`;

export const facts = (pairs) =>
  html(
    "dl",
    {},
    pairs.filter(Boolean).map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );

/** `columns` holds [heading, function of an item, class]. */
export function table(columns, items) {
  const headings = columns.map(([heading, , kind]) => html("th", { class: kind, scope: "col" }, heading));
  const row = (item) =>
    html(
      "tr",
      {},
      columns.map(([, cell, kind]) => html("td", { class: kind }, cell(item))),
    );
  const body = html("tbody", {}, items.map(row));
  return html(
    "div",
    { class: "scroll" },
    html("table", {}, html("thead", {}, html("tr", {}, headings)), body),
  );
}

/**
 * Return a function that loads a page of a list into `container`, with buttons for the other pages.
 * The page's number is the address's value of `name`.
 */
export function pagedList(container, limit, load, render, name = "page") {
  const pageNumber = () => Math.max(1, Math.floor(Number(address()[name])) || 1);
  const turnTo = (page, options) => go({ [name]: page > 1 ? page : null }, options);
  return latest(
    () => load({ limit, offset: (pageNumber() - 1) * limit }),
    (list) => {
      const [page, last] = [pageNumber(), Math.max(1, Math.ceil(list.total / limit))];
      if (page > last) return turnTo(last, { replace: true });
      const step = (text, to) => {
        const turn = async () => {
          await turnTo(to);
          container.querySelector(`[name=${text}]:enabled`)?.focus();
        };
        return html(
          "button",
          { type: "button", name: text, disabled: to < 1 || to > last, onclick: turn },
          text,
        );
      };
      const first = (page - 1) * limit;
      const place = `${number(first + 1, 0)}–${number(first + list.items.length, 0)} of ${number(list.total, 0)}`;
      const pager = html(
        "div",
        { class: "row pager" },
        html("span", { class: "muted small" }, place),
        step("Previous", page - 1),
        step("Next", page + 1),
      );
      fill(container, render(list), last > 1 && pager);
      return list;
    },
  );
}

export const warning = (text) => html("p", { class: "note warn" }, text);

/** A warning that may list hundreds of IDs shows its beginning, and opens to show them all. */
export function longWarning(text) {
  if (text.length <= LONGEST_WARNING) return warning(text);
  const cut = text.lastIndexOf(" ", LONGEST_WARNING / 2) + 1;
  const beginning = html("summary", {}, text.slice(0, cut), "…");
  return html("details", { class: "note warn" }, beginning, text.slice(cut));
}

export const aside = (...text) => html("p", { class: "muted small" }, text);

/** `about` names what the button acts on, for screen readers. */
export const button = (text, onclick, { about = null, ...attributes } = {}) =>
  html("button", { type: "button", "aria-label": about && `${text} ${about}`, onclick, ...attributes }, text);

export const downloadLink = (text, href) => html("a", { class: "button", href, download: "" }, text);

export const deviceName = ({ kind, name, identity }) =>
  identity ?? (/^sim(:|$)/.test(name) ? `Simulated ${kind} ${name.slice(4)}`.trim() : `The ${kind} ${name}`);

export function verification({ verified }) {
  if (!verified) return "Never verified";
  return `${verified.holds ? "Verified" : "Failed verification"} ${when(verified.at)}`;
}
