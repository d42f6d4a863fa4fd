// A table that can be sorted, filtered and downloaded. Only one page of rows is ever in the document.

const PAGE_SIZES = [10, 20, 100, 1000];
const SHORT_TEXT = 24;
const PRINTED_WHOLE = 100;
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/** Beside these a column may have an `error` and a `mark` for each row, and the columns that it is `saved` as. */
function column(label, values, format = "number") {
  return { label, values, format };
}

function sortedRows(rows, { values, format }, direction) {
  const compare = format === "text" ? naturalOrder : (a, b) => (a > b) - (a < b);
  return rows.toSorted((first, second) => {
    const [a, b] = [values[first], values[second]];
    return isMissing(a) || isMissing(b) ? isMissing(a) - isMissing(b) : direction * compare(a, b);
  });
}

function tableCell({ values, format, error, mark }, row) {
  const margin = error?.[row] > 1e-12 * Math.abs(values[row]) && errorText(error[row], format);
  const text = formatted(values[row], format);
  return html(
    "td",
    { class: format === "text" ? `text ${text.length > SHORT_TEXT ? "long" : "short"}` : format },
    mark?.[row] ? html("mark", { title: mark[row] }, text) : text,
    error && html("small", {}, margin && ` ± ${margin}`),
  );
}

function savedColumns(own) {
  const error = own.error && column(`± ${own.label}`, own.error);
  return own.saved ?? [own, error, own.mark && column(`Note on ${own.label}`, own.mark)].filter(Boolean);
}

class DataTable {
  /**
   * Tables of one `name` share their filters, order and page. The first `named` columns say what a row is about,
   * and stay in view. `onShow` hears which rows are on screen.
   */
  constructor(element, { title, name = title, note, columns, named = 1, largestFirst, onShow, pageSize = 20 }) {
    Object.assign(this, { columns, named, onShow, largestFirst, usualSize: pageSize, key: keyOf(element, name) });
    this.allRows = range(columns[0]?.values.length ?? 0);
    this.headers = columns.map((own) => this.header(own));
    this.filters = columns.map((own) => this.filter(own));
    this.body = html("tbody");
    const filterRow = html("tr", { class: "filters" }, this.filters.map((input) => html("td", {}, input)));
    filterRow.hidden = this.allRows.length <= pageSize && this.filters.every((input) => !input.value);
    const showFilters = () => {
      filterRow.hidden = false;
      this.filters[0].focus();
    };
    const tools = html(
      "span",
      { class: "tools" },
      filterRow.hidden && button("Filter", showFilters),
      downloadButton(element, title, columns.flatMap(savedColumns), () => this.rows),
    );
    this.applied = html("span", { role: "status" });
    this.filtering = html("p", { class: "filtering" }, this.applied, button("Clear filters", () => this.clear()));
    this.table = html("table", {}, html("thead", {}, html("tr", {}, this.headers), filterRow), this.body);
    const figure = html(
      "figure",
      { class: "table", "data-name": name, tabindex: -1 },
      html("figcaption", {}, html("span", {}, title), tools),
      this.filtering,
      html("div", { class: "scroll" }, this.table),
      this.makePager(),
      html("p", { class: "footnote" }, note),
    );
    figure.dataTable = this;
    element.replaceChildren(figure);
    this.select();
    this.show(Number(this.recall("from")) || 0);
  }

  recall(setting) {
    return state.get(`${this.key}:${setting}`);
  }

  /** Changes a setting, and starts again from the first row. */
  change(key, value) {
    remember(this.key + key, value);
    this.select();
    this.turnTo(0);
  }

  get pageSize() {
    return PAGE_SIZES.find((size) => size === Number(this.recall("rows"))) ?? this.usualSize;
  }

  get order() {
    const sort = this.recall("sort") ?? "";
    const chosen = this.columns.find(({ label }) => label === sort.slice(1));
    return chosen ? { by: chosen, direction: sort[0] === "-" ? -1 : 1 } : { by: this.largestFirst, direction: -1 };
  }

  header(own) {
    const sort = () => {
      const isAscending = this.order.by === own ? this.order.direction < 0 : own.format === "text";
      this.change(":sort", (isAscending ? "+" : "-") + own.label);
    };
    return html("th", { scope: "col", class: own.format }, button(own.label, sort));
  }

  filter({ label, format }) {
    return html("input", {
      "aria-label": `Filter ${label}`,
      placeholder: format === "text" ? "contains" : "> <",
      size: 1,
      value: state.get(`${this.key}/${label}`),
      oninput: (event) => this.change(`/${label}`, event.target.value.trim()),
    });
  }

  clear() {
    this.filters.find((input) => input.value)?.focus();
    this.filters.forEach((input, position) => {
      input.value = "";
      state.delete(`${this.key}/${this.columns[position].label}`);
    });
    saveState();
    this.change(":from", 0);
  }

