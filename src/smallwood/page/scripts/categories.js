// Charts with a line for each category: bars, points with intervals, and box plots.

const BOX_COLUMNS = ["p5", "p25", "p50", "p75", "p95"];

/** `drawMark` gets a function from a column's name to its pixel in the row, the mark's y, the scale and the row. */
function categoryChart(chart, width, spanned, drawMark) {
  const { x, y, data, rows, reference } = chart;
  const categoryOf = (row) => data[y.name][row];
  const categories = distinct(rows.map(categoryOf));
  const labels = categories.map((category) => formatted(category, y.format));
  const lanes = chart.series === y.name ? 1 : chart.seriesNames.length;
  const lane = chart.kind === "dots" ? 9 : 14;
  const band = Math.max(22, lanes * lane + 9, Math.min(36, (0.5 * Math.min(width, 560)) / categories.length));
  const left = Math.min(marginFor(labels), width * 0.48);
  const box = { left, right: width - (chart.kind === "bars" ? 58 : 14), top: 4, bottom: 4 + band * categories.length };
  const scale = makeScale(x, [...spanned, reference], [box.left, box.right], 80);
  const middle = (position) => box.top + band * (position + 0.5);

  const stripe = (position) =>
    svg("rect", { class: "stripe", x: 0, y: middle(position) - band / 2, width: box.right, height: band });
  const marks = rows.map((row) => {
    const offset = lanes > 1 ? (chart.seriesOf(row) - (lanes - 1) / 2) * lane : 0;
    return { row, x: scale(data[chart.value][row]), y: middle(categories.indexOf(categoryOf(row))) + offset };
  });
  const shapes = marks.map((mark) => {
    const shape = drawMark((name) => scale(data[name][mark.row]), mark.y, scale, mark.row);
    return svg("g", ofSeries(chart.seriesOf(mark.row)), shape);
  });
  const parts = [
    ...range(categories.length).filter((position) => position % 2).map(stripe),
    bottomAxis(x, scale, box),
    ...labels.map((label, position) => leftLabel(box, middle(position), label)),
    ...shapes,
    reference != null && line("reference", scale(reference), box.top, scale(reference), box.bottom),
  ];
  return { height: box.bottom + AXIS_HEIGHT, marks, parts };
}

function valuesOf({ data, rows }, names) {
  return names.flatMap((name) => rows.map((row) => data[name][row]));
}

function bar(className, from, to, y) {
  return svg("rect", { class: className, x: Math.min(from, to), width: Math.abs(to - from), y: y - 6, height: 12 });
}

function drawBars(chart, width) {
  return categoryChart(chart, width, [0, ...valuesOf(chart, [chart.value])], (at, y, scale, row) => {
    const x = Math.max(scale(0), at(chart.value)) + 5;
    const value = chart.data[chart.value][row];
    const { format } = chart.x;
    const text = Math.abs(value) < 1e4 ? formatted(value, format) : tickText(Number(value.toPrecision(3)), format);
    return [bar("bar", scale(0), at(chart.value), y), svg("text", { class: "tick", x, y: y + 4 }, text)];
  });
}

function drawDots(chart, width) {
  const bounds = chart.bounds ?? [];
  const values = valuesOf(chart, [chart.value]);
  // One interval that reaches below zero would squeeze a log scale of positive estimates: it runs off the edge.
  const isPositive = chart.x.log && values.every((value) => value > 0);
  const ends = valuesOf(chart, bounds).filter((end) => !isPositive || end > extent(values)[0] / 10);
  return categoryChart(chart, width, [...values, ...ends], (at, y, scale) => {
    const [from, to] = bounds.map(at);
    const isCut = Number.isFinite(to) && !(from >= scale.start);
    return [
      Number.isFinite(to) && line("interval", isCut ? scale.start : from, y, to, y),
      isCut && svg("path", { class: "interval", d: `M${scale.start + 4} ${y - 3}l-4 3l4 3` }),
      svg("circle", { class: "dot", cx: at(chart.value), cy: y, r: 3.2 }),
    ];
  });
}

function drawBoxes(chart, width) {
  return categoryChart(chart, width, valuesOf(chart, BOX_COLUMNS), (at, y) => [
    line("interval", at("p5"), y, at("p25"), y),
    line("interval", at("p75"), y, at("p95"), y),
    bar("box", at("p25"), at("p75"), y),
    line("median", at("p50"), y - 6, at("p50"), y + 6),
  ]);
}
