// One photo: its stage, its thumbnails beside the centre crops, and the reasons to look at it.
"use strict";

const RENDITIONS = new Map(REPORT.renditions.map((rendition) => [rendition.name, rendition]));
const EDITED = "edited"; // offered among the flags, as is this:
const MOVED = "moved";
const ALL_SIZES = ""; // as a rendition in the overrides table
const NOTES = { box: "Edited", whole: "Not cropped", remove: "Override to go" };

class Card {
  #shown = []; // the renditions that pass the filter
  #chosen = null;
  #drawn = null;

  constructor(photo) {
    this.photo = photo;
    this.whole = [0, 0, photo.width, photo.height];
    const names = new Set([...RENDITIONS.keys(), ...Object.keys(photo.live)]);
    this.names = [...names].filter((name) => this.#live(name) || this.#other(name));
    this.about = element("div.about", {}, element("h2", {}, photo.key));
    this.node = element("article.card", {}, this.about);
  }

  /** Until this is called the card is only its key, so that a long page opens at once. */
  fill() {
    if (this.tiles) return;
    const { photo } = this;
    this.stage =
      photo.preview &&
      new Stage(photo, {
        preview: (box) => this.#drawChosen(box),
        commit: (box, gesture) => this.#commit(box, gesture),
      });
    this.reasons = element("ul.reasons");
    this.tiles = element("div.tiles");
    this.actions = element("div.actions");
    const facts = [`${photo.width} × ${photo.height}`, this.#whoIsThere()].filter(Boolean);
    const problems = [photo.preview && photo.trouble, photo.error].filter(Boolean);
    this.about.append(
      element("span.quiet", {}, facts.join(" · ")),
      this.reasons,
      ...problems.map((text) => element("p.problem", {}, text)),
    );
    this.node.append(
      element("div.easel", {}, this.stage?.node ?? element("p.missing", {}, photo.trouble)),
      element("div.crops", {}, this.tiles, this.actions),
    );
    this.draw();
  }

  /** How early the card comes, judged by the renditions that pass the filter. */
  get urgency() {
    return Math.max(...this.#shown.map((name) => this.#urgencyOf(name)));
  }

  flagsOf(name) {
    return [
      ...(this.#live(name)?.reasons ?? []),
      ...(this.#other(name)?.reasons ?? []),
      ...(this.#pending(name) ? [EDITED] : []),
      ...(this.#move(name) ? [MOVED] : []),
    ];
  }

  /** Returns whether the card is shown. */
  filter({ key, rendition, reason }) {
    this.#shown = this.names.filter((name) => !rendition || name === rendition);
    const flagged = this.#shown.filter((name) => !reason || this.flagsOf(name).includes(reason));
    this.node.hidden = !flagged.length || !searchable(this.photo.key).includes(searchable(key));
    if (this.node.hidden) return false;
    this.#chosen = flagged.reduce((a, b) => (this.#urgencyOf(b) > this.#urgencyOf(a) ? b : a));
    this.draw();
    return true;
  }

  draw() {
    if (this.node.hidden || !this.tiles) return;
    const state = JSON.stringify([
      this.#chosen,
      this.#shown.map((name) => [name, this.#pending(name)]),
    ]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    const focused = this.node.contains(document.activeElement) && document.activeElement.name;
    this.columns = new Map(this.#shown.map((name) => [name, this.#column(name)]));
    this.tiles.replaceChildren(...this.columns.values());
    this.reasons.replaceChildren(...this.#reasons());
    this.actions.replaceChildren(...this.#actions());
    this.#drawChosen(null);
    if (focused)
      (this.node.querySelector(`[name="${focused}"]:enabled`) ?? this.stage?.frame)?.focus();
  }

  // A rendition may be called "constructor".
  #own(table, name) {
    return Object.hasOwn(table, name) ? table[name] : undefined;
  }
  #live(name) {
    return this.#own(this.photo.live, name);
  }
  #other(name) {
    return this.#own(this.photo.other, name);
  }
  #move(name) {
    return this.#own(this.photo.moves, name) ?? 0;
  }
  #pending(name) {
    const { key, overrides } = this.photo;
    return edits.get(key, name) ?? (overrides.includes(name) ? null : edits.get(key, ALL_SIZES));
  }
  #urgencyOf(name) {
    return REPORT.comparison ? this.#move(name) : this.#live(name).risk;
  }

  /** The live crop's; null for a free shape. */
  #ratio(name) {
    const { size } = this.#live(name) ?? this.#other(name);
    return RENDITIONS.get(name)?.shape === "free" ? null : size[0] / size[1];
  }

  /** The box that the edit gives, if there is one and the page can know it. */
  #editedBox(name) {
    const edit = this.#pending(name);
    return edit?.action === "whole" ? this.whole : edit?.box;
  }

  #commit(box, gesture) {
    const current = this.#editedBox(this.#chosen) ?? this.#live(this.#chosen).box;
    if (sameBox(box, current)) this.#drawChosen(null);
    else edits.set(this.photo, this.#chosen, { action: "box", box }, gesture);
  }

  #whoIsThere() {
    const { length } = this.photo.people;
    return length ? `${length} ${length === 1 ? "person" : "people"}` : "";
  }

  /** `dragged` is the box under the pointer, if any. */
  #drawChosen(dragged) {
    if (!this.stage) return;
    const name = this.#chosen;
    const boxOf = (one) => this.#editedBox(one) ?? (this.#live(one) ?? this.#other(one)).box;
    const outlines = this.#other(name)
      ? [{ box: this.#other(name).box, kind: "other" }]
      : this.#shown
          .filter((one) => one !== name)
          .map((one) => ({ box: boxOf(one), kind: "sibling" }));
    this.stage.show(name, dragged ?? boxOf(name), this.#ratio(name), outlines, !!this.#live(name));
    const tile = this.columns.get(name).querySelector(".live .cut");
    if (tile) tile.replaceWith(this.#liveCut(name, dragged));
  }

  #liveCut(name, dragged) {
    const box = dragged ?? this.#editedBox(name);
    const live = this.#live(name);
    if (!box) return this.#cut(name, live);
    const isFree = this.#ratio(name) === null;
    return this.#cut(name, { box, size: isFree ? [widthOf(box), heightOf(box)] : live.size });
  }

  /** The thumbnail, or else the box cut from the preview. */
  #cut(name, { box, size, thumbnail }) {
    const node = element("span.cut");
    node.style.aspectRatio = `${size[0]} / ${size[1]}`;
    if (thumbnail) {
      node.append(picture(thumbnail, `The ${name} thumbnail`));
    } else if (this.photo.preview) {
      const opening = element("span", {}, place(picture(this.photo.preview), this.whole, box));
      const outer = hasRatio(box, size) ? box : withBars(box, size[0] / size[1]);
      const isBlurred = outer !== box && RENDITIONS.get(name)?.pad === "blur";
      if (isBlurred) node.append(element("span.blurred", {}, picture(this.photo.preview)));
      node.append(place(opening, box, outer));
      node.style.background = RENDITIONS.get(name)?.background ?? "";
    }
    return node;
  }

  #column(name) {
    const [live, other, edit] = [this.#live(name), this.#other(name), this.#pending(name)];
    const { size } = live ?? other;
    const tile = (kind, cut, ...caption) =>
      element(`span.tile.${kind}`, {}, cut, element("span.caption", {}, ...caption));
    const isEnlarged = edit?.box && widthOf(edit.box) < size[0] && heightOf(edit.box) < size[1];
    const note = edit && NOTES[edit.action] + (isEnlarged ? ", enlarged" : "");
    const overlap = `${Math.floor(100 * (1 - this.#move(name)))}% overlap`;
    const centre = { box: centreCrop(size[0] / size[1], this.whole), size };
    const column = element(
      "button.column",
      {
        name: `size-${name}`,
        "aria-pressed": name === this.#chosen,
        onclick: () => {
          this.#chosen = name;
          this.draw();
        },
      },
      element("span.name", {}, name, element("span.quiet", {}, ` ${size[0]}×${size[1]}`)),
      live &&
        tile(
          "live",
          this.#liveCut(name),
          note ? element("b", {}, note) : other ? "Live" : "wellframed",
        ),
      other &&
        tile(
          "other",
          this.#cut(name, other),
          REPORT.comparison.label,
          live && ` · ${this.#move(name) ? overlap : "same box"}`,
        ),
      !other && this.stage && tile("centre", this.#cut(name, centre), "Centre crop"),
    );
    column.style.setProperty("--ratio", size[0] / size[1]);
    column.style.setProperty("--width", `${size[0]}px`);
    return column;
  }

  #reasons() {
    return Object.entries(REPORT.reasons).flatMap(([reason, { label, text, weight }]) => {
      const names = this.#shown.flatMap((name) => {
        const [live, other] = [this.#live(name), this.#other(name)];
        const [inLive, inOther] = [live, other].map((crop) => crop?.reasons.includes(reason));
        if (!inLive && !inOther) return [];
        if (!live || !other || inLive === inOther) return [name];
        return [`${name}: ${inLive ? "live" : REPORT.comparison.label.toLowerCase()} only`];
      });
      if (!names.length) return [];
      const level = weight > 5 ? "high" : weight ? "low" : "none";
      const where = element("span.quiet", {}, ` (${names.join(", ")})`);
      return [element(`li.${level}`, {}, element("b", {}, label), " ", text, where)];
    });
  }

  #actions() {
    const name = this.#chosen;
    const [live, other, edit] = [this.#live(name), this.#other(name), this.#pending(name)];
    if (!live || !this.stage) return [];
    const button = (id, text, change, isOff, rendition = name) => {
      const onclick = () => edits.set(this.photo, rendition, change);
      const node = element("button", { name: id, onclick }, text);
      node.disabled = Boolean(isOff);
      return node;
    };
    const isWhole = (edit?.action ?? live.override) === "whole";
    const canTake =
      this.#move(name) && (this.#ratio(name) === null || hasRatio(other.box, live.size));
    const held = [name, ALL_SIZES].find((rendition) => this.photo.overrides.includes(rendition));
    return [
      element("span.quiet", {}, `${name}:`),
      button("whole", "Don’t crop", { action: "whole" }, isWhole),
      canTake &&
        button(
          "take",
          `Use the ${REPORT.comparison.label.toLowerCase()} crop`,
          { action: "box", box: other.box },
          sameBox(edit?.box, other.box),
        ),
      held !== undefined &&
        button(
          "remove",
          held ? "Remove override" : "Remove the photo’s override",
          { action: "remove" },
          edit?.action === "remove",
          held,
        ),
      button("reset", "Reset", null, !edit, edit?.rendition),
    ].filter(Boolean);
  }
}

/** macOS spells accents apart from their letters, and keyboards do not. */
const searchable = (text) => text.trim().normalize("NFC").toLowerCase();
