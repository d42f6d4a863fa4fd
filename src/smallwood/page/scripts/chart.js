// What all charts share: the caption, legend and download, the tip under the pointer, and redrawing to fit.

const DRAW = { scatter: drawScatter, lines: drawLines, bars: drawBars, dots: drawDots, boxes: drawBoxes };
const COLOURS = 10;

function ofSeries(series) {
  return { class: `series-${series % COLOURS}`, "data-series": series };
}

/** The options with the rows that can be drawn, and their series. */
function prepared(options, data) {
  const value = options.kind === "boxes" ? "p50" : options.x.name;
  const axes = [options.x, options.y].filter(({ format }) => format !== "text").map(({ name }) => name);
  const needed = ["scatter", "lines"].includes(options.kind) ? axes : [value];
  const rows = range(data[value].length).filter((row) => needed.every((name) => Number.isFinite(data[name][row])));
  const nameOf = (row) => (options.series ? data[options.series][row] : "");
  const seriesNames = distinct(rows.map(nameOf));
  return { ...options, data, value, rows, seriesNames, seriesOf: (row) => seriesNames.indexOf(nameOf(row)) };
}

/** The data as labelled columns, for the tip and the download. */
function chartColumns({ kind, x, y, data, bounds }) {
  return Object.entries(data).map(([name, values]) => {
    const axis = [x, y].find((axis) => axis.name === name);
    const isValue = BOX_COLUMNS.includes(name) || bounds?.includes(name);
    const format = isValue ? (kind === "lines" ? y : x).format : Array.isArray(values) || name === "points" ? "text" : "number";
    return { values, ...(axis ?? { label: capitalised(name), format }) };
  });
}

function isPicked(plot, series) {
  return !plot.picked?.size || plot.picked.has(series);
}

function fadeOthers(plot) {
  for (const group of plot.querySelectorAll("[data-series]")) {
    group.classList.toggle("faded", !isPicked(plot, Number(group.dataset.series)));
  }
}

/** Pressing a name picks its series out from the others. */
function legend({ seriesNames, series, y }, plot) {
  if (!series || series === y.name) return null;
  plot.picked = new Set();
  const entry = (name, position) => {
    const onclick = ({ target }) => {
      if (!plot.picked.delete(position)) plot.picked.add(position);
      target.ariaPressed = String(plot.picked.has(position));
      fadeOthers(plot);
    };
    const press = html("button", { type: "button", "aria-pressed": "false", title: "Pick out", onclick }, String(name));
    return html("li", ofSeries(position), press);
  };
  return html("ul", { class: "legend" }, seriesNames.map(entry));
}

function followPointer(image, tip, marks, columns) {
  image.onpointerleave = () => (tip.hidden = true);
  image.onpointermove = (event) => {
    const { left, top, width } = image.getBoundingClientRect();
    const distance = (mark) => Math.hypot(mark.x - event.clientX + left, mark.y - event.clientY + top);
    const nearest = marks().reduce((best, mark) => (distance(mark) < distance(best) ? mark : best));
    tip.hidden = distance(nearest) > 30;
    const entry = ({ label, values, format }) => html("div", {}, `${label}: ${formatted(values[nearest.row], format)}`);
    tip.replaceChildren(...columns.map(entry));
    tip.style.left = `${Math.max(0, Math.min(nearest.x + 10, width - tip.offsetWidth))}px`;
    tip.style.top = `${nearest.y + 12}px`;
  };
}

function showChart(element, options, data) {
  const chart = prepared(options, data);
  const columns = chartColumns(chart);
  const plot = html("div", { class: "plot" });
  const tools = html("span", { class: "tools" }, downloadButton(element, chart.title, columns, () => chart.rows));
  const caption = html("figcaption", {}, html("span", {}, chart.title), tools);
  const note = html("p", { class: "footnote" }, chart.note);
  element.replaceChildren(html("figure", { class: "chart", "data-name": chart.title, tabindex: -1 }, caption, legend(chart, plot), plot, note));
  if (!chart.rows.length) return plot.append(html("p", { class: "empty" }, "There are no figures to draw."));

  let drawnWidth = 0;
  plot.redraw = () => {
    const width = plot.clientWidth;
    if (!width || width === drawnWidth) return;
    drawnWidth = width;
    const { height, parts, marks } = DRAW[chart.kind](chart, width);
    const image = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": chart.title }, parts);
    const tip = html("div", { class: "tip", hidden: true });
    followPointer(image, tip, () => marks.filter(({ row }) => isPicked(plot, chart.seriesOf(row))), columns);
    plot.replaceChildren(image, tip);
    fadeOthers(plot);
  };
  plot.redraw();
}

function redrawCharts() {
  for (const plot of document.querySelectorAll(".plot")) plot.redraw?.();
}

widgets.chart = (element, options, { data }) => showChart(element, options, data);
