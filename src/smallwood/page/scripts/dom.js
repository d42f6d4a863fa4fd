// Building elements. The files of this folder are joined into one script and share its scope.
// Text only ever enters the page as a text node, so no label can become markup.

/** The functions that draw a block from data, by the name that Python calls them. */
const widgets = {};

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(label, onclick) {
  return html("button", { type: "button", onclick }, label);
}

function dropDown(label, options, chosen, onChoose, labels = options) {
  const select = html(
    "select",
    { "aria-label": label, onchange: () => onChoose(options[select.selectedIndex]) },
    options.map((option, position) => html("option", { selected: option === chosen }, labels[position])),
  );
  return html("label", { class: "choice" }, html("span", {}, label), select);
}

function range(length) {
  return Array.from({ length }, (_, position) => position);
}

function distinct(values) {
  return [...new Set(values)];
}
