// Puts the page together, and shows the finding that the address names.

/** @type {AuditReport} */
const report = JSON.parse(byId("report").textContent ?? "");
const list = new AssetList(report.assets);
const viewer = openViewer();
/** @type {{asset?: Asset, finding?: Finding, picture?: Picture, focus?: Focus}} */
const shown = {};

function openViewer() {
  try {
    return new Viewer(/** @type {HTMLCanvasElement} */ (byId("view")), byId("marker"));
  } catch {
    byId("stage").replaceChildren("The 3D view needs WebGL, which this browser has turned off.");
    return null;
  }
}

/** @param {string} packed @returns {Promise<Picture>} */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

/** @param {Choice} choice */
function describe({ asset, finding, isGone }) {
  const { subject, check, value, budget, place, context, fix } = finding;
  const measure = [
    `${check} ${value}`.trim(),
    budget && `budget ${budget}`,
    place && `at ${place}`,
  ];
  const gone = "This audit does not have the finding that the link names. Here is another.";
  byId("finding").replaceChildren(
    make("p", "gone", isGone ? gone : ""),
    make("h2", "", badge(finding), ` ${asset.file}`, subject && `: ${subject}`),
    make("p", "", measure.filter(Boolean).join(", ")),
    make("p", check ? "context" : "error", context),
    make("p", "fix", fix && `Try: ${fix}`),
  );
}

function showLayers() {
  const { picture, focus } = shown;
  if (!picture || !focus) return;
  const stage = picture.stages[focus.stage];
  const { count, sizes } = stage.hulls;
  const drawn = sizes.length < count ? `, of which ${sizes.length} are drawn` : "";
  byId("hull-count").textContent = `Hulls in colour (${count}${drawn})`;
  field("hulls").disabled = count === 0;
  const hulls = field("hulls").checked && count > 0;
  viewer?.showLayers({ art: field("art").checked, collider: field("collider").checked, hulls });
  byId("key").replaceChildren(...keyEntries(stage, focus, hulls));
}

async function showChosen() {
  restoreFilters();
  list.draw();
  const chosen = chosenIn(report.assets);
  byId("picture").hidden = !chosen?.asset.picture;
  if (!chosen) return;
  describe(chosen);

  const { asset, finding } = chosen;
  const isNewAsset = asset !== shown.asset;
  const picture = isNewAsset && asset.picture ? await unpack(asset.picture) : shown.picture;
  // The reader may have moved on meanwhile.
  if (chosenIn(report.assets)?.finding !== finding) return;
  const focus = asset.picture ? picture?.foci[finding.focus] : undefined;
  Object.assign(shown, { asset, finding, picture, focus });
  byId("picture").hidden = !focus;
  const label = focus && picture?.stages[focus.stage].label;
  byId("note").textContent = [label, asset.note].filter(Boolean).join(" ");
  if (!picture || !focus) return;

  field("fault").disabled = !focus.point;
  byId("charts").replaceChildren(...laneCharts(picture, focus));
  viewer?.show(picture, focus, isNewAsset);
  showLayers();
}

function scrollToChosen() {
  document.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}

/** @param {KeyboardEvent} event */
function followKey(event) {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  const isTyping = target === byId("search") || target instanceof HTMLSelectElement;
  if (isTyping || ctrlKey || metaKey || altKey) return;
  /** @type {HTMLElement | null} */
  const chosen = document.querySelector(".chosen a");
  if (key === "v") document.getElementById("view")?.focus();
  else if (key === "l") chosen?.focus();
  else if (key === "f") viewer?.goToFault();
  else if (target === viewer?.canvas && viewer.steer(key)) event.preventDefault();
}

byId("headline").textContent = report.headline;
byId("headline").className = report.doAllPass ? "pass" : report.hasFailures ? "critical" : "medium";
byId("summary").append(...report.summary.map((line) => make("p", "", line)));
byId("fit").addEventListener("click", () => viewer?.fit());
byId("fault").addEventListener("click", () => viewer?.goToFault());
byId("controls").addEventListener("input", showLayers);
addEventListener("keydown", followKey);
addEventListener("hashchange", async () => {
  await showChosen();
  scrollToChosen();
  // On a phone the finding lies under the list.
  if (byId("finding").getBoundingClientRect().top > innerHeight / 2)
    byId("finding").scrollIntoView();
});
showChosen().then(scrollToChosen);
