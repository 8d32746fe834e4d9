// The overrides file, as `wellframed overrides --import` reads it.
"use strict";

const COLUMNS = "key,rendition,action,x1,y1,x2,y2,checksum,replaces,as_of";
// What a spreadsheet would take for a formula or a number. The reader drops the apostrophe again.
const NOT_PLAIN_TEXT = /^'*([=+\-@\s]|[\d.,\/:eE%-]+$)/;

function textCell(text) {
  return `"${NOT_PLAIN_TEXT.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function tableRow(edit) {
  const { action, box } = parseOverride(edit.text);
  const downloads = edits.downloadsOf(edit);
  const earlier = downloads.at(-1) === edit.text ? downloads.slice(0, -1) : downloads;
  return [
    textCell(edit.key),
    textCell(edit.rendition),
    action === NONE ? "remove" : action,
    ...(box ?? ["", "", "", ""]),
    `"${edit.checksum}"`,
    textCell([edit.replaces, ...earlier].join(" or ")),
    edit.asOf,
  ];
}

/** Returns the file's name. It holds the time, since a browser would save a second file of one name
 * under another, and the command on the page would then import the first. */
function downloadOverrides(list) {
  const name = `overrides-${new Date().toISOString().replace(/\W/g, "")}.csv`;
  const lines = [COLUMNS, ...list.map(tableRow), ""];
  const file = new Blob(["\ufeff", lines.join("\r\n")], { type: "text/csv" }); // Excel wants the BOM
  const href = URL.createObjectURL(file);
  element("a", { href, download: name }).click();
  return name;
}

/** A command on this DEST, for a POSIX shell. */
function command(name, ...words) {
  const config = REPORT.config ? ["--config", REPORT.config] : [];
  return ["wellframed", name, REPORT.dest, ...config, ...words].map(shellWord).join(" ");
}

function shellWord(text) {
  if (text.startsWith("~/")) return `~/${shellWord(text.slice(2))}`; // in quotes it would stay a tilde
  return /^[\w./:@=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
