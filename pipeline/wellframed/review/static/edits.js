// The editor's changes, with undo. The browser keeps them for each DEST.
// An edit is {key, rendition, checksum, action, box}, as a row of the overrides table. It also
// has `file`, the name of the latest download if that holds it, and `manifest`: the id of the one
// that it was made or last downloaded on.
"use strict";

class Edits extends EventTarget {
  #name = `wellframed-review ${REPORT.dest}`;
  #all = new Map();
  #past = [];
  #future = [];
  #lastGesture = null;
  isKept = true; // false if the browser refuses to store anything

  constructor() {
    super();
    this.#load();
    this.#become(this.#all); // forgets the settled ones for good
    addEventListener("storage", (event) => {
      if (event.key !== this.#name) return; // else another tab has edited the same DEST
      this.#load();
      [this.#past, this.#future, this.#lastGesture] = [[], [], null];
      this.dispatchEvent(new Event("change"));
    });
  }

  get list() {
    return [...this.#all.values()];
  }
  get canUndo() {
    return this.#past.length > 0;
  }
  get canRedo() {
    return this.#future.length > 0;
  }

  get(key, rendition) {
    return this.#all.get(Edits.#id({ key, rendition }));
  }

  /** `change` is {action, box}, or null for none. Changes of one `gesture` undo as one. */
  set(photo, rendition, change, gesture = null) {
    const edit = { key: photo.key, rendition, checksum: photo.checksum, ...change };
    edit.manifest = REPORT.manifest;
    const all = new Map(this.#all);
    if (change) all.set(Edits.#id(edit), edit);
    else all.delete(Edits.#id(edit));
    if (gesture === null || gesture !== this.#lastGesture) this.#past.push(this.#all);
    this.#future = [];
    this.#become(all, gesture);
  }

  clear() {
    this.#past.push(this.#all);
    this.#future = [];
    this.#become(new Map());
  }

  undo() {
    this.#step(this.#past, this.#future);
  }
  redo() {
    this.#step(this.#future, this.#past);
  }

  markDownloaded(file) {
    // An edit that comes back by undo or redo is not in the latest file.
    for (const all of [...this.#past, ...this.#future]) {
      for (const edit of all.values()) delete edit.file;
    }
    for (const edit of this.#all.values()) {
      Object.assign(edit, { file, manifest: REPORT.manifest });
    }
    this.#become(this.#all);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.#all);
    this.#become(from.pop());
  }

  #become(all, gesture = null) {
    [this.#all, this.#lastGesture] = [all, gesture];
    try {
      localStorage.setItem(this.#name, JSON.stringify(this.list));
    } catch {
      this.isKept = false;
    }
    this.dispatchEvent(new Event("change"));
  }

  #load() {
    const photos = new Map(REPORT.photos.map((photo) => [photo.key, photo]));
    try {
      const stored = JSON.parse(localStorage.getItem(this.#name) ?? "[]");
      const open = stored.filter((edit) => !Edits.#isSettled(edit, photos.get(edit.key)));
      this.#all = new Map(open.map((edit) => [Edits.#id(edit), edit]));
    } catch {
      this.isKept = false;
    }
  }

  /** Whether a run has applied the edit, or the photo has changed under it. */
  static #isSettled(edit, photo) {
    if (REPORT.manifest <= edit.manifest) return false; // ids sort by time
    if (!photo) return Boolean(edit.file);
    if (edit.action === "remove") return !photo.overrides.includes(edit.rendition);
    const applied = edit.box ? `box ${edit.box}` : "whole";
    return photo.checksum !== edit.checksum || photo.live[edit.rendition]?.override === applied;
  }

  static #id({ key, rendition }) {
    return JSON.stringify([key, rendition]);
  }
}

const edits = new Edits();
