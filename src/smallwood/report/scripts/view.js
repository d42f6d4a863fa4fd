// One target, indicator and breakdown, as views.py stored it. The other widgets of this folder read it.

function divided(numerators, denominators) {
  return numerators.map((value, row) => (denominators[row] ? value / denominators[row] : NaN));
}

/** Codes with their labels, which the download has in a column of their own. */
function domainColumn(title, codes, names) {
  const labels = names.map((name, row) => name.slice(codes[row].length + 1));
  const saved = [column(title, codes), ...(labels.some(Boolean) ? [column(`${title} label`, labels)] : [])];
  return { ...column(title, names, "text"), saved };
}

class View {
  constructor({ estimators, direct, perUnit, format, isChange, variables }, { domains, figures, published }) {
    Object.assign(this, { estimators, direct, perUnit, format, isChange, figures, lead: estimators[0] });
    this.publication = published;
    this.population = domains.n_population;
    this.labels = variables.map((title, place) => domainColumn(title, domains[`code ${place}`], domains[`name ${place}`]));
    if (!this.labels.length) this.labels = [column("Domain", ["overall"], "text")];
    this.names = range(this.population.length).map((row) => this.labels.map(({ values }) => values[row]).join(" / "));
    this.respondents = column("Respondents", figures.n_sample, "count");
  }

  /** A column of what is published of the leading estimator, unless it is empty. */
  published(label, name, format) {
    const values = this.publication[name];
    return values.some((value) => !isMissing(value) && value !== "") && column(label, values, format);
  }

  /** Relative to `base`, but in points between changes. */
  difference(values, base) {
    const gaps = values.map((value, row) => value - base[row]);
    return this.isChange ? gaps : divided(gaps, base.map(Math.abs));
  }

  /** `measure` is estimate, rmse, lower, upper, cv or flags. */
  of(estimator, measure) {
    if (measure === "cv") return this.cv(estimator);
    const values = this.figures[`${measure}:${estimator}`];
    return this.perUnit && measure !== "flags" ? divided(values, this.population) : values;
  }

  /** An exact zero has a CV of zero; an uncertain one has none. A change's is that of the two totals' ratio. */
  cv(estimator) {
    const rmse = this.of(estimator, "rmse");
    const size = (estimate) => Math.abs(this.isChange ? 1 + estimate : estimate);
    return divided(rmse, this.of(estimator, "estimate").map(size)).map((cv, row) => (rmse[row] === 0 ? 0 : cv));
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
