// Loads one photograph's files and draws them. Positions are in the photograph's own pixels.

const awaitedViews = new Map();

/** Each photograph's view.js calls this. */
function receiveView(key, view) {
  awaitedViews.get(key)?.forEach((resolve) => resolve(view));
  awaitedViews.delete(key);
}

const missing = (src) => new Error(`${src.split("?")[0]} is missing. The report needs the folders that were written beside it.`);

function loadView(row) {
  return new Promise((resolve, reject) => {
    const key = cell(row, "key");
    awaitedViews.set(key, [...(awaitedViews.get(key) ?? []), resolve]);
    const script = element("script", { src: viewFile(row, "view.js") });
    script.onload = script.onerror = () => {
      script.remove();
      reject(missing(viewFile(row, "view.js"))); // too late to matter if the script has answered
    };
    document.head.append(script);
  });
}

function loadImage(src) {
  return new Promise((resolve, reject) => {
    const image = element("img", { src, onload: () => resolve(image), onerror: () => reject(missing(src)) });
  });
}

/** One kind's contours, each with its points (x, y, x, y, ...) and the circle around them. */
function unpackContours({ lengths, points, lesions }) {
  const values = new Uint16Array(Uint8Array.from(atob(points), (byte) => byte.charCodeAt(0)).buffer);
  let end = 0;
  return lengths.map((length, index) => {
    const xy = values.subarray(end, (end += 2 * length));
    let [left, top, right, bottom] = [Infinity, Infinity, 0, 0];
    for (let i = 0; i < xy.length; i += 2) {
      [left, right] = [Math.min(left, xy[i]), Math.max(right, xy[i])];
      [top, bottom] = [Math.min(top, xy[i + 1]), Math.max(bottom, xy[i + 1])];
    }
    const radius = Math.hypot(right - left + 1, bottom - top + 1) / 2;
    return { xy, number: lesions[index], x: (left + right) / 2, y: (top + bottom) / 2, radius };
  });
}

class Painter {
  /** Fails if any file is missing: a photograph without its marks would pass for a healthy eye. */
  static async load(row) {
    const [view, photograph] = await Promise.all([loadView(row), loadImage(viewFile(row, "photograph.jpg"))]);
    if (view.stamp !== cell(row, "stamp")) throw new Error("The results have changed since this page was opened. Reload it.");
    return new Painter(view, photograph, await Promise.all(view.shaded.map((id) => loadImage(viewFile(row, `${id}.png`)))));
  }

  constructor(view, photograph, shades) {
    const [left, top, right, bottom] = view.crop;
    Object.assign(this, { view, photograph, shades, left, top, width: right - left, height: bottom - top });
    const contours = Map.groupBy(Object.values(view.outlines).flatMap(unpackContours), ({ number }) => number);
    view.lesions = view.lesions.map((lesion, number) => ({ ...lesion, contours: contours.get(number) }));
  }

  holds(x, y) {
    return x >= this.left && y >= this.top && x < this.left + this.width - 1 && y < this.top + this.height - 1;
  }

