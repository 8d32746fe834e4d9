// One photo: its viewer, its thumbnails beside the centre crops, and the reasons to look at it.
"use strict";

const EDITED = "edited"; // offered among the flags, as is this:
const MOVED = "moved";
const EDIT_CAPTIONS = {
  box: "Edited",
  keep: "Region to keep",
  whole: "Not cropped",
  none: "Back to the model",
};

class Card {
  #shown = []; // the renditions that pass the filter
  #chosen = null;
  #drawn = null;

  constructor(photo) {
    this.photo = photo;
    this.overrides = new PhotoOverrides(photo);
    this.whole = [0, 0, photo.width, photo.height];
    [this.live, this.other, this.distances] = [photo.live, photo.other, photo.distances].map(
      (byName) => new Map(Object.entries(byName)), // a rendition may be called "constructor"
    );
    const names = new Set([...RENDITIONS.keys(), ...this.live.keys(), ...this.other.keys()]);
    this.names = [...names].filter((name) => this.#crop(name));
    this.about = element("div.about", {}, element("h2", {}, photo.key));
    this.node = element("article.card", {}, this.about);
  }

  /** Until this is called the card is only its key, so that a long page opens at once. */
  fill() {
    if (this.tiles) return;
    const { photo } = this;
    this.viewer =
      photo.preview &&
      new Viewer(photo, {
        preview: (box) => this.#drawChosen(box),
        commit: (box, gesture) => this.#commit(box, gesture),
      });
    this.reasons = element("ul.reasons");
    this.tiles = element("div.tiles");
    this.actions = element("div.actions");
    const facts = [`${photo.width} × ${photo.height}`, ...photo.ids.map((id) => `id ${id}`)];
    const problems = [photo.preview && photo.problem, photo.error].filter(Boolean);
    this.about.append(
      element("span.quiet", {}, facts.join(" · ")),
      this.reasons,
      ...problems.map((text) => element("p.problem", {}, text)),
    );
    this.node.append(
      element("div.photo", {}, this.viewer?.node ?? element("p.missing", {}, photo.problem)),
      element("div.crops", {}, this.tiles, this.actions),
    );
    this.draw();
  }

  /** How early the card comes, judged by the renditions that pass the filter. */
  get priority() {
    return Math.max(...this.#shown.map((name) => this.#priorityOf(name)));
  }

  /** The renditions that pass the filters. */
  matching({ key, rendition, reason }) {
    if (![this.photo.key, ...this.photo.ids].some((text) => contains(text, key))) return [];
    return this.names.filter(
      (name) => (!rendition || name === rendition) && (!reason || this.#flags(name).includes(reason)),
    );
  }

  /** Returns whether the card is shown. With `keepSize`, its chosen size stays if it can. */
  filter(filters, keepSize) {
    const flagged = this.matching(filters);
    this.node.hidden = !flagged.length;
    if (this.node.hidden) return false;
    this.#shown = this.matching({ ...filters, reason: "" });
    if (!keepSize || !this.#shown.includes(this.#chosen)) {
      const rank = (name) => (isUncropped(name) ? -1 : this.#priorityOf(name));
      this.#chosen = flagged.reduce((a, b) => (rank(b) > rank(a) ? b : a));
    }
    this.draw();
    return true;
  }

  /** Bring this size's crop onto the screen, unless a filter hides it. */
  reveal(name) {
    if (this.node.hidden) return;
    if (this.#shown.includes(name)) this.#chosen = name;
    this.fill();
    this.draw();
    const target = this.node.querySelector(".photo");
    const { top, bottom } = target.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) target.scrollIntoView({ block: "center" });
  }

  draw() {
    if (this.node.hidden || !this.tiles) return;
    const own = [...this.#shown, ALL_SIZES].map((name) => edits.find(this.photo.key, name));
    const state = JSON.stringify([this.#chosen, this.#shown, own]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    const focused = this.node.contains(document.activeElement) && document.activeElement.name;
    this.columns = new Map(this.#shown.map((name) => [name, this.#column(name)]));
    this.tiles.replaceChildren(...this.columns.values());
    this.reasons.replaceChildren(...this.#reasons());
    this.actions.replaceChildren(...this.#actions(), ...this.#holds(own.filter(Boolean)));
    this.#drawChosen(null);
    const next = this.node.querySelector(`[name="${focused}"]:enabled`) ?? this.viewer?.frame;
    if (focused) next?.focus({ preventScroll: true });
  }

  #crop(name) {
    return this.live.get(name) ?? this.other.get(name);
  }

  #flags(name) {
    const isEdited = edits.find(this.photo.key, name) || this.overrides.editFor(name);
    return [
      ...(this.live.get(name)?.reasons ?? []),
      ...(this.other.get(name)?.reasons ?? []),
      ...(isEdited ? [EDITED] : []),
      ...(this.distances.get(name) ? [MOVED] : []),
    ];
  }

  #priorityOf(name) {
    return REPORT.comparison ? (this.distances.get(name) ?? 0) : this.live.get(name).priority;
  }

  /** The box that the next run will give, if it is another and the page can know it. */
  #nextBox(name) {
    if (!this.live.has(name) || isUncropped(name)) return;
    if (this.overrides.next(name) === this.overrides.live(name)) return;
    const { action, box } = parseOverride(this.overrides.next(name));
    return action === "whole" ? this.whole : box;
  }

  #box(name) {
    return this.#nextBox(name) ?? this.#crop(name).box;
  }

  /** Null for a free shape. */
  #ratio(name) {
    const [width, height] = boundsOf(name, this.#crop(name).size);
    return isFree(name) ? null : width / height;
  }

  #isEditable(name) {
    return Boolean(this.viewer) && this.live.has(name) && !isUncropped(name);
  }

  #commit(box, gesture) {
    if (sameBox(box, this.#box(this.#chosen))) this.#drawChosen(null);
    else edits.set(this.photo, this.#chosen, `box ${box}`, gesture);
  }

  /** `dragged` is the box under the pointer, if any. */
  #drawChosen(dragged) {
    if (!this.viewer) return;
    const name = this.#chosen;
    const outlines = this.other.has(name)
      ? [{ box: this.other.get(name).box, kind: "other" }]
      : this.#shown
          .filter((one) => one !== name && !isUncropped(one))
          .map((one) => ({ box: this.#box(one), kind: "sibling" }));
    const box = dragged ?? this.#box(name);
    this.viewer.show(name, box, this.#ratio(name), outlines, this.#isEditable(name));
    if (!this.live.has(name)) return;
    const [column, crop] = [this.columns.get(name), this.#nextCrop(name, dragged)];
    column.querySelector(".live .slot").replaceWith(thumbnailOf(this.photo, name, crop));
    column.querySelector(".pixels").textContent = crop.size.join("×");
  }

  #nextCrop(name, dragged) {
    const [box, crop] = [dragged ?? this.#nextBox(name), this.#crop(name)];
    if (!box) return crop;
    return { box, size: thumbnailSize(name, box, crop.size), background: crop.background };
  }

  /** Whose crop the upper thumbnail is. */
  #caption(name) {
    const [next, now] = [this.overrides.next(name), this.overrides.live(name)];
    const [{ box, size }, { action }] = [this.#nextCrop(name), parseOverride(next)];
    if (isUncropped(name)) return "Never cropped";
    if (this.overrides.editFor(name)) {
      const isEnlarged = action === "box" && widthOf(box) < size[0] && heightOf(box) < size[1];
      return element("b", {}, EDIT_CAPTIONS[action], isEnlarged && ", enlarged");
    }
    if (next !== now) {
      const isRegion = action === "keep" || (action === "box" && !hasRatio(box, size));
      const whose = isRegion ? "Editor’s region to keep" : "Editor’s";
      return element("b", {}, next === NONE ? EDIT_CAPTIONS.none : whose, ", in the next run");
    }
    return now !== NONE ? "Editor’s" : this.other.has(name) ? "Live" : "wellframed";
  }

  #column(name) {
    const [live, other, crop] = [this.live.get(name), this.other.get(name), this.#nextCrop(name)];
    const tile = (kind, shown, ...caption) =>
      element(
        `span.tile.${kind}`,
        {},
        thumbnailOf(this.photo, name, shown),
        element("span.caption", {}, ...caption),
      );
    const distance = this.distances.get(name);
    const overlap = distance ? `${Math.floor(100 * (1 - distance))}% overlap` : "same box";
    const { size, variants, background } = this.#crop(name);
    const centre = { box: centreCrop(size[0] / size[1], this.whole), size, background };
    const choose = () => {
      this.#chosen = name;
      this.draw();
    };
    const column = element(
      "button.column",
      { name: `size-${name}`, "aria-pressed": name === this.#chosen, onclick: choose },
      element("span.name", {}, name, " ", element("span.quiet.pixels", {}, crop.size.join("×"))),
      live && tile("live", crop, this.#caption(name)),
      variants.length > 0 && element("span.caption.variants", {}, `Also ${variants.join(", ")}`),
      other && tile("other", other, REPORT.comparison.label, live && ` · ${overlap}`),
      !other && this.#isEditable(name) && tile("centre", centre, "Centre crop"),
    );
    const [width, height] = slotSize(name, size);
    column.style.setProperty("--ratio", width / height);
    column.style.setProperty("--width", `${width}px`);
    return column;
  }

  #reasons() {
    return Object.entries(REPORT.reasons).flatMap(([reason, { label, text, severity }]) => {
      const names = this.#shown.flatMap((name) => {
        const [live, other] = [this.live.get(name), this.other.get(name)];
        const [inLive, inOther] = [live, other].map((crop) => crop?.reasons.includes(reason));
        if (!inLive && !inOther) return [];
        if (!live || !other || inLive === inOther || reason === "waiting") return [name];
        return [`${name}: ${inLive ? "live" : REPORT.comparison.label.toLowerCase()} only`];
      });
      if (!names.length) return [];
      const where = element("span.quiet", {}, ` (${names.join(", ")})`);
      return [element(`li.${severity}`, {}, element("b", {}, label), " ", text, where)];
    });
  }

  /** The override that gives the compared run's crop; none if that is for another shape. */
  #overrideForOther(name) {
    const { box, size, bars } = this.other.get(name);
    const bounds = boundsOf(name, this.live.get(name).size);
    if (!bars && (isFree(name) || hasRatio(box, bounds))) return `box ${box}`;
    if (!isFree(name) && !hasRatio([0, 0, ...size], bounds)) return null;
    return !bars && sameBox(box, this.whole) ? "whole" : `keep ${box}`; // the run adds the bars
  }

  #actions() {
    const name = this.#chosen;
    if (!this.#isEditable(name)) return [];
    const [edit, next] = [this.overrides.editFor(name), this.overrides.next(name)];
    const set = (rendition, text) => () => edits.set(this.photo, rendition, text);
    const taken = this.distances.get(name) && this.#overrideForOther(name);
    const stored = this.overrides.levels(name).find((one) => storedOverride(this.photo, one));
    const isReset = !edit || edit.text === edit.replaces;
    return [
      element("span.quiet", {}, `${name}:`),
      button("whole", "Don’t crop", set(name, "whole"), next === "whole"),
      taken &&
        button(
          "take",
          `Use the ${REPORT.comparison.label.toLowerCase()} crop`,
          set(name, taken),
          next === taken,
        ),
      stored !== undefined &&
        button(
          "remove",
          stored ? "Remove override" : "Remove the photo’s override",
          set(stored, NONE),
          this.overrides.editOf(stored)?.text === NONE,
        ),
      button("reset", "Reset", () => edits.reset(edit), isReset),
    ].filter(Boolean);
  }

  #holds(own) {
    return own
      .filter((edit) => edits.holdOf(edit))
      .map((edit) =>
        element(
          "div.hold",
          {},
          element("p.problem", {}, `Your edit of ${sizeOf(edit)} is on hold. `, stateText(edit)),
          editButtons(edit),
        ),
      );
  }
}
