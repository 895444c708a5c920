// Zooming, panning, pointing and drawing on a sheet, with a mouse, fingers or the keyboard.

import { fill, svg } from "./dom.js";

const CLICK_TOLERANCE_PX = 5;
const KEY_STEP_PX = 12;
const NARROWEST_VIEW = 40;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Viewer {
  /** Half the width of a stroke in screen pixels. With none, dragging pans. */
  brush = null;

  #content = svg("g", {});
  #pending = svg("g", {});
  #line = svg("polyline", { class: "stroke" });
  #cross = svg("path", { class: "cross" });
  #canvas = svg("svg", {}, this.#content, this.#pending, this.#line, this.#cross);
  #pointers = new Map();
  #sheet = null;
  #size = null;
  #view = null;
  #cursor = null;
  #stroke = null;
  #travel = 0;

  /** `onPoint` gets [x, y], and `onStroke` a list of them and a radius, in the sheet's pixels. */
  constructor(element, { onPoint, onStroke }) {
    Object.assign(this, { onPoint, onStroke });
    fill(element, this.#canvas);
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    element.addEventListener("pointerup", (event) => this.#release(event));
    element.addEventListener("pointercancel", () => this.#cancelStroke());
    element.addEventListener("keydown", (event) => this.#key(event));
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), this.#onSheet(event));
    });
  }

  /** The view stays as it is if `sheet` names the one that was shown before, at the same size. */
  show(elements, sheet, width, height) {
    fill(this.#content, elements);
    if (this.#sheet === sheet && this.#size.width === width && this.#size.height === height) return;
    [this.#sheet, this.#size, this.#cursor] = [sheet, { width, height }, null];
    fill(this.#pending);
    this.fit();
  }

  fit() {
    this.#setView({ x: 0, y: 0, ...this.#size });
  }

  zoom(factor, [aboutX, aboutY] = this.#focus()) {
    const { x, y, width, height } = this.#view;
    const shrink = Math.min(Math.max(width / factor, NARROWEST_VIEW), this.#size.width) / width;
    if (width * shrink >= this.#size.width) return this.fit();
    const corner = { x: aboutX - (aboutX - x) * shrink, y: aboutY - (aboutY - y) * shrink };
    this.#setView({ ...corner, width: width * shrink, height: height * shrink });
  }

  /** The number of the leaf at a point, or null. */
  leafAt([x, y]) {
    const outline = [...this.#content.querySelectorAll(".outline")].find((path) =>
      path.isPointInFill(new DOMPoint(x, y)),
    );
    return outline ? Number(outline.dataset.leaf) : null;
  }

  /** The index of the smallest set-aside object at or near a point, or null. */
  setAsideAt([x, y]) {
    const reach = CLICK_TOLERANCE_PX * this.#sheetPixelsPerScreenPixel;
    const near = [[0, 0], ...Object.values(ARROWS)].map(
      ([right, down]) => new DOMPoint(x + right * reach, y + down * reach),
    );
    const paths = [...this.#content.querySelectorAll(".set-aside")];
    const index = paths.findLastIndex((path) => near.some((point) => path.isPointInFill(point)));
    return index < 0 ? null : index;
  }

  /** Draw a temporary stroke or point. The caller removes the returned element. */
  sketch(points, radius = 3 * this.#sheetPixelsPerScreenPixel) {
    const line = svg("polyline", {
      class: "stroke waiting",
      points: [points[0], ...points].join(" "),
      "stroke-width": 2 * radius,
    });
    return this.#pending.appendChild(line);
  }

  highlight(number) {
    for (const path of this.#content.querySelectorAll(".outline")) {
      path.classList.toggle("chosen", Number(path.dataset.leaf) === number);
    }
  }

  get #sheetPixelsPerScreenPixel() {
    return 1 / this.#canvas.getScreenCTM().a;
  }

  /** The cursor's position, or else the middle of the selected leaf, or else the middle of the view. */
  #focus() {
    const box = this.#content.querySelector(".chosen")?.getBBox();
    return this.#cursor ?? (box ? [box.x + box.width / 2, box.y + box.height / 2] : this.#centre());
  }

  #centre() {
    return [this.#view.x + this.#view.width / 2, this.#view.y + this.#view.height / 2];
  }

  #onSheet({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.#canvas.getScreenCTM().inverse());
    return [x, y];
  }

  #setView(view) {
    this.#view = view;
    this.#canvas.setAttribute("viewBox", `${view.x} ${view.y} ${view.width} ${view.height}`);
    this.#draw();
  }

  #pan(across, down) {
    this.#setView({ ...this.#view, x: this.#view.x + across, y: this.#view.y + down });
  }

  #draw() {
    const unit = this.#sheetPixelsPerScreenPixel;
    const arm = 9 * unit;
    this.#cross.setAttribute(
      "d",
      this.#cursor ? `M${this.#cursor}m${-arm} 0h${2 * arm}m${-arm} ${-arm}v${2 * arm}` : "",
    );
    this.#line.setAttribute("points", this.#stroke ? [this.#stroke[0], ...this.#stroke].join(" ") : "");
    this.#line.setAttribute("stroke-width", 2 * this.brush * unit);
  }

  #press(event) {
    if (!this.#view || event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    const isAlone = this.#pointers.size === 1;
    this.#travel = isAlone ? 0 : Infinity;
    this.#stroke = isAlone && this.brush ? [this.#onSheet(event)] : null;
    this.#draw();
  }

  #move(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.#pointers.set(event.pointerId, event);
    const distance = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    this.#travel += distance(event, before);
    const otherFinger = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (otherFinger) {
      this.zoom(
        distance(event, otherFinger) / (distance(before, otherFinger) || 1),
        this.#onSheet(otherFinger),
      );
    } else if (this.#stroke) {
      this.#stroke.push(this.#onSheet(event));
      this.#draw();
    } else if (this.#travel > CLICK_TOLERANCE_PX) {
      const [from, to] = [this.#onSheet(before), this.#onSheet(event)];
      this.#pan(from[0] - to[0], from[1] - to[1]);
    }
  }

  #release(event) {
    if (!this.#pointers.delete(event.pointerId)) return;
    if (this.#stroke) return this.#endStroke();
    if (this.#travel > CLICK_TOLERANCE_PX) return;
    this.#cursor = this.#onSheet(event);
    this.#draw();
    this.onPoint(this.#cursor);
  }

  #endStroke() {
    const points = this.#stroke;
    this.#cancelStroke();
    this.onStroke({ points, radius: this.brush * this.#sheetPixelsPerScreenPixel });
  }

  #cancelStroke() {
    this.#pointers.clear();
    this.#stroke = null;
    this.#draw();
  }

  #key(event) {
    if (!this.#view || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) this.#step(ARROWS[event.key], event.shiftKey ? 1 : KEY_STEP_PX);
    else if (event.key === "+" || event.key === "=") this.zoom(1.5);
    else if (event.key === "-") this.zoom(1 / 1.5);
    else if (event.key === "Escape") this.#cancelStroke();
    else if (event.key === "Enter") this.#enter();
    else return;
    event.preventDefault();
  }

  #step(direction, screenPixels) {
    const [across, down] = direction.map((sign) => sign * screenPixels * this.#sheetPixelsPerScreenPixel);
    const [x, y] = this.#focus();
    this.#cursor = [x + across, y + down];
    this.#stroke?.push(this.#cursor);
    const [middleX, middleY] = this.#centre();
    const isLeaving =
      Math.abs(x + across - middleX) > this.#view.width / 2 ||
      Math.abs(y + down - middleY) > this.#view.height / 2;
    if (isLeaving) this.#pan(across, down);
    this.#draw();
  }

  #enter() {
    this.#cursor = this.#focus();
    if (this.#stroke) this.#endStroke();
    else if (this.brush) this.#stroke = [this.#cursor];
    else this.onPoint(this.#cursor);
    this.#draw();
  }
}
