// The table of assets, its filters, and the finding that the address names: #asset/finding.

const ROWS_AT_ONCE = 200;
const FILTERS = /** @type {const} */ (["verdict", "severity", "check"]);

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {AuditReport} */
const report = JSON.parse(byId("report").textContent ?? "");
const viewer = openViewer();
/** @type {{asset?: Asset, picture?: Picture, stage?: Stage}} */
const shown = {};
let mostRows = ROWS_AT_ONCE;

function openViewer() {
  try {
    return new Viewer(/** @type {HTMLCanvasElement} */ (byId("view")));
  } catch {
    byId("view").replaceWith(
      make("p", "", "The 3D view needs WebGL, which this browser has turned off."),
    );
    return null;
  }
}

/** @returns {[number, number]} */
function chosen() {
  const [asset, finding] = location.hash.slice(1).split("/").map(Number);
  return report.assets[asset]?.findings[finding] ? [asset, finding] : [0, 0];
}

/** @param {Finding} finding */
function isWanted(finding) {
  return FILTERS.every((key) => ["", finding[key]].includes(field(key).value));
}

/** @param {Finding} finding */
function badge({ verdict, severity }) {
  const word = verdict === "fail" ? severity : verdict;
  return make("span", `badge ${word}`, word);
}

function listAssets() {
  const [chosenAsset, chosenFinding] = chosen();
  const search = field("search").value.toLowerCase();
  const matching = [...report.assets.entries()].filter(
    ([, { file, findings }]) => file.toLowerCase().includes(search) && findings.some(isWanted),
  );
  const rows = matching
    .filter(([index], place) => place < mostRows || index === chosenAsset)
    .flatMap(([index, { file, findings }]) => {
      /** @param {string} kind @param {string} name @param {Finding} finding */
      const row = (kind, name, finding) => {
        const href = `#${index}/${findings.indexOf(finding)}`;
        const link = Object.assign(make("a", "", name), { href });
        const cells = [badge(finding), link, finding.check, finding.value];
        return Object.assign(make("tr", kind, ...cells.map((cell) => make("td", "", cell))), {
          onclick: () => (location.hash = href),
        });
      };
      const wanted = findings.filter(isWanted);
      const opened = index === chosenAsset ? wanted.slice(0, mostRows) : [];
      /** @param {Finding} finding */
      const kind = (finding) =>
        finding === findings[chosenFinding] ? "finding chosen" : "finding";
      return [
        row("asset", file, wanted[0]),
        ...opened.map((finding) => row(kind(finding), finding.subject, finding)),
      ];
    });
  byId("rows").replaceChildren(...rows);
  byId("more").hidden =
    matching.length <= mostRows && (report.assets[chosenAsset]?.findings.length ?? 0) <= mostRows;
}

/** @param {string} packed @returns {Promise<Picture>} */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).json();
}

async function showFinding() {
  const [index, place] = chosen();
  const asset = report.assets[index];
  listAssets();
  if (!asset) return;
  const finding = asset.findings[place];
  const { subject, check, value, budget, context, fix } = finding;
  byId("finding").replaceChildren(
    make("h2", "", badge(finding), ` ${asset.file}: ${subject}`),
    make("p", "", `${check} ${value}`, budget && `, budget ${budget}`, context && ` (${context})`),
    make("p", "fix", fix && `Try: ${fix}`),
  );
  if (shown.asset !== asset) {
    const picture = asset.picture ? await unpack(asset.picture) : undefined;
    if (chosen()[0] !== index) return;
    Object.assign(shown, { asset, picture });
  }
  const stage = shown.picture?.stages[finding.stage ?? 0];
  if (shown.stage !== stage) viewer?.show(stage);
  shown.stage = stage;
  const isPlaced = stage !== undefined && finding.stage !== null;
  viewer?.flyTo(isPlaced ? finding.point : null);

  const elsewhere = stage && !isPlaced ? "This finding's frame was left out." : "";
  byId("note").textContent = [stage?.label, elsewhere, asset.note].filter(Boolean).join(" ");
  byId("legend").hidden = !stage?.scale;
  const millimetres = Number((1000 * (stage?.scale ?? 0)).toPrecision(2));
  byId("least").textContent = `collider too small −${millimetres} mm`;
  byId("most").textContent = `+${millimetres} mm too large`;
  byId("charts").replaceChildren(...laneCharts(shown.picture?.lanes ?? [], finding.point));
}

byId("summary").append(...report.summary.map((line) => make("p", "", line)));
for (const key of FILTERS) {
  const values = new Set(
    report.assets.flatMap((asset) => asset.findings.map((finding) => finding[key])),
  );
  byId(key).append(...[...values].map((value) => new Option(value)));
}
byId("filters").addEventListener("input", listAssets);
byId("more").addEventListener("click", () => {
  mostRows += ROWS_AT_ONCE;
  listAssets();
});
for (const layer of /** @type {const} */ (["art", "collider"])) {
  field(layer).addEventListener("input", () => {
    if (viewer) viewer[layer].visible = field(layer).checked;
    viewer?.draw();
  });
}
addEventListener("hashchange", showFinding);
showFinding();
