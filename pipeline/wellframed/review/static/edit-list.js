// The dialog that lists the pending edits, and gives the command that imports them.
"use strict";

const FOLDER_SETTING = "wellframed-review download folder";
const DESCRIPTIONS = {
  box: "Crop to",
  keep: "Keep in",
  whole: "Don’t crop",
  none: "No override",
};

const sizeOf = (edit) => edit.rendition || "all sizes";

function stateText(edit) {
  const hold = edits.holdOf(edit);
  if (hold) return ON_HOLD[hold];
  return [
    edit.file && "Downloaded.",
    edit.text === edit.replaces && "It takes back your earlier download.",
    edit.rendition && !RENDITIONS.has(edit.rendition) && "DEST no longer has this size.",
    !PHOTOS.has(edit.key) && "The photo is not on this page.",
  ]
    .filter(Boolean)
    .join(" ");
}

function editButtons(edit) {
  const [photo, { box }] = [PHOTOS.get(edit.key), parseOverride(edit.text)];
  const fits = !photo || !box || (box[2] <= photo.width && box[3] <= photo.height);
  const discard = () => {
    const warning = discardWarning([edit]);
    edits.discard([edit]);
    announce(`Discarded ${describeEdits([edit])}.${warning}`);
  };
  return [
    edits.holdOf(edit) && fits && button("confirm", "Use mine", () => edits.confirm(edit)),
    button("discard", "Discard", discard),
  ].filter(Boolean);
}

function discardWarning(list) {
  const isDownloaded = list.some((edit) => edits.downloadsOf(edit).length);
  return isDownloaded ? " Discarding does not undo an import." : "";
}

function describeEdits(list) {
  if (list.length !== 1) return counted(list.length, "edit");
  return `the edit of ${list[0].key}, ${sizeOf(list[0])}`;
}

function listItem(edit) {
  const { action, box } = parseOverride(edit.text);
  const kind = edits.holdOf(edit) ? "problem" : "quiet";
  return element(
    "li",
    {},
    element(
      "div",
      {},
      element("b", {}, edit.key),
      ` · ${sizeOf(edit)} · ${DESCRIPTIONS[action]} ${box?.join(", ") ?? ""}`,
      element(`p.${kind}`, {}, stateText(edit)),
    ),
    editButtons(edit),
  );
}

function drawEditList() {
  if (!byId("edit-list").open) return;
  const { list, downloadable } = edits;
  const onHold = list.filter((edit) => edits.holdOf(edit));
  byId("edit-items").replaceChildren(...[...onHold, ...downloadable].map(listItem));
  byId("no-edits").hidden = list.length > 0;
  byId("discard-all").disabled = !list.length;
  byId("import").hidden = !isAllDownloaded();
  const folder = byId("folder").value.trim().replace(/\/?$/, "/");
  const path = (folder === "/" ? "" : folder) + downloadable[0]?.file;
  byId("command").textContent = command("overrides", "--import", path);
}

function isAllDownloaded() {
  const { downloadable } = edits;
  return downloadable.length > 0 && downloadable.every((edit) => edit.file);
}

function openEditList() {
  byId("edit-list").showModal();
  drawEditList();
}

function setUpEditList() {
  // A page cannot learn where the browser saves files, so the editor says it once.
  if (edits.isKept) byId("folder").value = localStorage.getItem(FOLDER_SETTING) ?? "~/Downloads";
  byId("folder").oninput = () => {
    drawEditList();
    if (edits.isKept) localStorage.setItem(FOLDER_SETTING, byId("folder").value);
  };
  byId("close").onclick = () => byId("edit-list").close();
  byId("discard-all").onclick = () => {
    const { list } = edits;
    if (confirm(`Discard ${describeEdits(list)}?${discardWarning(list)}`)) edits.discard(list);
  };
  edits.addEventListener("change", drawEditList);
}
