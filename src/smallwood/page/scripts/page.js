// Brings the page to life: shows each switch's chosen option, and draws the widgets in it.

const chosen = new Map();
let drawing = 0;

function switchesOf(key, root = document) {
  return [...root.querySelectorAll(".switch")].filter((element) => element.dataset.key === key);
}

function templatesOf(element) {
  return [...element.querySelectorAll(":scope > template")];
}

function toolbarSlots() {
  return [...document.querySelectorAll(".toolbar > [data-key]")];
}

/** The options under which `element` is shown, outermost first. */
function scopeOf(element) {
  const around = element.parentElement?.closest(".switch");
  return around ? [...scopeOf(around), around.dataset.shown] : [];
}

function switchControl(element) {
  const { key, shown } = element.dataset;
  const options = templatesOf(element).map((template) => template.dataset.option);
  return dropDown(capitalised(key), options, shown, (option) => choose(key, option));
}

/** Keeps `element` from collapsing while it is redrawn, which would make the page jump. */
async function holdingHeight(element, work) {
  element.style.minHeight = `${element.offsetHeight}px`;
  await work();
  element.style.minHeight = "";
}

async function showOption(element) {
  const templates = templatesOf(element);
  const { key } = element.dataset;
  const template = templates.find(({ dataset }) => dataset.option === chosen.get(key)) ?? templates[0];
  if (!template || template.dataset.option === element.dataset.shown) return;
  element.dataset.shown = template.dataset.option;
  if (!element.panel) {
    if (!toolbarSlots().some((slot) => slot.dataset.key === key)) element.append(switchControl(element));
    element.panel = element.appendChild(html("div"));
  }
  const select = element.querySelector(":scope > .choice select");
  if (select) select.selectedIndex = templates.indexOf(template);
  element.panel.replaceChildren(template.content.cloneNode(true));
  await activate(element.panel);
}

async function drawWidget(element) {
  const { name, options, frames } = JSON.parse(element.dataset.call);
  const loading = Object.entries(frames).map(async ([name, key]) => [name, await loadFrame(key)]);
  widgets[name](element, options, Object.fromEntries(await Promise.all(loading)));
}

function activate(root) {
  const [switches, drawn] = [".switch", ".widget"].map((selector) => [...root.querySelectorAll(selector)]);
  return Promise.all([...switches.map(showOption), ...drawn.map(drawWidget)]);
}

/** The toolbar offers what the switches on show can choose from, and each heading says what was chosen. */
function showChoices() {
  const focused = document.activeElement.closest(".toolbar > [data-key]");
  for (const slot of toolbarSlots()) {
    const [first] = switchesOf(slot.dataset.key);
    if (slot !== focused) slot.replaceChildren(first ? switchControl(first) : "");
  }
  for (const section of document.querySelectorAll("section")) {
    const shown = toolbarSlots().map((slot) => switchesOf(slot.dataset.key, section)[0]?.dataset.shown);
    section.querySelector(".scope").textContent = shown.filter(Boolean).join(" · ");
  }
}

async function whileBusy(work) {
  document.body.ariaBusy = String(++drawing > 0);
  const done = work();
  showChoices();
  await done;
  redrawCharts();
  document.body.ariaBusy = String(--drawing > 0);
}

function choose(key, option) {
  chosen.set(key, option);
  const redraw = (element) => holdingHeight(element, () => showOption(element));
  return whileBusy(() => Promise.all(switchesOf(key).map(redraw)));
}

/** On paper the banner marks each page, and charts are redrawn so that their text keeps its size. */
function fitTo(isPaper) {
  const banner = document.querySelector(".banner")?.textContent ?? "";
  document.documentElement.style.setProperty("--banner", JSON.stringify(banner));
  document.body.classList.toggle("paper", isPaper);
  for (const body of document.querySelectorAll("tbody")) body.fitTo?.(isPaper);
  redrawCharts();
}

addEventListener("beforeprint", () => fitTo(true));
addEventListener("afterprint", () => fitTo(false));
addEventListener("resize", () => document.body.classList.contains("paper") || redrawCharts());
document.addEventListener("toggle", redrawCharts, true);
// A microtask waits for the rest of the script, which may define further widgets.
queueMicrotask(() => whileBusy(() => activate(document)));
