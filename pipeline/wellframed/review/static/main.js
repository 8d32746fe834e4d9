// Builds the page, and wires the filters and the bar at the bottom.
"use strict";

const cards = REPORT.photos.map((photo) => new Card(photo));
const FILTERS = ["key", "rendition", "reason"];
const FILLED_AT_ONCE = 50; // the other cards are filled as they come near the screen

function fillOnApproach() {
  const byNode = new Map(cards.map((card) => [card.node, card]));
  const watcher = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && byNode.get(entry.target).fill()),
    { rootMargin: "200% 0px" },
  );
  for (const card of cards) watcher.observe(card.node);
}

function offerFilters() {
  const option = (value, text) => element("option", { value }, text);
  byId("rendition").append(
    ...[...new Set(cards.flatMap((card) => card.names))].map((name) => option(name, name)),
  );
  const here = (flag) =>
    cards.filter((card) => card.names.some((name) => card.flagsOf(name).includes(flag))).length;
  for (const [flag, { label, photos }] of Object.entries(REPORT.reasons)) {
    const shown = here(flag);
    const count = shown < photos ? `${number(shown)} of ${number(photos)}` : number(shown);
    if (shown) byId("reason").append(option(flag, `${label} (${count})`));
  }
  if (REPORT.comparison) byId("reason").append(option(MOVED, `Moved (${number(here(MOVED))})`));
  byId("reason").append(option(EDITED, "Edited by me"));
  for (const id of FILTERS) byId(id).addEventListener("input", applyFilters);
}

function applyFilters() {
  const filters = Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));
  const shown = cards.filter((card) => card.filter(filters)).sort((a, b) => b.urgency - a.urgency);
  for (const card of shown.slice(0, FILLED_AT_ONCE)) card.fill();
  byId("cards").replaceChildren(...shown.map((card) => card.node));
  byId("count").value =
    shown.length < cards.length
      ? `${number(shown.length)} of ${number(cards.length)}`
      : counted(cards.length, "photo");
  byId("nothing").hidden = shown.length > 0;
}

function offerLayers() {
  for (const box of document.querySelectorAll(".layers input")) {
    const apply = () => document.body.classList.toggle(`show-${box.name}`, box.checked);
    box.addEventListener("change", apply);
    apply();
  }
  document.querySelector("[name=heatmap]").disabled = !REPORT.photos.some((photo) => photo.heatmap);
}

function hint(list) {
  if (!list.length) {
    return [
      matchMedia("(pointer: coarse)").matches
        ? "Tap a frame, then drag it or its corners."
        : "Drag a frame or its corners. Arrow keys move it; + and − resize it.",
    ];
  }
  if (list.every((edit) => edit.file)) {
    return ["Downloaded. Before the next run: ", element("code", {}, importCommand(list[0].file))];
  }
  const keys = new Set(REPORT.photos.map((photo) => photo.key));
  const elsewhere = list.filter((edit) => !keys.has(edit.key)).length;
  return [
    elsewhere ? `${number(elsewhere)} from another report. ` : "",
    edits.isKept
      ? "Kept in this browser until you download and import them."
      : "This browser will not keep them: download before you leave.",
  ];
}

function drawEditBar() {
  const { list } = edits;
  byId("edit-count").textContent = list.length ? counted(list.length, "edit") : "";
  byId("hint").replaceChildren(...hint(list));
  byId("undo").disabled = !edits.canUndo;
  byId("redo").disabled = !edits.canRedo;
  byId("discard").disabled = byId("download").disabled = !list.length;
}

function offerEditing() {
  edits.addEventListener("change", () => {
    for (const card of cards) card.draw();
    drawEditBar();
  });
  byId("undo").onclick = () => edits.undo();
  byId("redo").onclick = () => edits.redo();
  byId("discard").onclick = () => edits.clear();
  byId("download").onclick = () => edits.markDownloaded(downloadOverrides(edits.list));
  addEventListener("keydown", (event) => {
    const letter = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (!["z", "y"].includes(letter) || event.target === byId("key")) return;
    event.preventDefault();
    if (letter === "y" || event.shiftKey) edits.redo();
    else edits.undo();
  });
  drawEditBar();
}

drawSummary();
offerFilters();
offerLayers();
offerEditing();
applyFilters();
fillOnApproach();
