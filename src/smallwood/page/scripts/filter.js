// Reads what is typed under a table's heading. Numbers are compared as they are shown, not as they are stored.

const POWERS = { "": 0, "%": 0, k: 3, thousand: 3, m: 6, million: 6, b: 9, bn: 9, billion: 9, t: 12, trillion: 12 };
const COMPARISONS = {
  ">": ["above", (a, b) => a > b],
  ">=": ["at least", (a, b) => a >= b],
  "<": ["below", (a, b) => a < b],
  "<=": ["at most", (a, b) => a <= b],
  "=": ["is", (a, b) => a === b],
  "!=": ["is not", (a, b) => a < b || a > b],
};
const SPELLINGS = { "≥": ">=", "=>": ">=", "≤": "<=", "=<": "<=", "≠": "!=", "<>": "!=", "==": "=", "−": "-" };
const RANGE = /^([+-]?[\d.,]*\d(?:e[+-]?\d+)?(?:%|[a-df-z]*?))(?:\.\.|to|-|–)([+-]?[\d.,]*\d.*)$/;
const NUMBER_HELP = "Type a number such as 2.5 or 100M, a comparison such as >20, a range such as 10-20, or blank.";

/** A comma separates thousands where it could, as it does on the page. Elsewhere it is a decimal mark. */
function readNumber(text) {
  const [, digits = "none", exponent = 0, suffix] = text.match(/^([+-]?[\d.,]+)(?:e([+-]?\d+))?(.*)$/) ?? [];
  let plain = digits;
  if (/^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(digits)) plain = digits.replaceAll(",", "");
  else if (/^[+-]?[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})$/.test(digits)) plain = digits.replaceAll(".", "");
  // Shifting the exponent is exact, where multiplying 1.1 by a million is not.
  return Number(`${plain.replace(",", ".")}e${Number(exponent) + POWERS[suffix]}`);
}

/** Pairs of a comparison and a limit, all of which must hold. */
function conditionsOf(query) {
  const spelled = Object.entries(SPELLINGS).reduce((text, pair) => text.replaceAll(...pair), query);
  const text = spelled.replace(/\s|'|&|\band\b/g, "");
  const ends = text.match(RANGE);
  if (ends) {
    const [low, high] = ends.slice(1).map(readNumber);
    // In 10-20M the letter goes with both ends.
    const scaled = readNumber(ends[1] + ends[2].match(/[a-z]*$/)[0]);
    const [least, most] = extent([scaled <= high ? scaled : low, high]);
    return [[">=", least], ["<=", most]];
  }
  return text.split(/(?=[<>!])/).map((part) => {
    const [, sign, limit] = part.match(/^([<>!]?=?)(.*)$/);
    return [sign || "=", readNumber(limit)];
  });
}

function numberFilter(column, query) {
  const conditions = conditionsOf(query);
  const unit = column.format === "percent" ? "%" : "";
  const isClear = conditions.every(([sign, limit]) => sign in COMPARISONS && !Number.isNaN(limit));
  if (!isClear || (query.includes("%") && !unit)) return { problem: NUMBER_HELP };
  const asShown = (value) => (Number.isFinite(value) ? readNumber(formatted(value, column.format)) : value);
  column.shown ??= column.values.map(asShown);
  const inWords = ([sign, limit]) => `${COMPARISONS[sign][0]} ${localised(limit, { maximumFractionDigits: 20 })}${unit}`;
  return {
    meaning: conditions.map(inWords).join(" and "),
    test: (row) => conditions.every(([sign, limit]) => COMPARISONS[sign][1](column.shown[row], limit)),
  };
}

function textFilter({ values }, query) {
  const textOf = (row) => (values[row] ?? "").toLowerCase();
  const contains = (row) => textOf(row).includes(query);
  if (values.some((_, row) => contains(row)) || !/^(=|!=|[<>])/.test(query)) {
    return { meaning: `contains “${query}”`, test: contains };
  }
  const [, sign, text] = query.match(/^(=|!=|<>)\s*(.*)$/) ?? [];
  if (!sign) return { problem: "This column holds text. Type a part of it, =text, !=text, or blank." };
  const isWanted = sign === "=";
  return { meaning: `${isWanted ? "is" : "is not"} “${text}”`, test: (row) => (textOf(row) === text) === isWanted };
}

/** A `test` of rows with its `meaning` in words, or else the `problem` with what was typed. */
function readFilter(column, typed) {
  const query = typed.toLowerCase();
  const blank = query.match(/^(not |non-?|!=|<>|=)? *(blanks?|empty|""|–|—)$/) ?? query.match(/^(!=|<>|=)$/);
  if (!blank && !(query === "-" && column.format !== "text")) {
    return (column.format === "text" ? textFilter : numberFilter)(column, query);
  }
  const isWanted = (blank?.[1] ?? "=") === "=";
  const isBlank = (row) => isMissing(column.values[row]) || column.values[row] === "";
  return { meaning: isWanted ? "is blank" : "is not blank", test: (row) => isBlank(row) === isWanted };
}
