// The table of assets, with the findings of the chosen one.

const ROWS_AT_ONCE = 200;
const CHOICE_FILTERS = /** @type {const} */ (["verdict", "severity", "check"]);

class AssetList {
  /** @param {Asset[]} assets */
  constructor(assets) {
    this.assets = assets;
    this.mostRows = ROWS_AT_ONCE;
    for (const key of CHOICE_FILTERS) {
      const values = new Set(assets.flatMap(({ findings }) => findings.map((it) => it[key])));
      byId(key).append(...[...values].filter(Boolean).map((value) => new Option(value)));
    }
    byId("filters").addEventListener("input", () => {
      saveFilters();
      this.draw();
    });
    byId("more").addEventListener("click", () => {
      this.mostRows += ROWS_AT_ONCE;
      this.draw();
      if (byId("more").hidden) this.links().at(-1)?.focus();
    });
  }

  links() {
    return [...byId("rows").querySelectorAll("a")];
  }

  draw() {
    const chosen = chosenIn(this.assets);
    const search = field("search").value.toLowerCase();
    const filters = CHOICE_FILTERS.map((key) => ({ key, value: field(key).value }));
    /** @param {Asset} asset */
    const wantedIn = ({ file, findings }) =>
      findings.filter(
        (finding) =>
          [file, finding.subject].some((name) => name.toLowerCase().includes(search)) &&
          filters.every(({ key, value }) => !value || finding[key] === value),
      );
    const matching = this.assets.filter((asset) => wantedIn(asset).length > 0);

    let hasMore = matching.length > this.mostRows;
    const rows = [];
    for (const [place, asset] of matching.entries()) {
      const isOpen = asset === chosen?.asset;
      if (place >= this.mostRows && !isOpen) continue;
      const wanted = wantedIn(asset);
      const heading = assetRow(asset, wanted[0]);
      rows.push(heading);
      if (!isOpen) continue;
      // A file that was not judged has no findings to list.
      if (!wanted[0].check) markChosen(heading);
      hasMore ||= wanted.length > this.mostRows;
      for (const [rank, finding] of wanted.entries()) {
        const isChosen = finding === chosen.finding;
        if (!finding.check || (rank >= this.mostRows && !isChosen)) continue;
        const row = findingRow(asset, finding);
        rows.push(isChosen ? markChosen(row) : row);
      }
    }

    const focused = this.links().find((link) => link === document.activeElement)?.dataset.key;
    byId("rows").replaceChildren(...rows);
    this.links()
      .find((link) => link.dataset.key === focused)
      ?.focus({ preventScroll: true });
    byId("more").hidden = !hasMore;
    byId("empty").hidden = rows.length > 0;
  }
}

/**
 * Its badge is that of the whole asset, so that no filter makes a failing one look green.
 * @param {Asset} asset
 * @param {Finding} first the worst that the filters leave, which it shows and leads to
 */
function assetRow(asset, first) {
  const href = addressOf(asset, first);
  const [{ verdict, severity }] = asset.findings;
  return makeRow(
    "asset",
    { ...first, verdict, severity },
    asset.file,
    href,
    JSON.stringify([asset.file]),
  );
}

/** @param {Asset} asset @param {Finding} finding */
function findingRow(asset, finding) {
  const key = JSON.stringify([asset.file, finding.focus]);
  return makeRow("finding", finding, finding.subject, addressOf(asset, finding), key);
}

/**
 * @param {string} kind
 * @param {Finding} finding
 * @param {string} name
 * @param {string} href
 * @param {string} key tells its link again after the table is drawn anew
 */
function makeRow(kind, finding, name, href, key) {
  const link = Object.assign(make("a", "", ...breakable(name)), { href });
  link.dataset.key = key;
  const cells = [badge(finding), link, finding.check, finding.value];
  const row = make("tr", kind, ...cells.map((cell) => make("td", "", cell)));
  row.addEventListener("click", (event) => {
    if (event.target !== link) location.hash = href;
  });
  return row;
}

/** @param {HTMLElement} row */
function markChosen(row) {
  row.classList.add("chosen");
  row.querySelector("a")?.setAttribute("aria-current", "true");
  return row;
}

/** Lets a long path wrap at its slashes. @param {string} path */
function breakable(path) {
  return path.split(/(?<=\/)/).flatMap((part) => [part, make("wbr", "")]);
}