  select() {
    this.rows = this.allRows;
    const said = this.filters.map((input, position) => {
      const own = this.columns[position];
      const query = input.value.trim();
      const { test, meaning, problem } = query ? readFilter(own, query) : {};
      input.ariaInvalid = problem ? "true" : null;
      if (test) this.rows = this.rows.filter(test);
      if (problem) return html("strong", {}, `${own.label}: “${query}” is not understood, and is ignored. ${problem} `);
      return test && `${own.label} ${meaning}. `;
    });
    this.applied.replaceChildren(...said.filter(Boolean));
    this.filtering.hidden = !said.some(Boolean);
    const { by, direction } = this.order;
    if (by) this.rows = sortedRows(this.rows, by, direction);
    const word = direction > 0 ? "ascending" : "descending";
    this.headers.forEach((header, position) => (header.ariaSort = this.columns[position] === by ? word : null));
  }

  /** Made once, and its buttons are never disabled outright: either would drop the keyboard's focus. */
  makePager() {
    const step = (label, sign) =>
      button(label, ({ target }) => target.ariaDisabled === "true" || this.turnTo(this.start + sign * this.pageSize));
    this.previous = step("Previous", -1);
    this.next = step("Next", 1);
    this.position = html("span", { role: "status" });
    const sizes = dropDown("Rows", PAGE_SIZES.map(String), String(this.pageSize), (size) => this.change(":rows", size));
    const tools = html("span", { class: "tools" }, sizes, this.previous, this.next);
    return (this.pager = html("div", { class: "pager" }, this.position, tools));
  }

  turnTo(start) {
    remember(`${this.key}:from`, Math.max(0, start));
    this.show(start);
  }

  show(start) {
    this.start = start > 0 && start < this.rows.length ? start : 0;
    const rows = this.showRows(this.start, this.pageSize);
    this.onShow?.(rows);
  }

  /** Paper has no pager, so a table of moderate length is printed whole. */
  fitTo(isPaper) {
    if (isPaper && this.rows.length <= PRINTED_WHOLE) this.showRows(0, PRINTED_WHOLE);
    else this.showRows(this.start, this.pageSize);
  }

  showRows(start, size) {
    const rows = this.rows.slice(start, start + size);
    this.body.replaceChildren(...rows.map((row) => html("tr", {}, this.columns.map((own) => tableCell(own, row)))));
    const [kept, all, end] = [this.rows.length, this.allRows.length, start + rows.length];
    const count = (value) => formatted(value, "count");
    const shown = kept ? `Rows ${count(start + 1)} to ${count(end)} of ${count(kept)}` : "No rows";
    this.position.textContent = kept < all ? `${shown}, filtered from ${count(all)}` : shown;
    this.pager.hidden = kept > 0 && kept === all && all <= Math.min(this.pageSize, this.usualSize);
    this.previous.ariaDisabled = String(start === 0);
    this.next.ariaDisabled = String(end >= kept);
    this.pinNames();
    return rows;
  }

  /** A table that is too wide scrolls in its own frame, past the names unless they would fill the frame. */
  pinNames() {
    const frame = this.table.parentElement;
    frame.classList.toggle("fits", this.table.offsetWidth <= frame.clientWidth + 1);
    const widths = this.headers.slice(0, this.named).map((header) => header.getBoundingClientRect().width);
    let left = 0;
    widths.forEach((width, position) => {
      const isPinned = left + width < 0.6 * frame.clientWidth;
      for (const { cells } of this.table.rows) {
        cells[position].classList.toggle("pinned", isPinned);
        cells[position].style.left = isPinned ? `${left}px` : "";
      }
      left += width;
    });
  }
}

function dataTables() {
  return [...document.querySelectorAll("figure")].map((figure) => figure.dataTable).filter(Boolean);
}

/** The headings of a table in its own frame can't stick to the screen, so they are pushed down to meet it. */
function keepHeadingsInView() {
  const top = Math.max(0, document.querySelector(".toolbar")?.offsetHeight ?? 0);
  for (const frame of document.querySelectorAll(".scroll")) {
    const covered = frame.matches(".fits") ? top : Math.max(0, top - frame.getBoundingClientRect().top);
    frame.querySelector("thead").style.top = `${covered}px`;
  }
}

/** Columns as Python describes them, with their values. */
function withValues(columns, data) {
  return columns.map((own) => ({ ...own, values: data[own.name], error: data[own.error], mark: data[own.mark] }));
}

widgets.table = (element, options, { data }) => {
  const columns = withValues(options.columns, data);
  const named = Math.max(1, columns.findIndex(({ format }) => format !== "text"));
  new DataTable(element, { ...options, columns, named });
};
