// Goes first in a report. `probe(steps)` uses the page as a reader would, and leaves what it saw in the console.

const problems = [];
addEventListener("error", (event) => problems.push(event.message), true);
addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
console.error = (...parts) => problems.push(parts.join(" "));

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const text = (selector) => one(selector).textContent;
const pause = () => new Promise((resume) => setTimeout(resume, 25));

/** Until the page shows what its address names, and the camera is at rest. */
async function settled() {
  do await pause();
  while (shown.finding !== chosenIn(report.assets).finding || viewer.flight);
  await new Promise(requestAnimationFrame);
}

async function click(element) {
  element.focus();
  element.click();
  await settled();
}

/** The link of the first row that has all these words. */
function link(kind, ...words) {
  const row = all(`tr.${kind}`).find((it) => words.every((word) => it.textContent.includes(word)));
  return row.querySelector("a");
}

async function filter(id, value) {
  one(id).value = value;
  one(id).dispatchEvent(new Event("input", { bubbles: true }));
  await settled();
}

/** How many of the view's pixels are of each kind. */
function pixels() {
  const side = 200;
  const copy = new OffscreenCanvas(side, side).getContext("2d");
  copy.drawImage(one("canvas"), 0, 0, side, side);
  const { data } = copy.getImageData(0, 0, side, side);
  const counts = { drawn: 0, onBorder: 0, red: 0, orange: 0, yellow: 0, violet: 0 };
  const hues = new Map();
  for (let index = 0; index < side * side; index++) {
    const [red, green, blue] = data.subarray(4 * index);
    if (Math.max(red, green, blue) < 60) continue;
    counts.drawn++;
    counts.onBorder += [index % side, Math.floor(index / side)].some((at) => at % (side - 1) === 0);
    const { h, s } = new THREE.Color(red / 255, green / 255, blue / 255).getHSL({});
    if (s < 0.25) continue;
    const hue = 360 * h;
    counts.red += hue < 12 || hue > 350;
    counts.orange += hue > 22 && hue < 40;
    counts.yellow += hue > 42 && hue < 56;
    counts.violet += hue > 270 && hue < 310;
    hues.set(Math.floor(hue / 30), (hues.get(Math.floor(hue / 30)) ?? 0) + 1);
  }
  return { ...counts, hues: [...hues.values()].filter((count) => count > 20).length };
}

function probe(steps) {
  addEventListener("load", async () => {
    const seen = await settled()
      .then(steps)
      .catch((error) => problems.push(error.stack));
    problems.push(...performance.getEntriesByType("resource").map(({ name }) => name));
    problems.push(...[...document.images].map(({ src }) => src));
    const bytes = new TextEncoder().encode(JSON.stringify({ problems, seen }));
    console.log(`SEEN ${btoa(String.fromCharCode(...bytes))} `);
  });
}
