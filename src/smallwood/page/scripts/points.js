// Charts with two numeric axes: scatter plots and lines.

function pointAxes(chart, width) {
  const { x, y, reference, bounds, data, rows } = chart;
  const height = Math.min(360, Math.max(230, width * 0.62, chart.nameMargin && 28 * chart.seriesNames.length + 90));
  let [xs, ys] = [x, y].map((axis) => rows.map((row) => data[axis.name][row]));
  ys = [...ys, ...valuesOf(chart, bounds ?? []).filter((end) => !y.log || end > 0)];
  if (reference === "diagonal") xs = ys = [...xs, ...ys, ...(x.span ?? []), ...(y.span ?? [])];
  else if (reference != null) ys = [...ys, reference];
  const box = { right: width - 14 - chart.nameMargin, top: 24, bottom: height - AXIS_HEIGHT };
  const yScale = makeScale(y, ys, [box.bottom, box.top], 44);
  box.left = marginFor(yScale.ticks.map((tick) => tickText(tick, y.format)));
  const across = [box.left, box.right];
  const xScale = x.format === "text" ? textScale(data[x.name], across) : makeScale(x, xs, across, 80);
  const parts = [leftAxis(y, yScale, box), bottomAxis(x, xScale, box)];
  if (reference === "diagonal") parts.push(line("reference", box.left, box.bottom, box.right, box.top));
  else if (reference != null) parts.push(line("reference", box.left, yScale(reference), box.right, yScale(reference)));
  return { height, parts, xScale, yScale };
}

function pointChart(chart, width, drawSeries) {
  const { x, y, data, rows } = chart;
  const { height, parts, xScale, yScale } = pointAxes(chart, width);
  const marks = rows.map((row) => ({ row, x: xScale(data[x.name][row]), y: yScale(data[y.name][row]) }));
  const paths = chart.seriesNames.map((_, series) => {
    const own = marks.filter(({ row }) => chart.seriesOf(row) === series);
    return svg("g", ofSeries(series), drawSeries(own, yScale));
  });
  return { height, marks, parts: [...parts, ...paths] };
}

function pixel({ x, y }) {
  return `${x.toFixed(1)} ${y.toFixed(1)}`;
}

/** Points as strokes of no length, many to a path: thousands of circles would slow the page. */
function dotPaths(marks, className) {
  const paths = Math.min(marks.length, 24);
  return range(paths).map((path) => {
    const own = marks.filter((_, position) => position % paths === path);
    return svg("path", { class: className, d: own.map((mark) => `M${pixel(mark)}h0`).join("") });
  });
}

function drawScatter(chart, width) {
  return pointChart({ ...chart, nameMargin: 0 }, width, (marks) => dotPaths(marks, chart.rows.length > 300 ? "points many" : "points"));
}

/** The area between the `bounds`. An end that a log scale can't show runs to the axis. */
function band({ bounds, data }, marks, yScale) {
  const known = marks.filter(({ row }) => bounds.every((name) => Number.isFinite(data[name][row])));
  const edge = (name) => known.map(({ x, row }) => ({ x, y: Math.min(yScale(data[name][row]) || Infinity, yScale.start) }));
  const outline = [...edge(bounds[0]), ...edge(bounds[1]).reverse()];
  return known.length > 0 && svg("path", { class: "band", d: `M${outline.map(pixel).join("L")}z` });
}

/** Each series' name beside the end of its line, moved up as far as it takes to clear the next. */
function endLabels(chart, marks, x) {
  const ends = chart.seriesNames.map((name, series) => {
    const own = marks.filter(({ row }) => chart.seriesOf(row) === series);
    return { name, series, y: own.reduce((last, mark) => (mark.x > last.x ? mark : last)).y };
  });
  let below = Infinity;
  return ends.sort((a, b) => b.y - a.y).map(({ name, series, y }, position) => {
    below = Math.min(Math.max(y, 13 * (ends.length - position)), below - 13);
    const text = svg("text", { x, y: below + 4, fill: "currentColor" }, shortened(String(name), chart.nameMargin));
    return svg("g", ofSeries(series), text);
  });
}

function drawLines(options, width) {
  // Colours alone don't tell many lines apart.
  const isCrowded = options.seriesNames.length > 4 && options.seriesNames.length <= 12;
  const chart = { ...options, nameMargin: isCrowded ? Math.min(width / 4, marginFor(options.seriesNames)) : 0 };
  const drawn = pointChart(chart, width, (unordered, yScale) => {
    const marks = unordered.toSorted((a, b) => a.x - b.x);
    return [
      chart.bounds && band(chart, marks, yScale),
      svg("path", { class: "curve", d: `M${marks.map(pixel).join("L")}` }),
      ...(marks.length <= 30 ? dotPaths(marks, "points knots") : []),
    ];
  });
  if (isCrowded) drawn.parts.push(...endLabels(chart, drawn.marks, width - chart.nameMargin - 8));
  return drawn;
}
