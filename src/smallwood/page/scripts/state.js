// What the reader has chosen, filtered, sorted and unfolded. It is kept in the address, as
// #section?key=value&..., so that it outlasts a redraw, a reload and the back button, and can be sent as a link.

let state = new URLSearchParams();

function parsedAddress() {
  const [anchor, query] = location.hash.slice(1).split("?");
  return { anchor, query: new URLSearchParams(query) };
}

function addressOf(anchor) {
  return `#${anchor}${state.size ? `?${state}` : ""}`;
}

/** In a frame, a bare #section would be taken as a place in the page around it. */
function inFull(address) {
  return location.href.split("#")[0] + address;
}

/** The section at the top of the screen, and how far into it the reader is. */
function currentPlace() {
  const top = (section) => section.getBoundingClientRect().top;
  const sections = [...document.querySelectorAll("section")];
  const section = sections.findLast((section) => top(section) < innerHeight / 3) ?? sections[0];
  return { section: section.id, top: top(section) };
}

function returnTo({ section, top }) {
  scrollBy(0, document.getElementById(section)?.getBoundingClientRect().top - top);
}

function saveState() {
  const { anchor } = parsedAddress();
  history.replaceState(currentPlace(), "", inFull(anchor || state.size ? addressOf(anchor) : ""));
  for (const link of document.querySelectorAll("nav a")) link.href = addressOf(link.dataset.anchor);
}

/** An empty value is forgotten. */
function remember(key, value) {
  if ((state.get(key) ?? "") === String(value || "")) return;
  if (value) state.set(key, value);
  else state.delete(key);
  saveState();
}

/** A drop-down whose choice is remembered under `key`. Returns a function that gives the choice. */
function rememberedChoice(element, key, label, options, onChoose) {
  const current = () => (options.includes(state.get(key)) ? state.get(key) : options[0]);
  const onChange = (option) => {
    remember(key, option);
    onChoose();
  };
  element.append(dropDown(label, options, current(), onChange));
  return current;
}

/** Names a table or a fold among those of its section. Python's `Link` makes the same key. */
function keyOf(element, name) {
  return `${element.closest("section").id}/${name}`;
}
