// The leading estimator's precision against the direct one's, domain by domain.

widgets.cvBySample = (element, options, frames) => {
  const view = new View(options, frames);
  const chart = {
    kind: "scatter",
    title: "CV by sample size",
    x: { name: "respondents", label: "Respondents", format: "count", log: true },
    y: { name: "cv", label: "CV", format: "percent", log: true },
    series: "estimator",
  };
  showChart(element, chart, view.stacked(view.withDirect(view.lead), range(view.names.length), ["cv"]));
};

widgets.gainByDomain = (element, options, frames) => {
  const view = new View(options, frames);
  const { lead, direct, respondents } = view;
  const gain = divided(view.of(direct, "rmse"), view.of(lead, "rmse")).map((ratio) => ratio ** 2 || NaN);
  const cv = column(`CV of ${lead}`, view.of(lead, "cv"), "percent");
  new DataTable(element, {
    title: `Gain of ${lead} by domain`,
    named: view.labels.length,
    columns: [
      ...view.labels,
      cv,
      column(`CV of ${direct}`, view.of(direct, "cv"), "percent"),
      column("Gain", gain),
      respondents,
    ],
    largestFirst: cv,
    pageSize: 10,
    note: "A gain is very uncertain where the respondents are few.",
  });
};
