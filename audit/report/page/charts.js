// A lane's section and rim height, art against collider.

/**
 * @param {Lane[]} lanes
 * @param {Point | null} point the section nearest to this is shown first
 * @returns {Element[]}
 */
function laneCharts(lanes, point) {
  /** @param {Section} section */
  const gap = ({ floor }) => (point ? Math.hypot(...floor.map((at, axis) => at - point[axis])) : 0);
  const cuts = lanes.flatMap((lane) => lane.sections.map((section) => ({ lane, section })));
  const nearest = cuts.sort((a, b) => gap(a.section) - gap(b.section))[0];
  if (!nearest) return [];
  const { lane, section } = nearest;
  /** @param {1 | 2} column @returns {Line[]} */
  const rim = (column) =>
    lane.rims.slice(1).flatMap((to, index) => {
      const [from, y1, y2] = [lane.rims[index], lane.rims[index][column], to[column]];
      return y1 === null || y2 === null ? [] : [[from[0], y1, to[0], y2]];
    });
  return [
    chart(
      `${lane.name}: section at ${section.distance.toFixed(2)} m`,
      section.art,
      section.collider,
      true,
    ),
    chart("Rim height along the lane", rim(1), rim(2), false),
  ];
}

/**
 * @param {string} title
 * @param {Line[]} art
 * @param {Line[]} collider
 * @param {boolean} isToScale
 */
function chart(title, art, collider, isToScale) {
  const lines = [...art, ...collider];
  const [xs, ys] = [0, 1].map((axis) => [
    0,
    ...lines.flatMap((line) => [line[axis], line[axis + 2]]),
  ]);
  const [left, top] = [Math.min(...xs), Math.max(...ys)];
  const [width, height] = [Math.max(...xs) - left || 1, top - Math.min(...ys) || 1];
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute(
    "viewBox",
    `${left - width / 20} ${-top - height / 10} ${width * 1.1} ${height * 1.2}`,
  );
  svg.setAttribute("preserveAspectRatio", isToScale ? "xMidYMid" : "none");
  for (const [name, drawn] of Object.entries({ art, collider })) {
    const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
    path.setAttribute("class", name);
    path.setAttribute("d", drawn.map(([x1, y1, x2, y2]) => `M${x1} ${-y1}L${x2} ${-y2}`).join(""));
  }
  const extent = `${Math.round(width * 1000)} × ${Math.round(height * 1000)} mm`;
  return make("figure", "", make("figcaption", "", title, make("small", "", extent)), svg);
}

/**
 * Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}
