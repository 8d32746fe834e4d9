// Which override decides each size of one photo: now, and once the pending edits are imported.
"use strict";

class PhotoOverrides {
  constructor(photo) {
    this.photo = photo;
  }

  /** The renditions whose override may decide this size's crop. The first that has one does. */
  levels(name) {
    return [name, RENDITIONS.get(name)?.base ?? name, ALL_SIZES];
  }

  /** The pending edit that bears on this size. */
  editFor(name) {
    for (const rendition of this.levels(name)) {
      const edit = this.editOf(rendition);
      if (edit || this.#storedText(rendition) !== NONE) return edit;
    }
  }

  editOf(rendition) {
    const edit = edits.find(this.photo.key, rendition);
    return edit && !edits.holdOf(edit) ? edit : undefined;
  }

  #storedText(rendition) {
    const stored = storedOverride(this.photo, rendition);
    return stored?.checksum === this.photo.checksum ? stored.text : NONE;
  }

  /** The override that a run will apply once the edits are imported. */
  next(name) {
    const texts = this.levels(name).map((one) => this.editOf(one)?.text ?? this.#storedText(one));
    return texts.find((text) => text !== NONE) ?? NONE;
  }

  /** The override that the manifest's crop follows. */
  live(name) {
    const { override } = this.photo.live[name];
    return override && override !== "suspended" ? override : NONE;
  }
}
