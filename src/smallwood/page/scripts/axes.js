// Grid lines, tick labels and axis titles around a plot area `box` of {left, right, top, bottom}.

const AXIS_HEIGHT = 42;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;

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

/** Cuts out the middle: labels that start alike differ at their end. */
function shortened(text, room) {
  let short = text;
  for (let kept = Math.min(text.length, 100); kept > 2 && ruler.measureText(short).width > room; kept--) {
    const head = Math.floor(kept / 3);
    short = `${text.slice(0, head)}…${text.slice(head + 1 - kept)}`;
  }
  return short;
}

/** A label that is shortened to the margin, and whole under the pointer. */
function leftLabel(box, y, text) {
  const short = shortened(text, box.left - 8);
  const place = { class: "tick", x: box.left - 8, y: y + 4, "text-anchor": "end" };
  return svg("text", place, short, short !== text && svg("title", {}, text));
}

function marginFor(labels) {
  return 12 + labels.reduce((widest, label) => Math.max(widest, ruler.measureText(label).width), 20);
}
