// Saving the drawing as it stands, with its title, its legend and its caveats.

import { byId, html, svg } from "dom";
import { FONTS, LINE, wrap } from "labels";

const MARGIN = 14;
const NARROWEST = 760;
const LONGEST_SIDE = 8000; // In pixels. Browsers refuse a canvas that is much larger.

/** `legendAt` draws the legend into an element at a width, and gives its height. */
export function imageOf(scene, title, caveats, legendAt) {
  const width = Math.max(scene.width, NARROWEST);
  let top = MARGIN;
  const paragraph = (text, style, font, line) =>
    wrap(text, font, width - 2 * MARGIN).map((part) =>
      svg("text", { class: style, x: MARGIN, y: (top += line) }, part),
    );
  const heading = paragraph(title, "heading", "bold 17px Arial", 20);
  const parts = [...byId("drawing").children].map((part) => part.cloneNode(true));
  const drawing = svg("g", { transform: `translate(${(width - scene.width) / 2},${top + 8})` }, parts);
  top += scene.height + 12;
  const legend = svg("svg", { x: MARGIN, y: top });
  top += legendAt(legend, width - 2 * MARGIN);
  const notes = caveats.flatMap((text) => paragraph(text, "caption", FONTS.caption, LINE));
  const height = top + MARGIN;
  const style = svg("style", {}, byId("drawing-style").textContent);
  const paper = svg("rect", { width, height, fill: "#fff" });
  const image = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}` },
    style,
    paper,
    heading,
    drawing,
    legend,
    notes,
  );
  return {
    title,
    width,
    height,
    file: new Blob([new XMLSerializer().serializeToString(image)], { type: "image/svg+xml" }),
  };
}

export const saveSvg = (image) => download(image.file, image.title, "svg");

export async function savePng({ title, width, height, file }) {
  const scale = Math.min(2, LONGEST_SIDE / Math.max(width, height));
  const picture = html("img", { src: URL.createObjectURL(file) });
  await picture.decode();
  const canvas = html("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((png) => download(png, title, "png"));
}

function download(file, title, extension) {
  const name = title
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    .join("-")
    .slice(0, 80);
  html("a", { href: URL.createObjectURL(file), download: `${name}.${extension}` }).click();
}
