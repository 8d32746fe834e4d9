// Whether an edit that this browser has kept still suits DEST, as this page knows it.
//
// An override is written as in the manifest: "box 0,0,64,36", "keep 0,0,9,9", "whole" or "none".
// An edit is {key, rendition, checksum, text, replaces, asOf, file}. `text` is its override, and
// `replaces` the one that DEST had on the page with the id `asOf`. `file` names the latest
// download, if that holds the edit.
"use strict";

const NONE = "none";
const ALL_SIZES = ""; // as a rendition
const PHOTOS = new Map(REPORT.photos.map((photo) => [photo.key, photo]));
// An edit in one of these states is on hold: it is listed, but neither drawn nor downloaded.
const ON_HOLD = {
  conflict: "Someone has changed this crop since you edited it.",
  replaced: "The photo has been replaced since you edited it.",
  unknown: "You downloaded this long ago, so it may have been imported and changed since.",
};

function parseOverride(text) {
  const [action, corners] = text.split(" ");
  return { action, box: corners?.split(",").map(Number) };
}

/** DEST's {text, checksum}, if it has one. */
const storedOverride = (photo, rendition) =>
  photo?.overrides.find((one) => one.rendition === rendition);

/** As in review/overrides.py. */
function fnv1a(text) {
  let value = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) {
    value = BigInt.asUintN(64, (value ^ BigInt(byte)) * 0x100000001b3n);
  }
  return value.toString(16);
}

/** What each import since the edit has made of the override, oldest first. */
function importedSince(edit, rendition = edit.rendition) {
  const revisions = REPORT.history.revisions[fnv1a(`${rendition}/${edit.key}`)] ?? [];
  return revisions.filter(([id]) => id > edit.asOf).map(([, text]) => text);
}

/** For a photo that is not on this page, the history tells. */
function presentOverride(edit) {
  const photo = PHOTOS.get(edit.key);
  if (photo) return storedOverride(photo, edit.rendition)?.text ?? NONE;
  return importedSince(edit).at(-1) ?? edit.replaces;
}

/** "pending", "done" or a key of ON_HOLD. `downloads` are the texts downloaded for its crop. */
function stateOf(edit, downloads) {
  const photo = PHOTOS.get(edit.key);
  const isReplaced = photo && photo.checksum !== edit.checksum && edit.text !== NONE;
  if (REPORT.history.asOf <= edit.asOf) return isReplaced ? "replaced" : "pending";

  const [imported, present] = [importedSince(edit), presentOverride(edit)];
  const storedFor = storedOverride(photo, edit.rendition)?.checksum ?? edit.checksum;
  // An edit that takes a download back is needed for as long as that file may be imported.
  const takesBack = downloads.length > 0 && !edit.file && !imported.length;
  if (present === edit.text && storedFor === edit.checksum && !takesBack) return "done";
  if (hasConflict(edit, downloads, present, imported)) {
    return edit.file && imported.includes(edit.text) ? "done" : "conflict";
  }
  if (isReplaced) return "replaced";
  return edit.file && edit.asOf < REPORT.history.since ? "unknown" : "pending";
}

/** The import's rule, in overrides/conflicts.py. */
function hasConflict(edit, downloads, present, imported) {
  if (![edit.replaces, ...downloads].includes(present)) return true;
  let next = 0;
  if (!imported.every((text) => (next = downloads.indexOf(text, next) + 1))) return true;
  const forAllSizes = edit.rendition ? importedSince(edit, ALL_SIZES).at(-1) : undefined;
  return present === NONE && (forAllSizes ?? NONE) !== NONE;
}

/** Version 0.1 kept no `replaces`, so any override that DEST has now counts as a conflict. */
function fromVersion01({ key, rendition, checksum, action, box, manifest, file }) {
  const text = { box: `box ${box}`, whole: "whole", remove: NONE }[action];
  // Its imports left no history. An empty id sorts before `history.since`.
  const asOf = file && manifest < REPORT.manifest ? "" : manifest;
  return { key, rendition, checksum, text, replaces: NONE, asOf, file };
}
