// Brings the page to life: shows each switch's chosen option, draws the widgets in it, and follows links.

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
  const [options, labels] = ["option", "label"].map((name) => templatesOf(element).map((own) => own.dataset[name]));
  return dropDown(capitalised(key), options, shown, (option) => choose(key, option), labels);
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
  const template = templates.find(({ dataset }) => dataset.option === state.get(key)) ?? templates[0];
  if (!template || template.dataset.option === element.dataset.shown) return;
  Object.assign(element.dataset, { shown: template.dataset.option, label: template.dataset.label });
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
  const loaded = Object.fromEntries(await Promise.all(loading));
  if (!element.isConnected) return;
  element.replaceChildren();
  widgets[name](element, options, loaded);
}

function foldKey(details) {
  return keyOf(details, details.firstElementChild.textContent);
}

/** Draws what lies in `root` afresh. What lies in a switch is drawn by that switch. */
function activate(root) {
  const isOwn = (element) => element.parentElement.closest(".switch") === root.closest(".switch");
  const own = (selector) => [...root.querySelectorAll(selector)].filter(isOwn);
  const [switches, drawn] = [own(".switch"), own(".widget")];
  for (const details of own("details")) details.open = state.has(foldKey(details));
  for (const element of switches) delete element.dataset.shown;
  return Promise.all([...switches.map(showOption), ...drawn.map(drawWidget)]);
}

/** The toolbar offers what the switches on show can choose from, and each heading says what was chosen. */
function showChoices() {
  const focused = document.activeElement.closest(".toolbar > [data-key]");
  for (const slot of toolbarSlots()) {
    const offered = switchesOf(slot.dataset.key);
    const most = offered.find((own) => offered.every((other) => templatesOf(other).length <= templatesOf(own).length));
    if (slot !== focused || !most) slot.replaceChildren(most ? switchControl(most) : "");
    else slot.querySelector("select").selectedIndex = switchControl(most).querySelector("select").selectedIndex;
  }
  for (const section of document.querySelectorAll("section")) {
    const shown = toolbarSlots().map((slot) => switchesOf(slot.dataset.key, section)[0]?.dataset.label);
    section.querySelector(".scope").textContent = shown.filter(Boolean).join(" · ");
  }
}

function refit() {
  redrawCharts();
  for (const table of dataTables()) table.pinNames();
  keepHeadingsInView();
}

/** `arrive` scrolls, once the page has its final height. */
async function whileBusy(work, arrive) {
  document.body.ariaBusy = String(++drawing > 0);
  const done = work();
  showChoices();
  await done;
  refit();
  arrive();
  saveState();
  document.body.ariaBusy = String(--drawing > 0);
}

function choose(key, option) {
  remember(key, option);
  const place = currentPlace();
  const redraw = (element) => holdingHeight(element, () => showOption(element));
  return whileBusy(() => Promise.all(switchesOf(key).map(redraw)), () => returnTo(place));
}

/** Scrolls to a section, or to the table, chart or map of that `name` in it, with its folds opened. */
function reveal(section, name) {
  const figure = [...section.querySelectorAll("figure")].find(({ dataset }) => name && dataset.name === name);
  for (let fold = figure?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  refit();
  (figure ?? section).scrollIntoView();
  (figure ?? section).focus({ preventScroll: true });
}

/** A place that was visited before comes back as it was left. A new link adds its settings to the reader's. */
function followAddress() {
  const { anchor, query } = parsedAddress();
  const place = history.state;
  const name = query.get("show");
  const before = String(state);
  query.delete("show");
  const isReplaced = (key) => place || query.has(key) || (name && key.startsWith(`${anchor}/${name}`));
  state = new URLSearchParams([...[...state].filter(([key]) => !isReplaced(key)), ...query]);
  const section = [...document.querySelectorAll("section")].find(({ id }) => encodeURI(id) === anchor);
  const isCurrent = document.body.ariaBusy && String(state) === before;
  const arrive = () => (place ? returnTo(place) : section && reveal(section, name));
  return whileBusy(() => isCurrent || activate(document.body), arrive);
}

function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  saveState();
  history.pushState(null, "", inFull(link.getAttribute("href")));
  followAddress();
}

/** On paper the banner marks each page, and charts are redrawn so that their text keeps its size. */
function fitTo(isPaper) {
  const banner = document.querySelector(".banner")?.textContent ?? "";
  document.documentElement.style.setProperty("--banner", JSON.stringify(banner));
  document.body.classList.toggle("paper", isPaper);
  for (const table of dataTables()) table.fitTo(isPaper);
  redrawCharts();
}

function noteFold({ target }) {
  if (target.isConnected) remember(foldKey(target), target.open && "open");
  refit();
}

history.scrollRestoration = "manual";
addEventListener("beforeprint", () => fitTo(true));
addEventListener("afterprint", () => fitTo(false));
addEventListener("resize", () => document.body.classList.contains("paper") || refit());
addEventListener("scroll", keepHeadingsInView);
addEventListener("scrollend", () => drawing || saveState());
addEventListener("popstate", followAddress);
addEventListener("click", followLink);
document.addEventListener("toggle", noteFold, true);
// A microtask waits for the rest of the script, which may define further widgets.
queueMicrotask(followAddress);