  /**
   * `camera` puts the point (x, y) in the middle of `canvas` at `scale` canvas pixels per pixel.
   * `marks` holds the lesions, landmarks and layers to draw, their opacity, the selection and the lines' weight.
   */
  paint(canvas, camera, marks) {
    const context = canvas.getContext("2d");
    const { scale } = camera;
    const transform = new DOMMatrix([
      scale, 0, 0, scale, canvas.width / 2 - camera.x * scale, canvas.height / 2 - camera.y * scale,
    ]);
    context.reset();
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.setTransform(transform);
    context.imageSmoothingQuality = "high";
    this.#drawPicture(context, this.photograph);
    context.globalAlpha = 0.8 * marks.opacity;
    this.view.shaded.forEach((id, index) => marks.layers.has(id) && this.#drawPicture(context, this.shades[index]));

    context.setTransform(transform.translate(0.5, 0.5)); // Positions name the middles of pixels.
    context.globalAlpha = marks.opacity;
    context.lineJoin = context.lineCap = "round";
    const unit = marks.weight / scale;
    const reach = Math.hypot(canvas.width, canvas.height) / 2 / scale + 20 * unit;
    const inSight = ({ x, y, radius }) => Math.hypot(x - camera.x, y - camera.y) < reach + radius;
    const drawn = marks.lesions.filter((lesion) => marks.layers.has(layerOf(lesion)) && lesion.contours.some(inSight));
    for (const [layer, lesions] of Map.groupBy(drawn, layerOf)) {
      strokeWithShadow(context, lesionPath(lesions, unit), colourOf(layer), 1.5 * unit);
    }
    if (marks.landmarks && marks.layers.has("disc")) this.#markLandmarks(context, marks.landmarks, unit);
    if (marks.selected) {
      const outline = lesionPath([marks.selected], unit);
      strokeWithShadow(context, outline, "#fff", 5 * unit);
      Object.assign(context, { strokeStyle: colourOf(layerOf(marks.selected)), lineWidth: 2 * unit }).stroke(outline);
    }
    context.globalAlpha = 1;
    if (marks.aiming) strokeWithShadow(context, crossPath(camera.x, camera.y, 14 * unit), "#0f6", unit);
  }

  /** A picture is the crop halved some times, less any odd last row and column. */
  #drawPicture(context, picture) {
    const { naturalWidth, naturalHeight } = picture;
    const factor = Math.round(this.width / naturalWidth);
    context.drawImage(picture, this.left, this.top, naturalWidth * factor, naturalHeight * factor);
  }

  #markLandmarks(context, { disc, disc_diameter: discDiameter, fovea }, unit) {
    if (fovea) {
      strokeWithShadow(context, crossPath(...fovea, 9 * unit), colourOf("disc"), 1.5 * unit);
    }
    if (disc) {
      const circle = new Path2D();
      circle.arc(...disc, discDiameter ? discDiameter / 2 : 9 * unit, 0, 2 * Math.PI);
      context.setLineDash([6 * unit, 7 * unit]);
      strokeWithShadow(context, circle, colourOf("disc"), 1.5 * unit);
      context.setLineDash([]);
    }
  }
}

/** Outlines. A microaneurysm is ringed until it is large enough to be seen inside its outline. */
function lesionPath(lesions, unit) {
  const path = new Path2D();
  for (const { kind, contours } of lesions) {
    for (const { xy, x, y, radius } of contours) {
      const ring = kind === "ma" && radius < 12 * unit ? radius + 5 * unit : xy?.length > 2 ? 0 : radius;
      if (ring) {
        path.moveTo(x + ring, y);
        path.arc(x, y, ring, 0, 2 * Math.PI);
      } else {
        path.moveTo(xy[0], xy[1]);
        for (let i = 2; i <= xy.length; i += 2) path.lineTo(xy[i % xy.length], xy[(i + 1) % xy.length]);
      }
    }
  }
  return path;
}

const crossPath = (x, y, arm) => new Path2D(`M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}`);
const radiusOf = (lesion) => Math.sqrt(lesion.area_px2 / Math.PI);
const HIT_TESTS = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { lineJoin: "round", lineCap: "round" });

/** Whether a point is in a lesion, and not in a hole of it, or within `slack` pixels of its outline. */
function reaches(lesion, x, y, slack) {
  if (lesion.contours.every((circle) => Math.hypot(circle.x - x, circle.y - y) > circle.radius + slack)) return false;
  const path = lesionPath([lesion], 0);
  HIT_TESTS.lineWidth = 2 * slack;
  return HIT_TESTS.isPointInPath(path, x, y, "evenodd") || HIT_TESTS.isPointInStroke(path, x, y);
}

/** The dark edge keeps a line visible on the bright disc and on exudates. */
function strokeWithShadow(context, path, colour, width) {
  Object.assign(context, { strokeStyle: "#0005", lineWidth: 1.9 * width }).stroke(path);
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke(path);
}
