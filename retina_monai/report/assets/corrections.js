// A photograph's lesions and landmarks under a grader's entry, and the changes that can be made.

const SET_ASIDE = "set_aside";
const [REJECTED, RESTORED] = ["rejected", "restored"];
/** A new lesion's radius, as a share of the field's diameter. */
const NEW_RADIUS = { ex: 0.004, he: 0.008, ma: 0.0025, se: 0.015 };

const layerOf = (lesion) => (lesion.reason ? SET_ASIDE : lesion.kind);

class Corrections {
  /** The lesions that were found, as they now stand, and then those that were added. */
  lesions = [];
  landmarks = null;

  #row;
  #view;

  constructor(row, view) {
    [this.#row, this.#view] = [row, view];
    this.refresh();
  }

  refresh() {
    const entry = review.of(this.#row);
    this.lesions = this.#under(entry);
    this.landmarks = this.#view.landmarks && { ...this.#view.landmarks, ...entry.landmarks };
  }

  /** Reject a lesion, restore one that is set aside, or take an added one away. */
  toggle(lesion) {
    if (lesion.circle) return this.#replaceCircle(lesion, []);
    return this.#decide(lesion, !lesion.reason ? REJECTED : this.#view.lesions[lesion.number].reason ? RESTORED : null);
  }

  setKind(lesion, kind) {
    if (lesion.circle) return this.#replaceCircle(lesion, [lesion.circle.with(0, kind)]);
    const found = this.#view.lesions[lesion.number];
    return this.#decide(lesion, kind !== found.kind ? kind : found.reason ? RESTORED : null);
  }

  resize(lesion, factor) {
    if (!lesion.circle) return;
    const radius = lesion.circle[3] * factor;
    this.#replaceCircle(lesion, [lesion.circle.with(3, Math.max(1, factor > 1 ? Math.ceil(radius) : Math.floor(radius)))]);
  }

  add(kind, x, y) {
    const radius = Math.max(1, Math.round(NEW_RADIUS[kind] * this.#view.diameter));
    this.#change({ added: [...review.of(this.#row).added, [kind, Math.round(x), Math.round(y), radius]] });
  }

  move(landmark, x, y) {
    this.#change({ landmarks: { ...review.of(this.#row).landmarks, [landmark]: [Math.round(x), Math.round(y)] } });
  }

  clear() {
    this.#change({ changes: [], added: [], landmarks: {} });
  }

  /** Change other parts of the entry, such as the grade. */
  note(parts) {
    this.#change(parts);
  }

  #decide({ number }, outcome) {
    const found = this.#view.lesions[number];
    const others = review.of(this.#row).changes.filter((change) => !names(change, found));
    this.#change({ changes: outcome ? [...others, [found.kind, ...found.contours[0].xy.subarray(0, 2), outcome]] : others });
  }

  #replaceCircle({ number }, circles) {
    this.#change({ added: review.of(this.#row).added.toSpliced(number - this.#view.lesions.length, 1, ...circles) });
  }

  #change(parts) {
    review.change(this.#row, { ...parts, counts: this.#count(this.#under({ ...review.of(this.#row), ...parts })) });
  }

  #under({ changes, added }) {
    const found = this.#view.lesions.map((lesion, number) => {
      const outcome = changes.findLast((change) => names(change, lesion))?.[3];
      if (!outcome) return { ...lesion, number };
      const kind = KINDS.includes(outcome) ? outcome : lesion.kind;
      return { ...lesion, number, kind, reason: outcome === REJECTED ? "rejected in review" : null };
    });
    return [...found, ...added.map((circle, index) => {
      const [kind, x, y, radius] = circle;
      return { kind, x, y, circle, number: found.length + index, area_px2: Math.PI * radius ** 2, contours: [{ x, y, radius }] };
    })];
  }

  /** A figure that could not be measured stays blank. */
  #count(lesions) {
    const counted = lesions.filter((lesion) => !lesion.reason && cell(this.#row, `${lesion.kind}_count`) !== null);
    const points = (lesion) => Math.min(1, 2 * radiusOf(lesion) / (REPORT.fullPoint * this.#view.diameter));
    return Object.fromEntries([
      ...KINDS.map((kind) => [`${kind}_count`, counted.filter((lesion) => lesion.kind === kind).length]),
      ["lesion_burden", counted.reduce((sum, lesion) => sum + points(lesion), 0)],
      ["set_aside_count", lesions.filter((lesion) => lesion.reason).length],
    ].filter(([column]) => cell(this.#row, column) !== null));
  }
}

/** Whether an entry's change is about this lesion, as the network found it. */
const names = ([kind, x, y], lesion) => kind === lesion.kind && reaches(lesion, x, y, 0.5);
