// A box is [x1, y1, x2, y2] in whole pixels of the full-size photo, whose own box is `whole`.
// A ratio is width over height; null leaves the shape free.
"use strict";

const SMALLEST_FRACTION = 0.05; // of the photo's short side: a smaller frame is hard to grab

const widthOf = (box) => box[2] - box[0];
const heightOf = (box) => box[3] - box[1];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sameBox = (first, second) => String(first) === String(second);

/** A box of these sides, as near to this corner as the photo allows. */
function boxAt(x, y, width, height, whole) {
  const left = clamp(Math.round(x), 0, whole[2] - width);
  const top = clamp(Math.round(y), 0, whole[3] - height);
  return [left, top, left + width, top + height];
}

/** Whole sides near these that fit `room`. Each is rounded alone, so the ratio holds to a pixel. */
function sidesWithin(width, height, room, ratio, whole) {
  const least = SMALLEST_FRACTION * Math.min(whole[2], whole[3]);
  let sides = [clamp(width, least, room[0]), clamp(height, least, room[1])];
  if (ratio) {
    const fitted = clamp(width, Math.max(least, least * ratio), Math.min(room[0], room[1] * ratio));
    sides = [fitted, fitted / ratio];
  }
  return sides.map((side) => Math.max(Math.round(side), 1));
}

function moved(box, dx, dy, whole) {
  return boxAt(box[0] + dx, box[1] + dy, widthOf(box), heightOf(box), whole);
}

/** About its centre. */
function scaled(box, factor, ratio, whole) {
  const wanted = [widthOf(box) * factor, heightOf(box) * factor];
  const [width, height] = sidesWithin(...wanted, whole.slice(2), ratio, whole);
  return boxAt((box[0] + box[2] - width) / 2, (box[1] + box[3] - height) / 2, width, height, whole);
}

/** One corner, like "nw", is pulled by (dx, dy) while the opposite one stays. */
function pulled(box, corner, dx, dy, ratio, whole) {
  const [north, west] = [corner[0] === "n", corner[1] === "w"];
  const room = [west ? box[2] : whole[2] - box[0], north ? box[3] : whole[3] - box[1]];
  let wanted = [widthOf(box) + (west ? -dx : dx), heightOf(box) + (north ? -dy : dy)];
  if (ratio) {
    const alongDiagonal = (wanted[0] * ratio + wanted[1]) / (ratio * ratio + 1);
    wanted = [alongDiagonal * ratio, alongDiagonal];
  }
  const [width, height] = sidesWithin(...wanted, room, ratio, whole);
  return boxAt(
    west ? box[2] - width : box[0],
    north ? box[3] - height : box[1],
    width,
    height,
    whole,
  );
}

const centreCrop = (ratio, whole) => scaled(whole, 1, ratio, whole);

/** By the rule of the overrides table: a box of another ratio is only a region to keep. */
function hasRatio(box, [width, height]) {
  return Math.abs(widthOf(box) * height - heightOf(box) * width) <= width + height;
}

/** The box of this ratio that just holds `box`, centred on it. It may stick out of the photo. */
function withBars(box, ratio) {
  const width = Math.max(widthOf(box), heightOf(box) * ratio);
  const [x, y] = [(box[0] + box[2] - width) / 2, (box[1] + box[3] - width / ratio) / 2];
  return [x, y, x + width, y + width / ratio];
}
