// Unpacks the frames that store.py packed, each when it is first shown.

const unpacked = new Map();

/** A promise of the frame's columns by name. */
function loadFrame(key) {
  if (!unpacked.has(key)) unpacked.set(key, unpack(JSON.parse(document.getElementById(key).textContent)));
  return unpacked.get(key);
}

async function unpack({ names, levels, bytes }) {
  const numbers = fromBytePlanes(await inflate(bytes));
  const rows = numbers.length / names.length;
  const column = (position) => {
    const values = numbers.subarray(position * rows, (position + 1) * rows);
    return levels[position] ? Array.from(values, (code) => levels[position][code] ?? null) : values;
  };
  return Object.fromEntries(names.map((name, position) => [name, column(position)]));
}

async function inflate(base64) {
  const text = atob(base64);
  const compressed = new Uint8Array(text.length).map((_, position) => text.charCodeAt(position));
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function fromBytePlanes(planes) {
  const count = planes.length / 8;
  return new Float64Array(planes.map((_, byte) => planes[(byte & 7) * count + (byte >> 3)]).buffer);
}
