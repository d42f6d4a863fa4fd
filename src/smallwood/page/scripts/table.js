// A table that can be sorted, filtered and downloaded. Only one page of rows is ever in the document.

const PAGE_SIZES = [10, 20, 100, 1000];
const PRINTED_WHOLE = 100;
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

function sortedRows(rows, { values, format }, direction) {
  const compare = format === "text" ? naturalOrder : (a, b) => (a > b) - (a < b);
  return rows.toSorted((first, second) => {
    const [a, b] = [values[first], values[second]];
    return isMissing(a) || isMissing(b) ? isMissing(a) - isMissing(b) : direction * compare(a, b);
  });
}

/** A test of rows: text is searched for, and a number is compared, as in ">20" or "<=5". */
function rowTest({ values, format }, query) {
  const comparison = format !== "text" && query.replace(/[\s,%]/g, "").match(/^([<>]?)(=?)(.+)$/);
  if (!comparison) return (row) => formatted(values[row], format).toLowerCase().includes(query.toLowerCase());
  const [, sign, equal, text] = comparison;
  const limit = Number(text) / (format === "percent" ? 100 : 1);
  if (!sign) return (row) => !isMissing(limit) && formatted(values[row], format) === formatted(limit, format);
  return (row) => (sign === "<" ? values[row] < limit : values[row] > limit) || (equal && values[row] === limit);
}

class DataTable {
  /** `columns` have a label, a format and values. `onShow` hears which rows are on screen. */
  constructor(element, { title, note, columns, largestFirst, onShow, pageSize = 20 }) {
    const order = largestFirst && { column: largestFirst, direction: -1 };
    Object.assign(this, { columns, onShow, order, start: 0, pageSize });
    this.allRows = range(columns[0]?.values.length ?? 0);
    this.headers = columns.map((column) => this.header(column));
    this.filters = columns.map((column) => this.filter(column));
    this.body = html("tbody");
    this.body.fitTo = (isPaper) => this.fitTo(isPaper);
    this.pager = html("div", { class: "pager" });
    const filterRow = html("tr", { class: "filters" }, this.filters.map((input) => html("td", {}, input)));
    filterRow.hidden = this.allRows.length <= this.pageSize;
    const tools = html(
      "span",
      { class: "tools" },
      filterRow.hidden && button("Filter", () => (filterRow.hidden = false)),
      downloadButton(element, title, columns, () => this.rows),
    );
    const table = html("table", {}, html("thead", {}, html("tr", {}, this.headers), filterRow), this.body);
    element.replaceChildren(
      html(
        "figure",
        { class: "table" },
        html("figcaption", {}, html("span", {}, title), tools),
        html("div", { class: "scroll" }, table),
        this.pager,
        html("p", { class: "footnote" }, note),
      ),
    );
    this.select();
  }

  header(column) {
    const sort = () => {
      const first = column.format === "text" ? 1 : -1;
      this.order = { column, direction: this.order?.column === column ? -this.order.direction : first };
      this.select();
    };
    return html("th", { scope: "col", class: column.format }, button(column.label, sort));
  }

  filter({ label, format }) {
    const placeholder = format === "text" ? "contains" : "> <";
    return html("input", { "aria-label": `Filter ${label}`, placeholder, size: 1, oninput: () => this.select() });
  }

  select() {
    this.rows = this.allRows;
    this.filters.forEach((input, position) => {
      const query = input.value.trim();
      if (query) this.rows = this.rows.filter(rowTest(this.columns[position], query));
    });
    if (this.order) this.rows = sortedRows(this.rows, this.order.column, this.order.direction);
    const direction = this.order?.direction > 0 ? "ascending" : "descending";
    this.headers.forEach((header, position) => {
      header.ariaSort = this.columns[position] === this.order?.column ? direction : null;
    });
    this.show(0);
  }

  /** Paper has no pager, so a table of moderate length is printed whole. */
  fitTo(isPaper) {
    if (isPaper && this.rows.length <= PRINTED_WHOLE) this.showRows(0, PRINTED_WHOLE);
    else this.showRows(this.start, this.pageSize);
  }

  show(start) {
    this.start = start;
    const rows = this.showRows(start, this.pageSize);
    this.onShow?.(rows);
  }

  showRows(start, size) {
    const rows = this.rows.slice(start, start + size);
    const cells = (row) =>
      this.columns.map(({ values, format }) => html("td", { class: format }, formatted(values[row], format)));
    this.body.replaceChildren(...rows.map((row) => html("tr", {}, cells(row))));
    this.showPager(start, start + rows.length);
    return rows;
  }

  showPager(start, end) {
    const [kept, all] = [this.rows.length, this.allRows.length];
    const count = (value) => formatted(value, "count");
    const shown = kept ? `Rows ${count(start + 1)} to ${count(end)} of ${count(kept)}` : "No rows";
    const step = (label, start, isPossible) =>
      html("button", { type: "button", disabled: !isPossible, onclick: () => this.show(start) }, label);
    const resize = (size) => {
      this.pageSize = Number(size);
      this.show(0);
    };
    this.pager.hidden = kept > 0 && kept === all && all <= Math.min(this.pageSize, 20);
    this.pager.replaceChildren(
      html("span", { role: "status" }, kept < all ? `${shown}, filtered from ${count(all)}` : shown),
      html(
        "span",
        { class: "tools" },
        dropDown("Rows", PAGE_SIZES.map(String), String(this.pageSize), resize),
        step("Previous", this.start - this.pageSize, this.start > 0),
        step("Next", end, end < kept),
      ),
    );
  }
}

widgets.table = (element, options, { data }) => {
  const columns = options.columns.map((column) => ({ ...column, values: data[column.name] }));
  new DataTable(element, { ...options, columns });
};
