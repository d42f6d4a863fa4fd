// Values as people read them. formats.py does the same for what Python writes.

const MISSING = "–";
const numberFormats = new Map();

function localised(value, options) {
  const key = JSON.stringify(options);
  if (!numberFormats.has(key)) {
    const shared = { signDisplay: "negative", roundingMode: "halfEven" };
    numberFormats.set(key, new Intl.NumberFormat("en", { ...shared, ...options }));
  }
  return numberFormats.get(key).format(value);
}

function withDecimals(value, decimals) {
  return localised(value, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

const FORMATS = {
  text: String,
  count: (value) => withDecimals(value, 0),
  number(value) {
    const size = Math.abs(value);
    if (size === 0) return "0";
    if (size < 1e-4 || size >= 1e15) return value.toExponential(2);
    return withDecimals(value, Math.max(0, 3 - Math.floor(Math.log10(size))));
  },
  percent(fraction) {
    const isSmall = Math.abs(fraction) >= 1e-6 && Math.abs(fraction) < 1e-3;
    return `${isSmall ? Number((100 * fraction).toPrecision(1)) : withDecimals(100 * fraction, 1)}%`;
  },
};

function isMissing(value) {
  return value == null || Number.isNaN(value);
}

function formatted(value, format = "number") {
  if (isMissing(value)) return MISSING;
  if (value === Infinity || value === -Infinity) return value > 0 ? "∞" : "-∞";
  return FORMATS[format](value);
}

function tickText(value, format) {
  if (format === "text") return value;
  if (format === "percent") return `${tickText(100 * value)}%`;
  if (value !== 0 && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e15)) return Number(value.toPrecision(6)).toExponential();
  return localised(value, { notation: Math.abs(value) < 1e4 ? "standard" : "compact", maximumSignificantDigits: 6 });
}

function errorText(error, format) {
  const twoDigits = (value) => localised(value, { maximumSignificantDigits: 2 });
  return format === "percent" ? twoDigits(100 * error) : twoDigits(error);
}

function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
