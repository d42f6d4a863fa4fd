// A map of areas coloured by class, beside a table of the same figures. maps.py has drawn the outlines.

const SHADES = 5;
const NAMED_AREAS = 20;
let mapsDrawn = 0;

/** Classes of about equally many values, each named by its least and greatest. Falls get colours of their own. */
function mapClasses(values, format) {
  const ascending = values.toSorted((a, b) => a - b);
  const sides = { fall: ascending.filter((value) => value < 0).reverse(), rise: ascending.filter((value) => value >= 0) };
  const wanted = sides.fall.length && sides.rise.length ? 3 : SHADES;
  const text = (value) => (format === "percent" ? formatted(value, format) : tickText(Number(value.toPrecision(4))));
  const classes = Object.entries(sides).flatMap(([side, own]) => {
    // Equal values share the class of the first of them.
    const groups = [...Map.groupBy(own, (value) => Math.floor((own.indexOf(value) * wanted) / own.length)).values()];
    return groups.map((members, step) => {
      const shade = groups.length === 1 ? 2 : Math.round((step * (SHADES - 1)) / (groups.length - 1));
      const [low, high] = extent(members);
      return { low, high, colour: `${side}-${shade}`, label: distinct([text(low), text(high)]).join(" to ") };
    });
  });
  return classes.sort((a, b) => a.low - b.low);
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
  const holding = (value) => classes.find(({ low, high }) => low <= value && value <= high) ?? special.none;
  const classOf = (row) => (data.hidden[row] ? special.hidden : holding(measure.values[row]));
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
    svg("path", { d: "M0 0h6v24h-6z", fill: "#b4bcc7" }),
  );
  const nameAt = (row, shape) =>
    row != null && svg("text", { x: shapes.x[shape], y: shapes.y[shape] }, shortened(data.name[row], 110));
  const names = drawn.length <= NAMED_AREAS ? drawn.map(nameAt) : [];
  const viewBox = `0 0 ${shapes.width[0]} ${shapes.height[0]}`;
  const used = [...classes, ...Object.values(special)].filter((own) => drawn.some((row) => classOf(row) === own));
  const areas = new Set(shapes.area);
  const lost = rows.filter((row) => !areas.has(data.area[row])).map((row) => data.name[row]);
  const named = lost.length > 10 ? `${lost.slice(0, 10).join(", ")} and ${lost.length - 10} more` : lost.join(", ");
  return html(
    "figure",
    { class: "map", "data-name": title, tabindex: -1 },
    html("figcaption", {}, `${title} · ${measure.label}`),
    svg("svg", { viewBox, role: "img", "aria-label": `${title} · ${measure.label}` }, pattern, svg("g", {}, paths), names),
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
