// Loads one photograph's files and draws them. Positions are in the photograph's own pixels.

const awaitedViews = new Map();

/** Each photograph's view.js calls this. */
function receiveView(key, view) {
  awaitedViews.get(key)?.forEach((resolve) => resolve(view));
  awaitedViews.delete(key);
}

function loadView(row) {
  return new Promise((resolve, reject) => {
    const key = cell(row, "key");
    awaitedViews.set(key, [...(awaitedViews.get(key) ?? []), resolve]);
    const script = element("script", { src: viewFile(row, "view.js") });
    script.onload = script.onerror = () => {
      script.remove();
      reject(new Error(viewFile(row, "view.js"))); // too late to matter if the script has answered
    };
    document.head.append(script);
  });
}

function loadImage(src) {
  return new Promise((resolve, reject) => {
    const image = element("img", { src, onload: () => resolve(image), onerror: () => reject(new Error(src)) });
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
    return new Painter(view, photograph, await Promise.all(view.shaded.map((id) => loadImage(viewFile(row, `${id}.png`)))));
  }

  constructor(view, photograph, shades) {
    const [left, top, right, bottom] = view.crop;
    Object.assign(this, { view, photograph, shades, left, top, width: right - left, height: bottom - top });
    this.contours = Object.entries(view.outlines).map(([kind, packed]) => [kind, unpackContours(packed)]);
  }

  /**
   * `camera` puts the point (x, y) in the middle of `canvas` at `scale` canvas pixels per pixel.
   * `marks` holds the layers to draw, their opacity, the selected lesion and the lines' weight.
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
    for (const [kind, contours] of this.contours) {
      const byLayer = Map.groupBy(contours.filter(inSight), ({ number }) => layerOf(this.view.lesions[number]));
      for (const [layer, members] of byLayer) {
        if (marks.layers.has(layer)) strokeWithShadow(context, lesionPath(kind, members, unit), colourOf(layer), 1.5 * unit);
      }
    }
    if (this.view.landmarks && marks.layers.has("disc")) this.#markLandmarks(context, unit);
    if (marks.selected && marks.layers.has(layerOf(marks.selected))) {
      strokeWithShadow(context, bracketPath(marks.selected, unit), "#fff", 2 * unit);
    }
  }

  /** A picture is the crop halved some times, less any odd last row and column. */
  #drawPicture(context, picture) {
    const { naturalWidth, naturalHeight } = picture;
    const factor = Math.round(this.width / naturalWidth);
    context.drawImage(picture, this.left, this.top, naturalWidth * factor, naturalHeight * factor);
  }

  #markLandmarks(context, unit) {
    const { disc, disc_diameter: discDiameter, fovea } = this.view.landmarks;
    if (fovea) {
      const [[x, y], arm] = [fovea, 9 * unit];
      const cross = new Path2D(`M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}`);
      strokeWithShadow(context, cross, colourOf("disc"), 1.5 * unit);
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
function lesionPath(kind, contours, unit) {
  const path = new Path2D();
  for (const { xy, x, y, radius } of contours) {
    const ring = kind === "ma" && radius < 12 * unit ? radius + 5 * unit : xy.length === 2 ? radius : 0;
    if (ring) {
      path.moveTo(x + ring, y);
      path.arc(x, y, ring, 0, 2 * Math.PI);
    } else {
      path.moveTo(xy[0], xy[1]);
      for (let i = 2; i <= xy.length; i += 2) path.lineTo(xy[i % xy.length], xy[(i + 1) % xy.length]);
    }
  }
  return path;
}

const layerOf = (lesion) => (lesion.reason ? "set_aside" : lesion.kind);
const radiusOf = (lesion) => Math.sqrt(lesion.area_px2 / Math.PI);

function bracketPath(lesion, unit) {
  const [half, arm] = [1.5 * radiusOf(lesion) + 16 * unit, 9 * unit];
  const corner = (sx, sy) => `M${lesion.x + sx * (half - arm)} ${lesion.y + sy * half}h${sx * arm}v${-sy * arm}`;
  return new Path2D(corner(1, 1) + corner(1, -1) + corner(-1, 1) + corner(-1, -1));
}

/** The dark edge keeps a line visible on the bright disc and on exudates. */
function strokeWithShadow(context, path, colour, width) {
  Object.assign(context, { strokeStyle: "#0005", lineWidth: 1.9 * width }).stroke(path);
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke(path);
}
