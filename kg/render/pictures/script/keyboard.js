// Working without a mouse. The drawing is one stop for Tab, and the arrow keys move inside it.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const buttonsOf = (drawing) => [...drawing.querySelectorAll("[role=button]")];

export function makeTabStop(drawing, element) {
  for (const button of buttonsOf(drawing)) button.tabIndex = button === element ? 0 : -1;
}

/** `shortcuts` has a function for each key. Only Escape is taken from someone who is typing. */
export function listenToKeys(drawing, shortcuts) {
  // A listener on the drawing itself would make it a stop of its own.
  addEventListener("focusin", ({ target }) => drawing.contains(target) && makeTabStop(drawing, target));
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (drawing.contains(target) && key in DIRECTIONS) nearest(drawing, target, DIRECTIONS[key])?.focus();
    else if (drawing.contains(target) && (key === "Enter" || key === " "))
      target.dispatchEvent(new Event("click"));
    else if (key in shortcuts && (key === "Escape" || !target.matches("input, select"))) shortcuts[key]();
    else return;
    event.preventDefault();
  });
}

function nearest(drawing, from, [right, down]) {
  const centre = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  };
  const [startX, startY] = centre(from);
  const ahead = buttonsOf(drawing).flatMap((button) => {
    const [x, y] = centre(button);
    const along = (x - startX) * right + (y - startY) * down;
    const across = Math.abs((x - startX) * down + (y - startY) * right);
    return along > 4 ? [{ button, distance: along + 2 * across }] : [];
  });
  return ahead.sort((a, b) => a.distance - b.distance)[0]?.button;
}
