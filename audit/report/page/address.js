// The page's state is in its address, so that a reload, the back button and a link all keep it:
// #file=…&subject=…&check=… names a finding, in this audit or a later one.

/** Each filter's field, and its key in the address. */
const FILTER_KEYS = { search: "search", verdict: "verdict", severity: "severity", check: "only" };

const readAddress = () => new URLSearchParams(location.hash.slice(1));

/** Of a finding, under the present filters. @param {Asset} asset @param {Finding} finding */
function addressOf({ file }, { subject, check, twin }) {
  return addressWith({ file, subject, check, n: twin ? String(twin + 1) : "" });
}

/** @param {Record<string, string>} changes an empty value removes its key */
function addressWith(changes) {
  const address = readAddress();
  for (const [key, value] of Object.entries(changes)) {
    if (value) address.set(key, value);
    else address.delete(key);
  }
  return `#${address}`;
}

/**
 * What the address names. If this audit has no such finding, the worst of its file or of all.
 * @param {Asset[]} assets
 * @returns {Choice | undefined}
 */
function chosenIn(assets) {
  const address = readAddress();
  const named = assets.find(({ file }) => file === address.get("file"));
  const found = named?.findings.find(
    ({ subject, check, twin }) =>
      subject === (address.get("subject") ?? "") &&
      check === (address.get("check") ?? "") &&
      twin + 1 === Number(address.get("n") ?? 1),
  );
  const asset = named ?? assets[0];
  const isGone = address.has("file") && !found;
  return asset && { asset, finding: found ?? asset.findings[0], isGone };
}

/** A filter is no step of its own in the history. */
function saveFilters() {
  const entries = Object.entries(FILTER_KEYS).map(([id, key]) => [key, field(id).value]);
  history.replaceState(null, "", addressWith(Object.fromEntries(entries)));
}

function restoreFilters() {
  const address = readAddress();
  for (const [id, key] of Object.entries(FILTER_KEYS)) {
    field(id).value = address.get(key) ?? "";
    // A later audit may lack the option that a link names.
    if (!field(id).value) field(id).value = "";
  }
}
