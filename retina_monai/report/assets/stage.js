// Zoom and pan on the canvas, by wheel, drag, pinch or button. Scales are CSS pixels per pixel.

const GREATEST_SCALE = 16;
const CLICK_SLACK = 4;
const PAN_STEP = 16;

class Stage {
  #canvas = byId("canvas");
  #painter = null;
  #marks;
  #onPick;
  #camera = null; // null while the whole photograph is fitted
  #pointers = new Map();
  #dragged = 0;
  #frame = 0;

  /** `marks()` says what to draw; `onPick(x, y, scale)` hears of clicks on the photograph. */
  constructor(marks, onPick) {
    [this.#marks, this.#onPick] = [marks, onPick];
    const canvas = this.#canvas;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), this.#offset(event));
    }, { passive: false });
    canvas.ondblclick = (event) => this.zoom(2.5, this.#offset(event));
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, this.#offset(event));
      this.#dragged = 0;
    };
    canvas.onpointermove = (event) => this.#drag(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    canvas.onclick = (event) => {
      if (!this.#painter || this.#dragged > CLICK_SLACK) return;
      const [{ x, y, scale }, [dx, dy]] = [this.#current(), this.#offset(event)];
      onPick(x + dx / scale, y + dy / scale, scale);
    };
  }

  /** Show another photograph, or with null none. */
  set painter(painter) {
    this.#painter = painter;
    this.#canvas.hidden = byId("zoom").hidden = !painter;
    this.#canvas.width = 0; // The last photograph must never show under the next one's name.
    this.#camera = null;
    this.redraw();
  }

  fit() {
    if (this.#painter) this.#look(0, 0, 0);
  }

  /** Go back to a view that the address holds. */
  restore(zoom) {
    const numbers = zoom.split("_").map(Number);
    if (numbers.length === 3 && numbers.every(Number.isFinite)) this.#look(...numbers.with(2, Math.min(numbers[2], GREATEST_SCALE)));
  }

  pan(right, down) {
    if (!this.#painter) return;
    const { x, y, scale } = this.#current();
    this.#look(x + right * PAN_STEP / scale, y + down * PAN_STEP / scale, Math.max(scale, 1.01 * this.#fitted().scale));
  }

  clickMiddle() {
    const { x, y, scale } = this.#current();
    this.#onPick(x, y, scale);
  }

  /** Zoom about the point that lies (dx, dy) from the canvas's middle. */
  zoom(factor, [dx, dy] = [0, 0]) {
    if (!this.#painter) return;
    const { x, y, scale } = this.#current();
    const target = Math.min(scale * factor, GREATEST_SCALE);
    const shift = 1 / scale - 1 / target;
    this.#look(x + dx * shift, y + dy * shift, target);
  }

  /** Put a circle in the middle, with enough retina around it to judge it by. */
  centreOn(x, y, radius) {
    const span = Math.max(5 * radius, Math.max(this.#painter.width, this.#painter.height) / 12);
    this.#look(x, y, Math.min(this.#canvas.clientHeight / span, GREATEST_SCALE));
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      const canvas = this.#canvas;
      if (!this.#painter || !canvas.clientWidth) return;
      const [camera, ratio] = [this.#current(), devicePixelRatio];
      [canvas.width, canvas.height] = [canvas.clientWidth * ratio, canvas.clientHeight * ratio];
      this.#painter.paint(canvas, { ...camera, scale: camera.scale * ratio }, { ...this.#marks(), weight: ratio });
      byId("zoom-level").value = `${Math.round(100 * camera.scale)}%`;
    });
  }

  #fitted() {
    const { left, top, width, height } = this.#painter;
    const scale = Math.min(this.#canvas.clientWidth / width, this.#canvas.clientHeight / height);
    return { x: left + width / 2, y: top + height / 2, scale };
  }

  #current() {
    return this.#camera ?? this.#fitted();
  }

  #look(x, y, scale) {
    const within = (value, least, span) => Math.min(Math.max(value, least), least + span);
    const { left, top, width, height } = this.#painter;
    this.#camera = scale > this.#fitted().scale ? { x: within(x, left, width), y: within(y, top, height), scale } : null;
    address.setSoon({ zoom: Object.values(this.#camera ?? {}).map((value) => +value.toPrecision(5)).join("_") });
    this.redraw();
  }

  #offset(event) {
    const box = this.#canvas.getBoundingClientRect();
    return [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
  }

  #drag(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from || !this.#painter) return;
    const to = this.#offset(event);
    const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    const other = [...this.#pointers.values()].find((point) => point !== from);
    this.#pointers.set(event.pointerId, to);
    this.#dragged += distance(from, to);
    if (other) {
      this.zoom(distance(to, other) / Math.max(distance(from, other), 1), other);
    } else {
      const { x, y, scale } = this.#current();
      this.#look(x - (to[0] - from[0]) / scale, y - (to[1] - from[1]) / scale, scale);
    }
  }
}
