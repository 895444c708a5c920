// How a sheet is shown: as a tile, or as a picture with its outlines.

import { get } from "./api.js";
import { html, svg } from "./dom.js";
import { count, empty, fileName, flagList, flagsOf, tag } from "./widgets.js";

export const sheetTitle = ({ name, sample }) => (sample ? `${sample} · ${name}` : name);

export function sheetTiles(items, link = ({ id }) => `/review?capture=${id}`) {
  const tile = (capture) =>
    html(
      "a",
      { href: link(capture) },
      capture.measurement
        ? html("img", { src: `/api/measurements/${capture.measurement}/thumbnail`, alt: "", loading: "lazy" })
        : html("div", { class: "blank" }),
      capture.sample && html("strong", { class: "small" }, capture.sample),
      html("div", { class: "small" }, fileName(capture.name)),
      html(
        "div",
        { class: "muted small" },
        capture.measurement ? `${count(capture.leaves, "leaf", "leaves")} ` : "Not measured ",
        capture.checked && tag("✓ checked"),
      ),
      !capture.checked && flagList(capture.flags),
    );
  return items.length ? html("div", { class: "tiles" }, items.map(tile)) : empty("No sheets.");
}

/** The picture of a measurement with its leaves outlined and numbered, as SVG elements. */
export async function outlinedSheet(measurement) {
  const { id, width, height, tissue, strokes, leaves } = measurement;
  const [outlines, marks] = await Promise.all([
    get(`measurements/${id}/outlines`),
    tissue || strokes ? get(`measurements/${id}/marks`) : {},
  ]);
  // With hundreds of leaves, numbers of the usual size would hide them.
  const size = Math.max(width, height) / Math.max(40, 5 * Math.sqrt(leaves.length));
  const end = (row, name) =>
    row[`${name}_x`] != null &&
    svg("path", { class: `end ${name}`, d: `M${row[`${name}_x`]} ${row[`${name}_y`]}h0` });
  return [
    svg("image", { href: `/api/measurements/${id}/picture`, width, height, preserveAspectRatio: "none" }),
    measurement.set_aside.map(({ reason, path }) =>
      svg("path", { class: "set-aside", d: path }, svg("title", {}, `Set aside: ${reason}`)),
    ),
    Object.entries(marks).map(([layer, d]) => d && svg("path", { class: `mark ${layer}`, d })),
    outlines.map(({ number, path }) => svg("path", { class: "outline", d: path, "data-leaf": number })),
    leaves.map(({ row }) => [end(row, "base"), end(row, "apex")]),
    outlines.map(({ number, x, y }) =>
      svg("text", { class: "leaf-number", x, y, "font-size": size }, number),
    ),
  ];
}

/** A sentence for each of a measurement's flags. */
export async function flagMeanings(measurement) {
  const isFlagged = measurement.flags.length > 0 || measurement.leaves.some(({ row }) => row.flags);
  return isFlagged ? get(`measurements/${measurement.id}/flags`) : {};
}

/** Each flag's meaning, after the numbers of its leaves unless it is on all of them. */
export function flagSentences({ flags, leaves }, meanings) {
  return Object.entries(meanings).flatMap(([flag, meaning]) => {
    const numbers = leaves.filter((leaf) => flagsOf(leaf.row).includes(flag)).map(({ number }) => number);
    if (flags.includes(flag) || (numbers.length > 0 && numbers.length === leaves.length)) return [meaning];
    return numbers.length ? [`Leaf ${numbers.join(", ")}: ${meaning}`] : [];
  });
}
