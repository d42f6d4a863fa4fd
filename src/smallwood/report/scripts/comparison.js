// Estimators against each other, domain by domain.

widgets.oneAgainstAnother = (element, options, frames) => {
  const view = new View(options, frames);
  const others = distinct([view.direct, ...view.estimators].filter((name) => name && name !== view.lead));
  const [chart, choices] = [html("div"), html("div", { class: "choices" })];
  const y = rememberedChoice(choices, "plot of", "Plot", view.estimators, draw);
  const x = rememberedChoice(choices, "plot against", "against", [...others, view.lead], draw);
  element.append(chart, choices);
  draw();

  function draw() {
    const axis = (name, label) => ({ name, label, format: view.format, log: !view.isChange });
    const title = `Domains: ${y()} against ${x()}`;
    const data = { domain: view.names, x: view.of(x(), "estimate"), y: view.of(y(), "estimate") };
    showChart(chart, { kind: "scatter", title, x: axis("x", x()), y: axis("y", y()), reference: "diagonal" }, data);
  }
};

widgets.sideBySide = (element, options, frames) => {
  const view = new View(options, frames);
  const fromLead = (name) => view.difference(view.of(name, "estimate"), view.of(view.lead, "estimate"));
  const measures = {
    Estimate: (name) => column(name, view.of(name, "estimate"), view.format),
    [`Difference from ${view.lead}`]: (name) => column(name, fromLead(name), "percent"),
    CV: (name) => column(name, view.of(name, "cv"), "percent"),
    RMSE: (name) => column(name, view.of(name, "rmse"), view.format),
  };
  const measure = rememberedChoice(element, "side by side", "Show", Object.keys(measures), draw);
  const table = element.appendChild(html("div"));
  draw();

  function draw() {
    const columns = [...view.labels, view.respondents, ...view.estimators.map(measures[measure()])];
    const title = `${measure()}, estimators side by side`;
    const named = view.labels.length;
    new DataTable(table, { title, name: "Side by side", named, columns, largestFirst: view.respondents, pageSize: 10 });
  }
};
