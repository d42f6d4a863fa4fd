// One target, indicator and breakdown, as views.py stored it. The other widgets of this folder read it.

function divided(numerators, denominators) {
  return numerators.map((value, row) => (denominators[row] ? value / denominators[row] : NaN));
}

function relativeChange(values, base) {
  return divided(values.map((value, row) => value - base[row]), base.map(Math.abs));
}

class View {
  constructor({ estimators, direct, perUnit }, { domains, figures }) {
    Object.assign(this, { estimators, direct, perUnit, figures, lead: estimators[0] });
    const { n_population, ...variables } = domains;
    this.population = n_population;
    this.labels = Object.entries(variables).map(([name, values]) => column(name, values, "text"));
    if (!this.labels.length) this.labels = [column("Domain", ["overall"], "text")];
    this.names = range(n_population.length).map((row) => this.labels.map(({ values }) => values[row]).join(" / "));
    this.respondents = column("Respondents", figures.n_sample, "count");
  }

  /** `measure` is estimate, rmse, lower, upper, cv or flags. */
  of(estimator, measure) {
    if (measure === "cv") return this.cv(estimator);
    const values = this.figures[`${measure}:${estimator}`];
    return this.perUnit && measure !== "flags" ? divided(values, this.population) : values;
  }

  /** An exact zero has a CV of zero; an uncertain one has none. */
  cv(estimator) {
    const rmse = this.of(estimator, "rmse");
    return divided(rmse, this.of(estimator, "estimate").map(Math.abs)).map((cv, row) => (rmse[row] === 0 ? 0 : cv));
  }

  /** Chart data with a series for each estimator. */
  stacked(estimators, rows, measures) {
    const each = (valuesOf) =>
      estimators.flatMap((estimator) => {
        const values = valuesOf(estimator);
        return rows.map((row) => values[row]);
      });
    const numbers = (valuesOf) => Float64Array.from(each(valuesOf));
    return {
      domain: each(() => this.names),
      estimator: estimators.flatMap((estimator) => rows.map(() => estimator)),
      respondents: numbers(() => this.respondents.values),
      ...Object.fromEntries(measures.map((measure) => [measure, numbers((name) => this.of(name, measure))])),
    };
  }

  withDirect(estimator) {
    return distinct([estimator, this.direct ?? estimator]);
  }
}
