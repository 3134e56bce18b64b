// The key: what each colour, line and dot of the present view means.

const CAPSULE_MEANINGS = {
  walker: "the walker, where it can stand on the art",
  filledAir: "air that a collider fills",
  springCollider: "spring collider",
};

/**
 * @param {Stage} stage
 * @param {Focus} focus
 * @param {boolean} showsHulls
 */
function keyEntries(
  { scale, scaleInBudgets, unpainted, outline },
  { point, capsules, chain },
  showsHulls,
) {
  const entries = [keyEntry("patch", COLOURS.art, "art")];
  if (showsHulls) entries.push(keyEntry("patch rainbow", "", "one colour for each convex shape"));
  else if (outline.corners.length) entries.push(keyEntry("line", COLOURS.collider, "collider"));
  if (unpainted) entries.push(make("li", "", unpainted));
  else if (scale && !showsHulls) {
    const budgets = scaleInBudgets && `${Number(scaleInBudgets.toPrecision(2))} budgets`;
    const length = budgets || readableLength(scale);
    const { tooSmall, art, tooLarge } = COLOURS;
    const ramp = make("i", "ramp");
    ramp.style.background = `linear-gradient(to right, ${tooSmall}, ${art}, ${tooLarge})`;
    entries.push(make("li", "", `collider ${length} too small`, ramp, `${length} too large`));
  }
  for (const role of new Set(capsules?.map((capsule) => capsule.role))) {
    entries.push(keyEntry("patch round", COLOURS[role], CAPSULE_MEANINGS[role]));
  }
  if (chain) {
    entries.push(
      keyEntry("patch", COLOURS.chain, "what this chain moves"),
      keyEntry("line", COLOURS.bones, "its bones"),
      keyEntry("dot", COLOURS.tooLarge, "its vertices more than 5 mm inside the body"),
    );
  }
  if (point) entries.push(keyEntry("ring", "", "the worst point, faint behind art"));
  return entries;
}

/** @param {string} form a class of page.css @param {string} colour @param {string} meaning */
function keyEntry(form, colour, meaning) {
  const sample = make("i", form);
  sample.style.backgroundColor = colour;
  return make("li", "", sample, meaning);
}

/** @param {number} metres */
function readableLength(metres) {
  const [value, unit] = metres < 1 ? [1000 * metres, "mm"] : [metres, "m"];
  return `${Number(value.toPrecision(2))} ${unit}`;
}
