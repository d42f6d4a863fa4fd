// The leading estimator's figures against earlier ones, domain by domain.

widgets.revisions = (element, options, frames) => {
  const view = new View(options, frames);
  const { word } = options;
  const [now, previous] = [view.of(view.lead, "estimate"), frames.previous.estimate];
  const difference = view.difference(now, previous);
  const [chart, table] = [html("div"), html("div")];
  element.append(chart, table);

  const x = { name: "previous", label: "Previous estimate", format: view.format, log: !view.isChange };
  const y = { name: "difference", label: word, format: "percent", log: difference.some((share) => share > 2) };
  const data = { domain: view.names, previous, difference };
  showChart(chart, { kind: "scatter", title: `${word} against the previous estimate`, x, y, reference: 0 }, data);

  const distance = now.map((value, row) => Math.abs(value - previous[row]));
  const size = column("Size, over the RMSE", divided(distance, view.of(view.lead, "rmse")));
  const relative = column(word, difference, "percent");
  const isRevision = word === "Revision";
  const levels = [column("Previous", previous, view.format), column("Now", now, view.format)];
  new DataTable(table, {
    title: `${word}s by domain`,
    named: view.labels.length,
    columns: [...view.labels, ...levels, relative, ...(isRevision ? [size] : [])],
    largestFirst: isRevision ? size : relative,
    pageSize: 10,
  });
};
