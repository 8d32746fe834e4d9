// The overrides file, as `wellframed overrides --import` reads it.
"use strict";

// What a spreadsheet would take for a formula or a number. The reader drops the apostrophe again.
const NOT_PLAIN_TEXT = /^'*([=+\-@\s]|[\d.,\/:eE%-]+$)/;

function textCell(text) {
  return `"${NOT_PLAIN_TEXT.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** Returns the file's name. It holds the time, since a browser would save a second file of one name
 * under another, and the command on the page would then import the first. */
function downloadOverrides(list) {
  const name = `overrides-${new Date().toISOString().replace(/\W/g, "")}.csv`;
  const rows = list.map(({ key, rendition, action, box, checksum }) => [
    textCell(key),
    textCell(rendition),
    action,
    ...(box ?? ["", "", "", ""]),
    `"${checksum}"`,
  ]);
  const lines = ["key,rendition,action,x1,y1,x2,y2,checksum", ...rows, ""];
  const file = new Blob(["\ufeff", lines.join("\r\n")], { type: "text/csv" }); // Excel wants the BOM
  const href = URL.createObjectURL(file);
  element("a", { href, download: name }).click();
  return name;
}

/** The command that applies the file, for a POSIX shell. */
function importCommand(file) {
  const word = (text) => (/^[\w./:@=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  return `wellframed overrides ${word(REPORT.dest)} --import ${file}`;
}
