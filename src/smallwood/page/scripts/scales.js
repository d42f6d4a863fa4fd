// Scales place values between two pixels and choose round values to label.

function extent(values) {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

function linearTicks(low, high, wanted, isWhole) {
  const rough = (high - low) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const round = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough * 0.7);
  const step = isWhole ? Math.max(1, round) : round;
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step) - first + 1).map((position) => (first + position) * step + 0);
}

function logTicks(low, high, wanted) {
  const first = Math.floor(Math.log10(low));
  const powers = range(Math.floor(Math.log10(high)) - first + 1).map((position) => 10 ** (first + position));
  const within = (multiples) =>
    powers.flatMap((power) => multiples.map((m) => m * power)).filter((tick) => tick >= low && tick <= high);
  if (within([1, 2, 5]).length <= wanted + 1) return within([1, 2, 5]);
  const every = Math.ceil(within([1]).length / (wanted + 1));
  return within([1]).filter((tick) => Math.round(Math.log10(tick)) % every === 0);
}

/** Logarithmic in both directions and linear near zero, so that no zero or loss drops off a chart. */
function signedLog(values) {
  const sizes = Float64Array.from(values.filter(Boolean), Math.abs).sort();
  const unit = 10 ** Math.floor(Math.log10(sizes[Math.floor(sizes.length / 20)]));
  const ticks = (low, high, wanted) => {
    const side = (end) => (end >= unit ? logTicks(unit, end, low < -unit && high > unit ? wanted / 2 : wanted) : []);
    return [0, ...side(high), ...side(-low).map((tick) => -tick)];
  };
  return { forward: (value) => Math.asinh(value / unit), back: (place) => unit * Math.sinh(place), ticks };
}

function transformation(axis, values) {
  const [low, high] = extent(values);
  if (axis.log && low > 0 && high > 5 * low) return { forward: Math.log, back: Math.exp, ticks: logTicks };
  if (axis.log && low <= 0 && high > low) return signedLog(values);
  const ticks = (...span) => linearTicks(...span, axis.format === "count");
  return { forward: (value) => value, back: (value) => value, ticks };
}

/** Texts, such as periods, at equal steps in their order of appearance. */
function textScale(values, [from, to]) {
  const texts = distinct(values);
  const step = (to - from) / texts.length;
  const scale = (text) => from + (texts.indexOf(text) + 0.5) * step;
  const every = Math.ceil(marginFor(texts) / step);
  scale.ticks = texts.filter((_, position) => (texts.length - 1 - position) % every === 0);
  return scale;
}

/** A function from values to pixels, with `ticks` at least `spacing` pixels apart. */
function makeScale(axis, values, [from, to], spacing) {
  const finite = [...values, ...(axis.span ?? [])].filter(Number.isFinite);
  const { forward, back, ticks } = transformation(axis, finite);
  const [least, most] = extent(finite).map(forward);
  const isConstant = most - least <= 1e-9 * Math.abs(most);
  const margin = isConstant ? Math.abs(most) / 10 || 1 : (most - least) * 0.04;
  const [low, high] = [least - margin, most + margin];
  const scale = (value) => from + ((forward(value) - low) / (high - low)) * (to - from);
  scale.ticks = [];
  for (const tick of ticks(back(low), back(high), Math.max(2, Math.abs(to - from) / spacing))) {
    if (scale.ticks.every((kept) => Math.abs(scale(kept) - scale(tick)) > spacing / 2)) scale.ticks.push(tick);
  }
  scale.isLog = back(1) !== 1;
  scale.start = from;
  return scale;
}
