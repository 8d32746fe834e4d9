// The uncropped photo with what was found in it, and the frame that the editor drags.
"use strict";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 1, "=": 1, "-": -1, _: -1 };
const KEY_STEP = 0.01; // of the photo's long side; five times as much with Shift
const SLOP = { mouse: 3, finger: 8 }; // screen pixels that a press may move and still be a click
const REGION_NAMES = { head: "Head", animal_head: "Animal’s head", text: "Text", object: "Object" };

class Viewer {
  #box = null;
  #ratio = null;
  #keyGesture = null;
  #unlockWatch = null; // an AbortController while a finger may drag the frame
  #tapUnlocks = false;

  /** `preview(box)` is called during a drag, and `commit(box, gesture)` at its end. */
  constructor(photo, { preview, commit }) {
    Object.assign(this, { preview, commit, whole: [0, 0, photo.width, photo.height] });
    this.label = element("span.label");
    this.shade = element("div.shade");
    this.outlines = element("div");
    this.frame = element(
      "div.frame",
      {
        tabindex: 0,
        role: "application",
        onpointerdown: (event) => this.#press(event),
        onclick: () => this.#tapUnlocks && this.#unlock(),
        onkeydown: (event) => this.#type(event),
        onblur: () => (this.#keyGesture = null),
      },
      this.label,
      ["nw", "ne", "sw", "se"].map((corner) => element("i", { "data-corner": corner })),
    );
    const heatmap = photo.heatmap && element("div.heatmap", {}, picture(photo.heatmap));
    const marks = this.#marks(photo);
    const layers = [picture(photo.preview, photo.key), heatmap, this.shade, marks, this.outlines];
    this.note = element("span.unlocked-note", {}, "Drag now, or tap to lock");
    const clipped = element("div.layers", {}, ...layers);
    this.node = element("div.viewer", {}, clipped, this.frame, this.note);
    this.node.style.setProperty("--ratio", photo.width / photo.height);
  }

  /** `outlines` are the other boxes to draw, each {box, kind}. */
  show(name, box, ratio, outlines, isEditable) {
    [this.#box, this.#ratio] = [box, ratio];
    this.frame.hidden = !isEditable;
    this.label.textContent = name;
    this.frame.ariaLabel = `The ${name} crop. Arrow keys move it; plus and minus resize it.`;
    for (const node of [this.frame, this.shade]) place(node, box, this.whole);
    this.note.style.top = `${(50 * (box[1] + box[3])) / this.whole[3]}%`;
    this.outlines.replaceChildren(
      ...outlines.map((one) => place(element(`div.mark.${one.kind}`), one.box, this.whole)),
    );
  }

  #marks({ people, subjects, regions }) {
    const mark = (kind, box, title) =>
      place(element(`div.mark.${kind}`, { title }), box, this.whole);
    // A row from before the `regions` column has only its people's heads.
    regions ??= people.map(({ head }) => ({ kind: "head", box: head, weight: 1 }));
    return [
      ...subjects.map(({ box }) => mark("subject", box, "Subject")),
      ...people.map(({ box }) => mark("person", box, "Person")),
      ...regions.map(({ kind, box, weight }) => {
        const node = mark(`region.${kind}`, box, REGION_NAMES[kind]);
        node.style.setProperty("--weight", weight);
        return node;
      }),
    ];
  }

  /** A finger scrolls the page, except for the one drag that follows a tap on the frame. */
  #unlock() {
    this.#lock();
    this.#unlockWatch = new AbortController();
    const { signal } = this.#unlockWatch;
    const lockIfOutside = (event) => this.frame.contains(event.target) || this.#lock();
    addEventListener("pointerdown", lockIfOutside, { signal });
    addEventListener("wheel", () => this.#lock(), { signal });
    this.node.classList.add("unlocked");
  }

  #lock() {
    this.#unlockWatch?.abort();
    this.#unlockWatch = null;
    this.node.classList.remove("unlocked");
  }

  /** A padded crop has another shape, so editing starts from the nearest box of the ratio. */
  #start() {
    return this.#ratio ? scaled(this.#box, 1, this.#ratio, this.whole) : this.#box;
  }

  #press(down) {
    const corner = down.target.dataset.corner;
    const isMouse = down.pointerType === "mouse";
    this.#tapUnlocks = !isMouse && !this.#unlockWatch;
    if (down.button || !down.isPrimary || this.#tapUnlocks) return;
    const [start, ratio] = [this.#start(), this.#ratio];
    const scale = this.whole[2] / this.node.getBoundingClientRect().width;
    const drag = new AbortController();
    const on = (type, handler) =>
      this.frame.addEventListener(
        type,
        (event) => {
          if (event.pointerId === down.pointerId) handler(event);
        },
        { signal: drag.signal },
      );
    let box = null;
    const end = (finish) => {
      drag.abort();
      this.#lock();
      this.node.classList.remove("dragging");
      finish();
    };
    on("pointermove", (event) => {
      const [dx, dy] = [event.pageX - down.pageX, event.pageY - down.pageY];
      if (!box && Math.hypot(dx, dy) < (isMouse ? SLOP.mouse : SLOP.finger)) return;
      box = corner
        ? pulled(start, corner, dx * scale, dy * scale, ratio, this.whole)
        : moved(start, dx * scale, dy * scale, this.whole);
      this.node.classList.add("dragging");
      this.preview(box);
    });
    // Otherwise a quick drag starts an invisible fling, which swallows the next tap.
    const options = { passive: false, signal: drag.signal };
    this.frame.addEventListener("touchmove", (event) => event.preventDefault(), options);
    on("pointerup", () => end(() => box && this.commit(box)));
    on("pointercancel", () => end(() => this.preview(null)));
    this.frame.setPointerCapture(down.pointerId);
    this.frame.focus({ preventScroll: true });
  }

  #type(event) {
    const [arrow, zoom] = [ARROWS[event.key], ZOOMS[event.key]];
    if (event.key === "Escape") this.frame.blur();
    if (!(arrow || zoom) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const step = Math.ceil(KEY_STEP * Math.max(...this.whole)) * (arrow && event.shiftKey ? 5 : 1);
    const start = this.#start();
    const box = arrow
      ? moved(start, arrow[0] * step, arrow[1] * step, this.whole)
      : scaled(
          start,
          1 + (2 * zoom * step) / Math.max(widthOf(start), heightOf(start)),
          this.#ratio,
          this.whole,
        );
    if (!event.repeat || !this.#keyGesture) this.#keyGesture = Symbol(); // a held key undoes as one
    this.commit(box, this.#keyGesture);
  }
}
