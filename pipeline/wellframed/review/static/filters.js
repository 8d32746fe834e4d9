// The filters and the legend above the cards.
"use strict";

const cards = new Map(REPORT.photos.map((photo) => [photo.key, new Card(photo)]));
const FILTERS = ["key", "rendition", "reason"];
const LAYERS = [...document.querySelectorAll(".legend input")];
const FILLED_AT_ONCE = 50; // the other cards are filled as they come near the screen

const currentFilters = () => Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));
const option = (value, text) => element("option", { value }, text);

function setUpFilters() {
  const sizes = new Set([...cards.values()].flatMap((card) => card.names));
  byId("rendition").append(...[...sizes].map((name) => option(name, name)));
  const reasons = [...Object.keys(REPORT.reasons), MOVED];
  const onPage = reasons.filter((reason) => countCards({ key: "", reason }));
  byId("reason").append(...[...onPage, EDITED].map((reason) => option(reason, "")));
  document.querySelector("[name=heatmap]").disabled = !REPORT.photos.some((one) => one.heatmap);
  byId("outline-key").textContent = REPORT.comparison?.label ?? "Other sizes";
  byId("outline-key").className = REPORT.comparison ? "other" : "sibling";

  // Browsers restore a form too late for this script, so the history entry holds the values.
  for (const id of FILTERS) byId(id).value = history.state?.filters[id] ?? "";
  for (const select of document.querySelectorAll("nav select")) select.value ||= ""; // if it is gone
  for (const box of LAYERS) box.checked = history.state?.layers[box.name] ?? box.checked;
  for (const id of FILTERS) byId(id).addEventListener("input", changeFilters);
  for (const box of LAYERS) box.addEventListener("change", applyLayers);
  edits.addEventListener("change", () => {
    if (byId("reason").value === EDITED) applyFilters(true);
    else drawReasonCounts();
  });
  applyFilters(false);
  applyLayers();
}

function changeFilters() {
  applyFilters(false);
  remember();
  const belowHeader = document.querySelector("header").getBoundingClientRect().bottom + scrollY;
  scrollTo(0, Math.min(scrollY, belowHeader));
}

function applyLayers() {
  for (const box of LAYERS) document.body.classList.toggle(`show-${box.name}`, box.checked);
  remember();
}

function remember() {
  const layers = Object.fromEntries(LAYERS.map((box) => [box.name, box.checked]));
  history.replaceState({ filters: currentFilters(), layers }, "");
}

function applyFilters(keepSizes) {
  const filters = currentFilters();
  const shown = [...cards.values()].filter((card) => card.filter(filters, keepSizes));
  shown.sort((a, b) => b.priority - a.priority);
  for (const card of shown.slice(0, FILLED_AT_ONCE)) card.fill();
  // Only what changes is touched, since moving a card would take the focus from its frame.
  const list = byId("cards");
  for (const card of cards.values()) if (card.node.hidden) card.node.remove();
  let next = list.firstChild;
  for (const { node } of shown) {
    if (node === next) next = next.nextSibling;
    else list.insertBefore(node, next);
  }
  byId("count").value =
    shown.length < cards.size
      ? `${number(shown.length)} of ${number(cards.size)}`
      : counted(cards.size, "photo");
  byId("nothing").hidden = shown.length > 0;
  byId("search-hints").replaceChildren(...searchHints(filters.key.trim()));
  drawReasonCounts();
}

function countCards(filters) {
  return [...cards.values()].filter((card) => card.matching(filters).length).length;
}

/** Each count is what choosing that flag would show. */
function drawReasonCounts() {
  const filters = currentFilters();
  for (const node of [...byId("reason").options].slice(1)) {
    const { label, photos } = REPORT.reasons[node.value] ?? {
      label: node.value === EDITED ? "Edited by me" : "Moved",
    };
    const shown = countCards({ ...filters, reason: node.value });
    const ofCatalogue = !filters.key && !filters.rendition && shown < photos;
    node.textContent = `${label} (${number(shown)}${ofCatalogue ? ` of ${number(photos)}` : ""})`;
  }
}

/** Where else a photo with this text in its key may be. */
function searchHints(text) {
  if (!text) return [];
  const hint = (...children) => element("p", {}, ...children);
  const failed = REPORT.failures
    .flatMap((cause) => cause.examples)
    .filter(({ key }) => contains(key, text) && !cards.has(key));
  const hints = failed
    .slice(0, 5)
    .map(({ key, error }) => hint(element("code", {}, key), ` failed: ${error}`));
  if (failed.length > hints.length) hints.push(hint("More that failed are listed at the top."));
  const matches = countCards({ key: text });
  const listsAll = REPORT.failures.every((cause) => cause.examples.length === cause.photos);
  if (matches && !countCards(currentFilters())) {
    hints.push(hint(`The other filters hide ${counted(matches, "photo")} with this key.`));
  } else if (!matches && !failed.length && !(REPORT.showsAll && listsAll)) {
    const search = element("code", {}, command("review", `--key=${text}`));
    hints.push(hint("This page does not show every photo. To search them all, run ", search));
  }
  return hints;
}

function fillOnApproach() {
  const byNode = new Map([...cards.values()].map((card) => [card.node, card]));
  const observer = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && byNode.get(entry.target).fill()),
    { rootMargin: "200% 0px" },
  );
  for (const node of byNode.keys()) observer.observe(node);
}
