// Thumbnails: DEST's own files, or previews of a box cut from the photo.
"use strict";

const RENDITIONS = new Map(REPORT.renditions.map((rendition) => [rendition.name, rendition]));

const isFree = (name) => RENDITIONS.get(name)?.shape === "free";

/** The pixels of a thumbnail of this box. `size` is that of the present one. */
function thumbnailSize(name, box, size) {
  if (!isFree(name)) return size;
  const { width, height } = RENDITIONS.get(name);
  const scale = Math.min(width / widthOf(box), height / heightOf(box));
  return [widthOf(box), heightOf(box)].map((side) => Math.max(Math.round(side * scale), 1));
}

/** A free size's thumbnail lies within its bounds, so that a new shape moves nothing around it. */
function slotSize(name, size) {
  return isFree(name) ? [RENDITIONS.get(name).width, RENDITIONS.get(name).height] : size;
}

function thumbnailOf(photo, name, { box, size, thumbnail, background }) {
  const node = element("span.thumbnail");
  if (thumbnail) {
    node.append(picture(thumbnail, `The ${name} thumbnail`));
  } else if (photo.preview) {
    const rendition = RENDITIONS.get(name) ?? {};
    const whole = [0, 0, photo.width, photo.height];
    const outer = hasRatio(box, size) ? box : withBars(box, size[0] / size[1]);
    const isTransparent = !photo.preview.endsWith(".jpg");
    if (outer !== box && rendition.pad === "blur" && !isTransparent) {
      node.append(element("span.blurred", {}, picture(photo.preview)));
    }
    node.append(place(element("span", {}, place(picture(photo.preview), whole, box)), box, outer));
    if (!isTransparent || rendition.format === "jpeg") {
      node.style.background = background ?? rendition.background;
    }
  }
  const [width, height] = slotSize(name, size);
  const inner = [0, 0, ...size];
  const slot = element("span.slot", {}, place(node, inner, withBars(inner, width / height)));
  slot.style.aspectRatio = `${width} / ${height}`;
  return slot;
}
