// The leading estimator's figures against the previous round's, domain by domain.

widgets.revisions = (element, options, frames) => {
  const view = new View(options, frames);
  const [now, previous] = [view.of(view.lead, "estimate"), frames.previous.estimate];
  const change = relativeChange(now, previous);
  const error = view.of(view.lead, "rmse").map((rmse, row) => Math.hypot(rmse, frames.previous.rmse[row]));
  const standardised = divided(now.map((value, row) => value - previous[row]), error);
  const [chart, table] = [html("div"), html("div")];
  element.append(chart, table);

  const x = { name: "previous", label: "Previous estimate", format: "number", log: true };
  const y = { name: "change", label: "Change", format: "percent", log: change.some((share) => share > 2) };
  const data = { domain: view.names, previous, change };
  showChart(chart, { kind: "scatter", title: "Change by size of domain", x, y, reference: 0 }, data);

  const size = column("Absolute change over its error", standardised.map(Math.abs));
  new DataTable(table, {
    title: "Changes by domain",
    columns: [...view.labels, column("Previous", previous), column("Now", now), column("Change", change, "percent"), size],
    largestFirst: size,
    pageSize: 10,
  });
};
