// The station draws its plots as SVG, with the code that draws those of the reports.

import { post } from "./api.js";
import { fill, html, reporting } from "./dom.js";
import { button } from "./widgets.js";

const asElement = (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement;

export function plotFigure(name, text) {
  const save = () => {
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    html("a", { href, download: `${name}.svg` }).click();
  };
  const caption = html(
    "figcaption",
    {},
    button("Download as SVG", save, { class: "quiet small", about: name }),
  );
  return html("figure", { class: "plot" }, asElement(text), caption);
}

/** A small plot, which fills in once it is drawn. With only `y`, it is a spectrum. */
export function linePlot(description, request) {
  const holder = html("div", { class: "plot line", role: "img", "aria-label": description });
  reporting(async () => fill(holder, asElement(await post("plots/line", request))))();
  return holder;
}

export const spectrumPlot = (spectrum) => linePlot("Reflectance", { y: spectrum });
