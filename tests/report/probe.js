// Goes first in a report, uses the page as a reader would, and leaves what it saw in the console.

const problems = [];
addEventListener("error", (event) => problems.push(event.message), true);
addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
console.error = (...parts) => problems.push(parts.join(" "));

async function until(isDone) {
  for (let tries = 0; tries < 400 && !isDone(); tries++) {
    await new Promise((resume) => setTimeout(resume, 25));
  }
}

function colours() {
  const copy = new OffscreenCanvas(160, 160).getContext("2d");
  copy.drawImage(document.querySelector("canvas"), 0, 0, 160, 160);
  const { data } = copy.getImageData(0, 0, 160, 160);
  const pixels = Array.from({ length: 160 * 160 }, (_, index) => data.subarray(4 * index, 4 * index + 3));
  return {
    drawn: pixels.filter(([red]) => red > 60).length,
    red: pixels.filter(([red, green]) => red > 110 && green < 0.6 * red).length,
  };
}

addEventListener("load", async () => {
  const text = (selector) => document.querySelector(selector).textContent;
  const assets = [];
  for (let place = 0; place < report.assets.length; place++) {
    document.querySelectorAll("tr.asset")[place].click();
    await until(() => shown.asset === report.assets[place]);
    const charts = document.querySelectorAll("#charts path[d^=M]").length;
    assets.push({ heading: text("#finding h2"), chosen: text("tr.chosen"), note: text("#note"), charts, ...colours() });
  }
  const filter = document.querySelector("#check");
  filter.value = "clipping";
  filter.dispatchEvent(new Event("input", { bubbles: true }));
  const filtered = document.querySelectorAll("tr.asset").length;
  const requests = performance.getEntriesByType("resource").length;
  console.log(`SEEN ${btoa(JSON.stringify({ problems, requests, images: document.images.length, assets, filtered }))} `);
});
