// One estimator's figures by domain, and a chart of the intervals of the rows on show.

const CHARTED_DOMAINS = 20;

function showIntervals(element, view, estimator, rows) {
  const data = view.stacked(view.withDirect(estimator), rows.slice(0, CHARTED_DOMAINS), ["estimate", "lower", "upper"]);
  const options = {
    kind: "dots",
    title: "Estimates with 95% intervals",
    x: { name: "estimate", label: "Estimate", format: "number", log: data.estimate.every((value) => !(value <= 0)) },
    y: { name: "domain", label: "Domain", format: "text" },
    series: "estimator",
    bounds: ["lower", "upper"],
    note: rows.length > CHARTED_DOMAINS ? `The first ${CHARTED_DOMAINS} rows of the table.` : "",
  };
  showChart(element, options, data);
}

widgets.domainEstimates = (element, options, frames) => {
  const view = new View(options, frames);
  const [table, chart] = [html("div"), html("div")];
  const estimator = rememberedChoice(element, "estimates of", "Estimator", view.estimators, draw);
  element.append(table, chart);
  draw();

  function draw() {
    const of = (measure) => view.of(estimator(), measure);
    const estimate = column("Estimate", of("estimate"));
    new DataTable(table, {
      title: `Estimates by ${estimator()}`,
      name: "Estimates",
      columns: [
        ...view.labels,
        estimate,
        column("95% lower", of("lower")),
        column("95% upper", of("upper")),
        column("RMSE", of("rmse")),
        column("CV", of("cv"), "percent"),
        view.respondents,
        column("Frame units", view.population, "count"),
        column("Flags", of("flags"), "text"),
      ],
      largestFirst: estimate,
      onShow: (rows) => showIntervals(chart, view, estimator(), rows),
    });
  }
};
