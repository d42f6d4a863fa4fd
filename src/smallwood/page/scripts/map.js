// A map of areas coloured by class, beside a table of the same figures. maps.py has drawn the outlines.

const SHADES = 5;
const NAMED_AREAS = 20;
let mapsDrawn = 0;

/** Limits that put about as many of the ascending `sizes` in each class, with as few digits as tell them apart. */
function classLimits(sizes, classes) {
  const exact = distinct(range(classes - 1).map((step) => sizes[Math.floor(((step + 1) * sizes.length) / classes)]));
  const roundedTo = (digits) =>
    exact.map((limit) => {
      const unit = 10 ** (Math.floor(Math.log10(limit || 1)) + 1 - digits);
      return Number((Math.floor(limit / unit + 1e-9) * unit).toPrecision(digits));
    });
  const below = (limit) => sizes.findIndex((size) => size >= limit);
  const slack = Math.floor(sizes.length / 25);
  const fits = (limits) => limits.every((limit, step) => below(exact[step]) - below(limit) <= slack);
  return distinct([2, 3, 4].map(roundedTo).find(fits) ?? roundedTo(5)).filter((limit) => limit > sizes[0]);
}

/** Classes from `low` up to, but not including, `high`. Falls and rises get colours of their own. */
function mapClasses(values, format) {
  const sides = [values.filter((value) => value < 0), values.filter((value) => value >= 0)];
  const each = sides.every((side) => side.length) ? 3 : SHADES;
  const text = (limit) => tickText(limit, format);
  return sides.flatMap((side, isRise) => {
    if (!side.length) return [];
    const sizes = side.map(Math.abs).sort((a, b) => a - b);
    const limits = [0, ...classLimits(sizes, each), Infinity];
    const classes = limits.slice(1).map((outer, step) => {
      const inner = limits[step];
      const shade = limits.length === 2 ? 2 : Math.round((step * (SHADES - 1)) / (limits.length - 2));
      const [low, high] = isRise ? [inner, outer] : [-outer, -inner];
      const open = isRise ? `${text(low)} or more` : `${text(high)} or less`;
      return {
        holds: (value) => value >= 0 === Boolean(isRise) && Math.abs(value) >= inner && Math.abs(value) < outer,
        colour: `${isRise ? "rise" : "fall"}-${shade}`,
        label: outer === Infinity ? open : `${text(low)} to ${text(high)}`,
      };
    });
    return isRise ? classes : classes.reverse();
  });
}

function drawMap({ title }, measure, data, rows, shapes) {
  const rowOf = new Map(rows.map((row) => [data.area[row], row]));
  const drawn = shapes.area.map((code) => rowOf.get(code));
  const classes = mapClasses(drawn.map((row) => measure.values[row]).filter(Number.isFinite), measure.format);
  const hatching = `hatching-${mapsDrawn++}`;
  const special = {
    hidden: { colour: "withheld", label: "Hidden", fill: `url(#${hatching})` },
    none: { colour: "no-figure", label: "No figure" },
  };
  const classOf = (row) =>
    data.hidden[row] ? special.hidden : (classes.find((own) => own.holds(measure.values[row])) ?? special.none);
  const paths = drawn.map((row, shape) => {
    const { colour, fill } = classOf(row);
    const figure = data.hidden[row] || formatted(measure.values[row], measure.format);
    const tip = `${data.name[row] ?? shapes.area[shape]}: ${figure}`;
    return svg("path", { class: colour, fill, d: shapes.path[shape], "data-area": shapes.area[shape] }, svg("title", {}, tip));
  });
  const pattern = svg(
    "pattern",
    { id: hatching, width: 24, height: 24, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    svg("path", { d: "M0 0h24v24h-24z", fill: "white" }),
    svg("path", { d: "M0 0h7v24h-7z", fill: "#566170" }),
  );
  const nameAt = (row, shape) =>
    row != null && svg("text", { x: shapes.x[shape], y: shapes.y[shape] }, shortened(data.name[row], 110));
  const names = drawn.length <= NAMED_AREAS ? drawn.map(nameAt) : [];
  const viewBox = `0 0 ${shapes.width[0]} ${shapes.height[0]}`;
  const used = [...classes, ...Object.values(special)].filter((own) => drawn.some((row) => classOf(row) === own));
  const lost = rows.filter((row) => !drawn.includes(row)).map((row) => data.name[row]);
  const named = lost.length > 10 ? `${lost.slice(0, 10).join(", ")} and ${lost.length - 10} more` : lost.join(", ");
  return html(
    "figure",
    { class: "map", "data-name": title, tabindex: -1 },
    html("figcaption", {}, `${title}: ${measure.label}`),
    svg("svg", { viewBox, role: "img", "aria-label": `${title}: ${measure.label}` }, pattern, svg("g", {}, paths), names),
    html("ul", { class: "legend" }, used.map(({ colour, label }) => html("li", { class: colour }, label))),
    html("p", { class: "footnote" }, lost.length > 0 && `Not on the map, for lack of a boundary: ${named}.`),
  );
}

widgets.map = (element, options, { data, shapes }) => {
  const { by, heading } = options;
  const measures = withValues(options.measures, data);
  const [choices, panel] = [html("div", { class: "choices" }), html("div", { class: "row" })];
  element.append(choices, panel);
  const labels = measures.map(({ label }) => label);
  const shown = rememberedChoice(choices, "map of", "Map of", labels, draw);
  const part = by && rememberedChoice(choices, `map for ${by}`, by, distinct(data.part).sort(naturalOrder), draw);
  draw();

  function draw() {
    const rows = range(data.name.length).filter((row) => !by || data.part[row] === part());
    const table = html("div");
    panel.replaceChildren(drawMap(options, measures[labels.indexOf(shown())], data, rows, shapes), table);
    const all = [column(heading, data.name, "text"), ...measures, ...withValues(options.columns, data)];
    if (rows.some((row) => data.hidden[row])) all.push(column("Hidden", data.hidden, "text"));
    const columns = all.map((own) => ({ ...own, values: rows.map((row) => own.values[row]) }));
    new DataTable(table, { largestFirst: columns[1], title: by ? `Figures for ${part()}` : "Figures", name: "Mapped figures", columns });
  }
};
