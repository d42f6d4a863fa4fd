// Downloads: UTF-8 CSV with figures in full, safe to open in a spreadsheet.

function csvField(value) {
  if (isMissing(value)) return "";
  if (typeof value === "number") return String(value);
  // A spreadsheet would run text that starts like a formula, even inside quotes.
  const text = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

/** `columns` have a label and values; `rows` are positions in the values. */
function downloadCsv(title, columns, rows) {
  const lines = [
    columns.map((column) => column.label),
    ...rows.map((row) => columns.map((column) => column.values[row])),
  ].map((fields) => `${fields.map(csvField).join(",")}\r\n`);
  // Excel reads a file as UTF-8 only if it starts with the byte order mark.
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  const name = title.toLowerCase().match(/[\p{L}\p{N}_]+/gu)?.join("-").slice(0, 120) ?? "table";
  html("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The title, and the choices under which `element` is shown. */
function downloadButton(element, title, columns, rows) {
  return button("Download CSV", () => downloadCsv([title, ...scopeOf(element)].join(" "), columns, rows()));
}
