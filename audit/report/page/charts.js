// A lane's section at a finding, and its rim height, art against collider.

/** In the chart's own units, which are about pixels. */
const CHART = { width: 380, height: 170, left: 52, right: 10, top: 8, bottom: 36 };
const TICKS = 5;
/** In each axis's unit, so that a level rim does not magnify its rounding. */
const LEAST_SPANS = [0.01, 10];

/** @param {Picture} picture @param {Focus} focus */
function laneCharts({ lanes }, { section }) {
  if (!section) return [];
  const { name, rims } = lanes[section.lane];
  /** @param {Line} line */
  const inMillimetres = (line) => /** @type {Line} */ (line.map((metres) => 1000 * metres));
  /** @param {1 | 2} column @returns {Line[]} */
  const rim = (column) =>
    rims.slice(1).flatMap((to, index) => {
      const [from, y1, y2] = [rims[index], rims[index][column], to[column]];
      return y1 === null || y2 === null ? [] : [[from[0], 1000 * y1, to[0], 1000 * y2]];
    });
  /** @param {Lane["rims"][number]} station */
  const gap = ([distance]) => Math.abs(distance - section.distance);
  const nearest = rims.reduce((a, b) => (gap(b) < gap(a) ? b : a));
  return [
    chart({
      title: `${name}: section at ${section.distance.toFixed(3)} m`,
      axes: ["across the lane (mm)", "over the floor (mm)"],
      art: section.art.map(inMillimetres),
      collider: section.collider.map(inMillimetres),
      spot: [1000 * section.spot[0], 1000 * section.spot[1]],
      isToScale: true,
    }),
    chart({
      title: "Rim height",
      axes: ["along the lane (m)", "over the floor (mm)"],
      art: rim(1),
      collider: rim(2),
      spot: [section.distance, 1000 * (nearest[1] ?? nearest[2] ?? 0)],
      isToScale: false,
    }),
  ];
}

/** @param {Chart} chart */
function chart({ title, axes, art, collider, spot, isToScale }) {
  const { width, height, left, right, top, bottom } = CHART;
  const room = [width - left - right, height - top - bottom];
  const ranges = rangesOf([...art, ...collider, [...spot, ...spot]], room, isToScale);
  /** @param {number} axis @param {number} value */
  const along = (axis, value) =>
    (room[axis] * (value - ranges[axis][0])) / (ranges[axis][1] - ranges[axis][0]);
  /** @param {number} value */
  const x = (value) => left + along(0, value);
  /** @param {number} value */
  const y = (value) => height - bottom - along(1, value);
  /** @param {string} kind @param {Line[]} lines */
  const path = (kind, lines) => {
    const moves = lines.map(([x1, y1, x2, y2]) => `M${x(x1)} ${y(y1)}L${x(x2)} ${y(y2)}`);
    return makeSvg("path", { class: kind, d: moves.join("") });
  };

  const [[leftmost, rightmost], [lowest, highest]] = ranges;
  const [xTicks, yTicks] = ranges.map(ticksIn);
  const upright = `translate(12 ${top + room[1] / 2}) rotate(-90)`;
  const svg = makeSvg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
    path(
      "grid",
      xTicks.map((at) => [at, lowest, at, highest]),
    ),
    path(
      "grid",
      yTicks.map((at) => [leftmost, at, rightmost, at]),
    ),
    ...xTicks.map((at) => makeSvg("text", { x: x(at), y: y(lowest) + 14 }, String(at))),
    ...yTicks.map((at) => makeSvg("text", { class: "end", x: left - 4, y: y(at) + 4 }, String(at))),
    makeSvg("text", { x: left + room[0] / 2, y: height - 5 }, axes[0]),
    makeSvg("text", { transform: upright }, axes[1]),
    path("art", art),
    path("collider", collider),
    makeSvg("circle", { cx: x(spot[0]), cy: y(spot[1]), r: 5 }),
  );
  const key = [
    keyEntry("line", COLOURS.art, "art"),
    keyEntry("line", COLOURS.collider, "collider"),
    keyEntry("ring", "", "this finding"),
  ];
  return make("figure", "", make("figcaption", "", title), svg, make("ul", "key", ...key));
}

/**
 * For each axis, the least and the greatest value that is shown.
 * @param {Line[]} lines
 * @param {number[]} room
 * @param {boolean} isToScale both axes get one scale
 */
function rangesOf(lines, room, isToScale) {
  const spans = [0, 1].map((axis) => {
    const values = lines.flatMap((line) => [line[axis], line[axis + 2]]).sort((a, b) => a - b);
    const [least, most] = [values[0], values[values.length - 1]];
    return {
      middle: (least + most) / 2,
      perUnit: (1.15 * Math.max(most - least, LEAST_SPANS[axis])) / room[axis],
    };
  });
  const coarser = Math.max(...spans.map(({ perUnit }) => perUnit));
  return spans.map(({ middle, perUnit }, axis) => {
    const half = ((isToScale ? coarser : perUnit) * room[axis]) / 2;
    return [middle - half, middle + half];
  });
}

/** Round values, 1, 2 or 5 times a power of ten apart. @param {number[]} range */
function ticksIn([least, most]) {
  const rough = (most - least) / TICKS;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const [first, last] = [Math.ceil(least / step), Math.floor(most / step)];
  return Array.from({ length: last - first + 1 }, (_, count) =>
    Number(((first + count) * step).toPrecision(6)),
  );
}
