// What a click or a stroke on the sheet does, with each of the Review page's tools.

import { get } from "../api.js";
import { ask, field } from "../dialogs.js";
import { $, Problem, fill, html, latest, on, reporting } from "../dom.js";
import { spectrumPlot } from "../plots.js";
import { Viewer } from "../viewer.js";
import * as show from "../widgets.js";

const BRUSHES = ["paint", "erase", "lesion", "healthy", "unmark"];
const HINTS = {
  inspect: () =>
    "Click a leaf to select it and see a point's colour. Drag to pan, and scroll or pinch to zoom.",
  split: () => "Draw a line right across the leaf, where it should be split.",
  join: (leaf) =>
    leaf ? `Now click the piece to join to leaf ${leaf.number}.` : "Click the first of two pieces.",
  paint: (leaf) =>
    leaf
      ? `Paint to add to leaf ${leaf.number}.`
      : "Paint from a leaf to extend it, or elsewhere for a new leaf.",
  erase: () => "Paint over anything that is not part of a leaf.",
  take_back: () => "Click an object with a dashed outline to measure it as a leaf.",
  lesion: () => "Paint over lesions.",
  healthy: () => "Paint over healthy tissue.",
  unmark: () => "Paint over your own lesion and healthy strokes to erase them.",
  base: (leaf) =>
    `Click where the blade of ${leaf ? `leaf ${leaf.number}` : "a leaf"} begins. Bases are yellow dots.`,
  apex: (leaf) => `Click the tip of ${leaf ? `leaf ${leaf.number}` : "a leaf"}. Tips are white dots.`,
  scale: () => "Click two points whose distance you know, such as marks on a ruler.",
};

export class Tools {
  #editor;
  #viewer = new Viewer($("#viewer"), {
    onPoint: reporting((place) => this.#click(place)),
    onStroke: reporting((stroke) => this.#stroke(stroke)),
  });
  #firstPoint = null;

  /** `editor` has the functions `sheet`, `selected`, `select` and `edit`. */
  constructor(editor) {
    this.#editor = editor;
    on("#tools", "change", () => this.#choose());
    on("#brush", "input", () => this.#setBrush());
    on("#zoom-in", "click", () => this.#viewer.zoom(1.5));
    on("#zoom-out", "click", () => this.#viewer.zoom(1 / 1.5));
    on("#fit", "click", () => this.#viewer.fit());
    this.#setBrush();
  }

  get #tool() {
    return $("#tools :checked").value;
  }

  show(elements, isAnotherSheet) {
    const { capture, measurement } = this.#editor.sheet();
    this.#viewer.show(elements, capture.id, measurement?.width ?? 1, measurement?.height ?? 1);
    $("#point").hidden = true;
    if (isAnotherSheet) this.#firstPoint = null;
  }

  highlight(leaf) {
    this.#viewer.highlight(leaf?.number);
    $("#hint").textContent = HINTS[this.#tool](leaf);
  }

  /** Handle a click on a leaf or its button. Clicking the selected leaf deselects it. */
  pick(leaf) {
    const { selected, select, edit } = this.#editor;
    if (this.#tool !== "join" || !selected() || !leaf || leaf === selected())
      return select(leaf === selected() ? null : leaf);
    edit({ action: "join", leaves: [selected().number, leaf.number] });
    return select(null); // so that the next two pieces make a leaf of their own
  }

  #choose() {
    this.#setBrush();
    this.#firstPoint?.mark.remove();
    this.#firstPoint = null;
    $("#point").hidden = true;
    if (this.#editor.sheet()) this.#editor.select(this.#tool === "join" ? null : this.#editor.selected());
  }

  #setBrush() {
    const paints = BRUSHES.includes(this.#tool);
    this.#viewer.brush = paints ? Number($("#brush").value) : this.#tool === "split" ? 1 : null;
    $("#brush-field").hidden = !paints;
  }

  #stroke({ points, radius }) {
    const [action, { sheet, selected, edit }] = [this.#tool, this.#editor];
    if (!sheet().measurement) return;
    const leaf = action === "paint" ? (selected()?.number ?? "touched") : undefined;
    edit(
      { action, points, radius: action === "split" ? undefined : radius, leaf },
      this.#viewer.sketch(points, radius),
    );
  }

  async #click(place) {
    const { sheet, selected, select } = this.#editor;
    if (!sheet().measurement) return null;
    const leaf = sheet().measurement.leaves.find(({ number }) => number === this.#viewer.leafAt(place));
    const setAside = leaf ? null : sheet().measurement.set_aside[this.#viewer.setAsideAt(place)];
    switch (this.#tool) {
      case "join":
        return this.pick(leaf);
      case "scale":
        return this.#scale(place);
      case "base":
      case "apex":
        return this.#moveEnd(leaf ?? selected(), place);
      case "take_back":
        if (!setAside) throw new Problem("Nothing was set aside there. Click inside a dashed outline.");
        return this.#takeBack(setAside);
      default:
        select(leaf);
        return this.#inspect(place.map(Math.floor), setAside);
    }
  }

  #moveEnd(leaf, point) {
    if (!leaf) throw new Problem("Click on a leaf, or select one first.");
    this.#editor.edit({ action: this.#tool, leaf: leaf.number, point }, this.#viewer.sketch([point]));
  }

  /** Use the outline's first point, which lies on the object however thin that is. */
  #takeBack({ path }) {
    this.#editor.edit({ action: "take_back", point: path.match(/\d+/g).slice(0, 2).map(Number) });
  }

  async #scale(place) {
    if (!this.#firstPoint) {
      this.#firstPoint = { place, mark: this.#viewer.sketch([place]) };
      $("#hint").textContent = "Now click the second point.";
      return;
    }
    const points = [this.#firstPoint.place, place];
    const line = this.#viewer.sketch(points);
    this.#choose();
    const distance = field("Distance in mm", {
      name: "mm",
      type: "number",
      min: 0.1,
      max: 10000,
      step: "any",
      required: true,
    });
    const answer = await ask({
      title: "How far apart are the two points?",
      content: distance,
      action: "Set the scale",
    });
    if (answer) this.#editor.edit({ action: "scale", points, distance_mm: Number(answer.mm) }, line);
    else line.remove();
  }

  #inspect = latest(
    ([x, y]) => {
      const { id, width, height } = this.#editor.sheet().measurement;
      return x >= 0 && y >= 0 && x < width && y < height ? get(`measurements/${id}/point`, { x, y }) : null;
    },
    (colour, [x, y], setAside) => {
      $("#point").hidden = !colour;
      if (!colour) return;
      const close = show.button("×", () => ($("#point").hidden = true), {
        class: "quiet",
        "aria-label": "Close",
      });
      fill(
        $("#point"),
        html("div", { class: "row spread" }, html("h2", {}, `Point at ${x}, ${y}`), close),
        setAside && [
          show.aside(`Set aside: ${setAside.reason}.`),
          show.button("Measure it as a leaf", () => this.#takeBack(setAside)),
        ],
        show.facts([
          ["L, a, b", show.labColour(colour)],
          colour.de00_p90 !== null && ["Colour error", show.errorBound(colour)],
        ]),
        colour.outside && show.warning("This colour is outside the calibration's range."),
        colour.spectrum
          ? spectrumPlot(colour.spectrum)
          : show.aside("A spectrum needs a calibration made from spectra."),
      );
    },
  );
}
