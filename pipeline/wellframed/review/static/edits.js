// The editor's changes, with undo. The browser keeps them for each DEST. See pending.js.
"use strict";

const idOf = ({ key, rendition }) => JSON.stringify([key, rendition]);

class Edits extends EventTarget {
  #name = `wellframed-review-2 ${REPORT.dest}`;
  #oldName = `wellframed-review ${REPORT.dest}`; // where version 0.1 kept them
  #all = new Map(); // by id; never changed in place, as #past and #future hold earlier ones
  #downloads = new Map(); // by id, each text that was downloaded. Undo cannot take those back.
  #past = [];
  #future = [];
  #lastGesture = null;
  isKept = true; // false if the browser refuses to store anything

  constructor() {
    super();
    this.#load();
    this.#become(this.#all);
    addEventListener("storage", (event) => {
      if (event.key === this.#name) this.#reload(); // another tab has edited the same DEST
    });
    addEventListener("pageshow", (event) => event.persisted && this.isKept && this.#reload());
  }

  get list() {
    return [...this.#all.values()];
  }
  get downloadable() {
    return this.list.filter((edit) => !this.holdOf(edit));
  }
  get canUndo() {
    return this.#past.length > 0;
  }
  get canRedo() {
    return this.#future.length > 0;
  }

  /** Also one that is on hold. */
  find(key, rendition) {
    return this.#all.get(idOf({ key, rendition }));
  }

  /** Its key in ON_HOLD, or null. */
  holdOf(edit) {
    const state = stateOf(edit, this.downloadsOf(edit));
    return state in ON_HOLD ? state : null;
  }

  downloadsOf(edit) {
    return this.#downloads.get(idOf(edit)) ?? [];
  }

  /** Changes of one `gesture` undo as one. */
  set(photo, rendition, text, gesture = null) {
    this.#change([], [this.#madeHere({ key: photo.key, rendition, text })], gesture);
  }

  /** Keep an edit that is on hold, in place of whatever DEST now has. */
  confirm(edit) {
    this.#change([], [this.#madeHere(edit)]);
  }

  /** Back to what DEST had. If the edit was downloaded, that takes an edit of its own. */
  reset(edit) {
    const reversal = this.#reversalOf(this.#madeHere(edit));
    this.#change([edit], reversal ? [reversal] : []);
  }

  discard(list) {
    this.#change(list, []);
  }

  /** Each returns the edits that it changed. */
  undo() {
    return this.#step(this.#past, this.#future);
  }
  redo() {
    return this.#step(this.#future, this.#past);
  }

  markDownloaded(list, file) {
    for (const all of this.#past) {
      for (const edit of all.values()) delete edit.file; // the latest file will not hold these
    }
    for (const edit of list) {
      const earlier = this.downloadsOf(edit);
      if (earlier.at(-1) !== edit.text) this.#downloads.set(idOf(edit), [...earlier, edit.text]);
      edit.file = file;
      // From now on, undoing the edit must also take the download back.
      const reversal = this.#reversalOf(edit);
      for (const all of this.#past) {
        if (reversal && !all.has(idOf(edit))) all.set(idOf(edit), reversal);
      }
    }
    this.#future = [];
    this.#become(this.#all);
  }

  #madeHere(edit) {
    const { key, rendition, text } = edit;
    const checksum = PHOTOS.get(key)?.checksum ?? edit.checksum;
    const replaces = presentOverride(edit);
    return { key, rendition, checksum, text, replaces, asOf: REPORT.history.asOf };
  }

  #reversalOf(edit) {
    const stored = storedOverride(PHOTOS.get(edit.key), edit.rendition);
    const text = stored && stored.checksum !== edit.checksum ? NONE : edit.replaces; // if suspended
    const isNeeded = this.downloadsOf(edit).some((downloaded) => downloaded !== text);
    return isNeeded ? { ...edit, text, file: undefined } : null;
  }

  #change(removed, added, gesture = null) {
    const all = new Map(this.#all);
    for (const edit of removed) all.delete(idOf(edit));
    for (const edit of added) all.set(idOf(edit), edit);
    if (gesture === null || gesture !== this.#lastGesture) this.#past.push(this.#all);
    this.#future = [];
    this.#become(all, gesture);
  }

  #step(from, to) {
    if (!from.length) return [];
    const [before, after] = [this.#all, from.pop()];
    to.push(before);
    this.#become(after);
    const either = new Map([...before, ...after]);
    return [...either].filter(([id]) => before.get(id) !== after.get(id)).map(([, edit]) => edit);
  }

  #become(all, gesture = null) {
    [this.#all, this.#lastGesture] = [all, gesture];
    try {
      const stored = this.list.map((edit) => ({ edit, downloads: this.downloadsOf(edit) }));
      localStorage.setItem(this.#name, JSON.stringify(stored));
      localStorage.removeItem(this.#oldName);
    } catch {
      this.isKept = false;
    }
    this.dispatchEvent(new Event("change"));
  }

  #reload() {
    this.#load();
    [this.#past, this.#future, this.#lastGesture] = [[], [], null];
    this.dispatchEvent(new Event("change"));
  }

  /** It leaves out the edits that DEST has taken in. */
  #load() {
    const read = (name) => JSON.parse(localStorage.getItem(name) ?? "[]");
    try {
      const old = read(this.#oldName).map(fromVersion01);
      const open = [
        ...read(this.#name),
        ...old.map((edit) => ({ edit, downloads: edit.file ? [edit.text] : [] })),
      ].filter(({ edit, downloads }) => stateOf(edit, downloads) !== "done");
      this.#all = new Map(open.map(({ edit }) => [idOf(edit), edit]));
      for (const { edit, downloads } of open) this.#downloads.set(idOf(edit), downloads);
    } catch {
      this.isKept = false;
    }
  }
}

const edits = new Edits();
