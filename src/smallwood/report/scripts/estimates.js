// One estimator's figures by domain, and a chart of the intervals of the rows on show.

const CHARTED_DOMAINS = 20;

function showIntervals(element, view, estimators, rows) {
  const data = view.stacked(estimators, rows.slice(0, CHARTED_DOMAINS), ["estimate", "lower", "upper"]);
  const label = view.isChange ? "Change" : "Estimate";
  const log = !view.isChange && data.estimate.every((value) => !(value <= 0));
  const options = {
    kind: "dots",
    title: `${label}s with 95% intervals`,
    x: { name: "estimate", label, format: view.format, log },
    y: { name: "domain", label: "Domain", format: "text" },
    series: "estimator",
    bounds: ["lower", "upper"],
    reference: view.isChange ? 0 : null,
    note: rows.length > CHARTED_DOMAINS ? `The first ${CHARTED_DOMAINS} rows of the table.` : "",
  };
  showChart(element, options, data);
}

function intervalColumns(view, estimator) {
  const of = (label, measure) => column(label, view.of(estimator, measure), view.format);
  return [of("95% lower", "lower"), of("95% upper", "upper"), of("RMSE", "rmse")];
}

widgets.domainEstimates = (element, options, frames) => {
  const view = new View(options, frames);
  const [table, chart] = [html("div"), html("div")];
  const estimator = rememberedChoice(element, "estimates of", "Estimator", view.estimators, draw);
  element.append(table, chart);
  draw();

  function draw() {
    const estimate = column("Estimate", view.of(estimator(), "estimate"), view.format);
    const raised = view.published("Published RMSE", "rmse", view.format);
    const note =
      `Grade and status are those of ${view.lead}. ` +
      (raised ? "Where an error is raised to protect respondents, the published one stands beside it. " : "") +
      "The published files round all figures.";
    new DataTable(table, {
      title: `Estimates by ${estimator()}`,
      name: "Estimates",
      named: view.labels.length,
      columns: [
        ...view.labels,
        estimate,
        column("CV", view.of(estimator(), "cv"), "percent"),
        view.published("Published CV", "cv", "percent"),
        view.published("Grade", "grade", "text"),
        view.published("Status", "status", "text"),
        ...intervalColumns(view, estimator()),
        raised,
        view.respondents,
        column("Frame units", view.population, "count"),
        column("Flags", view.of(estimator(), "flags"), "text"),
      ].filter(Boolean),
      largestFirst: estimate,
      note,
      onShow: (rows) => showIntervals(chart, view, view.withDirect(estimator()), rows),
    });
  }
};

widgets.domainChanges = (element, options, frames) => {
  const view = new View(options, frames);
  const [table, chart] = [html("div"), html("div")];
  element.append(table, chart);
  const change = column("Change", view.of(view.lead, "estimate"), "percent");
  const rmse = view.of(view.lead, "rmse");
  const verdict = (flags, row) => (isMissing(rmse[row]) ? null : flags.includes("significant") ? "yes" : "no");
  const significant = column("Significant", view.of(view.lead, "flags").map(verdict), "text");
  const errors = [...intervalColumns(view, view.lead), view.published("Published RMSE", "rmse", "percent")];
  const status = view.published("Status", "status", "text");
  new DataTable(table, {
    title: `Changes by ${view.lead}`,
    name: "Changes",
    named: view.labels.length,
    columns: [...view.labels, change, ...errors, significant, status].filter(Boolean),
    largestFirst: change,
    onShow: (rows) => showIntervals(chart, view, [view.lead], rows),
  });
};
