// Grid lines, tick labels and axis titles around a plot area `box` of {left, right, top, bottom}.

const AXIS_HEIGHT = 42;
const CHARACTER_WIDTH = 6.6;

function line(className, x1, y1, x2, y2) {
  return svg("line", { class: className, x1, y1, x2, y2 });
}

function axisTitle(axis, scale) {
  return scale.isLog ? `${axis.label} (log scale)` : axis.label;
}

function bottomAxis(axis, scale, box) {
  const centred = (className, x, y, text) => svg("text", { class: className, x, y, "text-anchor": "middle" }, text);
  return svg(
    "g",
    {},
    scale.ticks.map((tick) => line("grid", scale(tick), box.top, scale(tick), box.bottom)),
    scale.ticks.map((tick) => centred("tick", scale(tick), box.bottom + 16, tickText(tick, axis.format))),
    line("axis", box.left, box.bottom, box.right, box.bottom),
    svg("text", { class: "title", x: box.right, y: box.bottom + 35, "text-anchor": "end" }, axisTitle(axis, scale)),
  );
}

function leftAxis(axis, scale, box) {
  return svg(
    "g",
    {},
    scale.ticks.map((tick) => line("grid", box.left, scale(tick), box.right, scale(tick))),
    scale.ticks.map((tick) => leftLabel(box, scale(tick), tickText(tick, axis.format))),
    svg("text", { class: "title", x: 0, y: 12 }, axisTitle(axis, scale)),
  );
}

/** A label that is shortened to the margin, and whole under the pointer. */
function leftLabel(box, y, text) {
  const room = Math.floor((box.left - 8) / CHARACTER_WIDTH);
  const half = Math.floor((room - 1) / 2);
  const short = text.length > room ? `${text.slice(0, half)}…${text.slice(-half)}` : text;
  const place = { class: "tick", x: box.left - 8, y: y + 4, "text-anchor": "end" };
  return svg("text", place, short, short !== text && svg("title", {}, text));
}

function marginFor(labels) {
  return 12 + CHARACTER_WIDTH * labels.reduce((longest, label) => Math.max(longest, label.length), 3);
}
