// Zooming and panning. The drawing is scaled inside an ordinary scrolling element.

import { READABLE, scaleOf } from "blocks";

const LARGEST_FIT = 1.3;
const [SMALLEST, LARGEST] = [0.05, 4];
const DRAG = 4; // Pixels after which a press is no longer a click.

export class Viewport {
  constructor(canvas, drawing) {
    Object.assign(this, { canvas, drawing, scale: 1, isAutomatic: true });
    canvas.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.#onPress(event));
    canvas.addEventListener("click", (event) => this.wasDragged && event.stopPropagation(), {
      capture: true,
    });
  }

  /** As large as fits, but never too small to read: a larger drawing scrolls. */
  show(scene) {
    this.scene = scene;
    this.#apply(Math.max(this.#fitting(), READABLE));
    this.isAutomatic = true;
  }

  fit() {
    this.#apply(this.#fitting());
    this.isAutomatic = false;
  }

  /** The point of the window stays over the same point of the drawing. */
  zoom(factor, point) {
    const room = this.canvas.getBoundingClientRect();
    const { x, y } = point ?? { x: room.x + room.width / 2, y: room.y + room.height / 2 };
    const before = this.drawing.getBoundingClientRect();
    this.#apply(Math.min(Math.max(this.scale * factor, SMALLEST), LARGEST));
    const after = this.drawing.getBoundingClientRect();
    const grown = after.width / before.width;
    this.canvas.scrollBy(after.x + (x - before.x) * grown - x, after.y + (y - before.y) * grown - y);
    this.isAutomatic = false;
  }

  #fitting() {
    const room = { width: this.canvas.offsetWidth - 2, height: this.canvas.offsetHeight - 2 };
    return Math.min(scaleOf(this.scene, room), LARGEST_FIT);
  }

  #apply(scale) {
    this.scale = scale;
    this.drawing.setAttribute("width", this.scene.width * scale);
    this.drawing.setAttribute("height", this.scene.height * scale);
  }

  #onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-Math.max(-40, Math.min(event.deltaY, 40)) / 200), event);
  }

  #onPress(press) {
    this.wasDragged = false;
    const isOnScrollbar =
      press.target === this.canvas &&
      (press.offsetX >= this.canvas.clientWidth || press.offsetY >= this.canvas.clientHeight);
    if (press.button || press.pointerType === "touch" || isOnScrollbar) return;
    const { scrollLeft, scrollTop } = this.canvas;
    const drag = ({ x, y }) => {
      this.wasDragged ||= Math.hypot(x - press.x, y - press.y) > DRAG;
      if (this.wasDragged) this.canvas.scrollTo(scrollLeft + press.x - x, scrollTop + press.y - y);
    };
    addEventListener("pointermove", drag);
    addEventListener("pointerup", () => removeEventListener("pointermove", drag), { once: true });
  }
}
