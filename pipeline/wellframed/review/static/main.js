// Builds the page, and wires the bar at the bottom.
"use strict";

/** The text stays until the next change. */
function announce(text) {
  byId("hint").textContent = text;
  byId("hint").classList.add("news");
}

function hint() {
  if (!edits.list.length) {
    return matchMedia("(pointer: coarse)").matches
      ? "Tap a frame to unlock it, then drag it or a corner."
      : "Drag a frame or its corners. Arrow keys move it; + and − resize it.";
  }
  if (!edits.isKept) return "This browser will not keep your edits: download them before you leave.";
  if (edits.downloadable.length < edits.list.length) {
    return "Edits on hold are not downloaded. Open the list to decide on them.";
  }
  return isAllDownloaded()
    ? "Downloaded. The list has the command that imports them."
    : "Kept in this browser until you download and import them.";
}

function drawEditBar() {
  const { list, downloadable } = edits;
  const onHold = list.length - downloadable.length;
  byId("edit-count").textContent =
    counted(list.length, "edit") + (onHold ? `, ${number(onHold)} on hold` : "");
  byId("edit-count").classList.toggle("warning", onHold > 0);
  byId("hint").textContent = hint();
  byId("hint").classList.toggle("news", !edits.isKept && list.length > 0);
  byId("undo").disabled = !edits.canUndo;
  byId("redo").disabled = !edits.canRedo;
  byId("edit-count").disabled = !list.length;
  byId("download").disabled = !downloadable.length;
}

function showStep(verb, changed) {
  if (!changed.length) return;
  if (changed.length === 1) cards.get(changed[0].key)?.reveal(changed[0].rendition);
  announce(`${verb}: ${describeEdits(changed)}.`);
}

function setUpEditBar() {
  const undo = () => showStep("Undone", edits.undo());
  const redo = () => showStep("Redone", edits.redo());
  edits.addEventListener("change", () => {
    for (const card of cards.values()) card.draw();
    drawEditBar();
  });
  byId("undo").onclick = undo;
  byId("redo").onclick = redo;
  byId("edit-count").onclick = openEditList;
  byId("download").onclick = () => {
    const list = edits.downloadable;
    edits.markDownloaded(list, downloadOverrides(list));
    openEditList();
  };
  addEventListener("keydown", (event) => {
    const letter = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (!["z", "y"].includes(letter) || [byId("key"), byId("folder")].includes(event.target)) return;
    event.preventDefault();
    if (letter === "y" || event.shiftKey) redo();
    else undo();
  });
  drawEditBar();
}

drawSummary();
setUpFilters();
setUpEditList();
setUpEditBar();
fillOnApproach();
