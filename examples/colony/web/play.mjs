// Serves the folder that holds the web build on loopback, plays the game in headless Chromium, and
// leaves screenshots there. `.ci/web` runs it: node play.mjs FOLDER CHROMIUM
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [folder, executablePath] = process.argv.slice(2);
const require = createRequire(resolve(folder, "node_modules"));
const { chromium } = require("playwright-core");

const server = createServer(require("sirv")(resolve(folder, "site"))).listen(0, "127.0.0.1");
await once(server, "listening");
const browser = await chromium.launch({
  executablePath,
  chromiumSandbox: process.getuid?.() !== 0,
  args: ["--enable-unsafe-swiftshader", "--disable-quic"],
});
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
page.setDefaultTimeout(120_000);
const errors = [];
page.on("pageerror", (error) => errors.push(error));
page.on("console", (message) => message.type() === "error" && errors.push(message.text()));

// Waits for a widget with this role, whose name, or else whose value, matches.
async function widget(role, text) {
  const found = await page.waitForFunction(
    ([role, text]) => widgets.find((own) => RegExp(role).test(own[0]) && RegExp(text).test(own[1] ?? own[2])),
    [role, text],
  );
  const [, , value, left, top, right, bottom] = await found.jsonValue();
  return { value, at: (x, y) => [left + x * (right - left), top + y * (bottom - top)] };
}

const frames = () => page.evaluate(async () => {
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
});

async function click(role, text, x = 0.5, y = 0.5) {
  await page.mouse.move(...(await widget(role, text)).at(x, y));
  await frames();
  // A slider must see the button held. Elsewhere, a slow frame before the release would make it a drag.
  const pressed = page.mouse.down();
  if (role === "Slider") await pressed.then(frames);
  await Promise.all([pressed, page.mouse.up()]);
  await frames();
}

async function enter(field, text) {
  await click("TextInput", field);
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
  await frames();
}

// Between points of the map, in fractions of its size.
async function drag(from, to, button = "left") {
  const map = await widget("Canvas", "Map");
  const middle = from.map((start, axis) => (start + to[axis]) / 2);
  for (const [point, action] of [[from, "down"], [middle], [to, "up"]]) {
    await page.mouse.move(...map.at(...point));
    await frames();
    await page.mouse[action]?.({ button });
  }
  await frames();
}

async function selectInBox() {
  await drag([0.3, 0.4], [0.45, 0.6]);
  return parseInt((await widget("Label", "^\\d+ selected")).value);
}

const step = async () => Number((await widget("Slider", "step")).value);
const health = async () => (await widget("TextInput", "Health")).value;
const shoot = (name) => page.screenshot({ path: resolve(folder, `${name}.png`) });

const fillStorage = () => page.evaluate(() => {
  for (let size = 1 << 23; size > 1; size >>= 1) {
    try { localStorage.setItem(size, "x".repeat(size)); } catch {}
  }
});

// While a file is on its way the page says so, and if it never comes, that too.
async function openOnBadLinks(address) {
  for (const file of ["**/colony.js", "**/*.wasm"]) {
    const tab = await browser.newPage();
    let hold;
    const held = new Promise((resolve) => (hold = resolve));
    await tab.route(file, hold);
    await tab.goto(address, { waitUntil: "commit" });
    await tab.getByText("Loading").waitFor();
    await (await held).abort();
    await tab.getByText("The game cannot be loaded").waitFor();
    await tab.close();
  }
}

try {
  await page.addInitScript(() => (globalThis.widgets = []));
  const address = `http://127.0.0.1:${server.address().port}/`;
  await openOnBadLinks(address);
  await page.goto(address);
  while ((await step()) < 12) await frames();
  assert.equal(await page.getByRole("status").count(), 0);
  // A key that is held goes down again and again.
  for (let repeat = 0; repeat < 2; repeat++) await page.keyboard.down("Space").then(frames);
  await page.keyboard.up("Space");
  await widget("Button", "Play");
  const paused = await step();

  const inBox = await selectInBox();
  assert(inBox > 100);
  await click("Canvas", "Map", 0.35, 0.5);
  await widget("Label", "^1 selected");

  const before = await health();
  await enter("Health", "lots");
  await widget("Label", "is not a whole number");
  assert.equal(await health(), before);
  await enter("Health", "9999");
  assert.equal(await health(), "9999");
  await shoot("edited");
  await fillStorage();
  await click("Button", "Save");
  assert.match((await widget("Label", "storage is full")).value, /^.{0,99}$/);
  await page.evaluate(() => localStorage.clear());
  await click("Button", "Save");
  await widget("Label", `Saved step ${paused}`);

  await click("Button", "Indexes");
  await click("Button|DisclosureTriangle", "^Roster");
  await click("Button", "Search");
  await widget("Label", "^\\d{4} found");
  await shoot("searched");

  await click("Slider", "step", 0.3);
  assert((await step()) < paused / 2);
  assert.equal(await health(), before);
  await shoot("rewound");

  await click("Button", "Load");
  await widget("Label", "Loaded");
  assert.deepEqual([await step(), await health()], [paused, "9999"]);

  const map = await widget("Canvas", "Map");
  await page.mouse.move(...map.at(0.375, 0.5));
  await page.mouse.wheel(0, -400);
  for (let wait = 0; wait < 10; wait++) await frames();
  const zoomed = await selectInBox();
  assert(zoomed > 0 && zoomed < inBox / 2, "zooming in leaves fewer units in the same box");
  const east = async () => Number((await widget("TextInput", "Pos")).value);
  const beforePanning = await east();
  await drag([0.5, 0.5], [0.3, 0.5], "right");
  await selectInBox();
  assert((await east()) > beforePanning, "panning brings the east into the same box");
  await page.mouse.click(...map.at(0.8, 0.2), { button: "right" });
  await widget("TextInput", "Order");
  await shoot("ordered");

  await click("Button", "Schedules");
  await click("Button", "Play");
  await widget("Label", "[1-9][\\d.]* ms");
  await shoot("timed");
  await page.keyboard.press("Space");
  for (const width of [1024, 390]) {
    await page.setViewportSize({ width, height: 800 });
    await page.waitForFunction((width) => widgets.some((one) => one[1] === "Map" && one[5] === width), width);
    await shoot(`width-${width}`);
  }
  await click("Button", "Inspector");
  await widget("Button", "Schedules");
  await shoot("unfolded");
  assert.deepEqual(errors, []);
  console.log(`The colony plays in Chromium. Its screenshots are in ${folder}.`);
} catch (error) {
  console.error(...errors, await page.evaluate(() => JSON.stringify(widgets.map((own) => own.slice(0, 3)))));
  await shoot("failed");
  throw error;
} finally {
  await browser.close();
  server.close();
}
