// Thumbnails: DEST's own files, or previews of a box cut from the photo.
"use strict";

const RENDITIONS = new Map(REPORT.renditions.map((rendition) => [rendition.name, rendition]));

const isFree = (name) => RENDITIONS.get(name)?.shape === "free";
const isUncropped = (name) => RENDITIONS.get(name)?.height === "auto";

/** The pixels that the size asks for. A crop's own `size` stands in where it names none. */
function boundsOf(name, size) {
  const rendition = RENDITIONS.get(name);
  return rendition && !isUncropped(name) ? [rendition.width, rendition.height] : size;
}

/** The pixels of a thumbnail of this box, as in `Rendition.layout`. */
function thumbnailSize(name, box, size) {
  const [bounds, sides] = [boundsOf(name, size), [widthOf(box), heightOf(box)]];
  const fitting = Math.min(bounds[0] / sides[0], bounds[1] / sides[1]);
  const scale = Math.min(fitting, Number(RENDITIONS.get(name)?.enlarge) || Infinity);
  const exact = isFree(name) ? sides : bounds.map((side) => side / fitting);
  return exact.map((side) => Math.max(Math.round(side * scale), 1));
}

/** The box with its bars, in the photo's pixels. */
function canvasOf({ box, size, bars }) {
  if (!bars) return hasRatio(box, size) ? box : withBars(box, size[0] / size[1]);
  const sides = [widthOf(box) / (1 - bars[0] - bars[2]), heightOf(box) / (1 - bars[1] - bars[3])];
  return box.map((edge, i) => edge + (i < 2 ? -1 : 1) * bars[i] * sides[i % 2]);
}

/** A free size's thumbnail lies within its bounds, so that a new shape moves nothing around it. */
function slotSize(name, size) {
  return isFree(name) ? boundsOf(name, size) : size;
}

function thumbnailOf(photo, name, crop) {
  const { box, size, bars, thumbnail, background } = crop;
  const canvas = canvasOf(crop);
  const node = element("span.thumbnail");
  if (thumbnail) {
    node.append(picture(thumbnail, `The ${name} thumbnail`));
  } else if (photo.preview) {
    const rendition = RENDITIONS.get(name) ?? {};
    const whole = [0, 0, photo.width, photo.height];
    const isTransparent = !photo.preview.endsWith(".jpg");
    if (canvas !== box && rendition.pad === "blur" && !isTransparent) {
      node.append(element("span.blurred", {}, picture(photo.preview)));
    }
    node.append(place(element("span", {}, place(picture(photo.preview), whole, box)), box, canvas));
    if (!isTransparent || rendition.format === "jpeg") node.style.background = background;
  }
  if (bars) node.append(place(element("span.mark.seam"), box, canvas));
  const [width, height] = slotSize(name, size);
  const inner = [0, 0, ...size];
  const slot = element("span.slot", {}, place(node, inner, withBars(inner, width / height)));
  slot.style.aspectRatio = `${width} / ${height}`;
  return slot;
}
