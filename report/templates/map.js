// A map that can be searched, moved, zoomed and clicked, with a pointer, two fingers or the keyboard.

const MOST_ZOOM = 200;
const MOST_PICTURES = 120; // With no more images than this in sight, they are drawn in place of their dots.
const MOST_RINGS = 5000; // With more dots than this in sight, rings round the errors would hide them.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function drawMap(root) {
  const [canvas, tip, list] = ["canvas", ".tip", "[data-list]"].map((each) => root.querySelector(each));
  const data = dataOf(list);
  const pen = canvas.getContext("2d");
  const dots = data.points.map(([caption, name, note, group, concepts, wrong], at) => {
    const [x, y] = data.places[at];
    const words = [name, caption, note.split("Label: ")[1]?.slice(0, -1) ?? "", wrong ? "error" : ""];
    return { caption, name, note, group, concepts, wrong, x, y, words, target: data.targets[at] };
  });
  const loaded = new Map();
  let view = { x: 0.5, y: 0.5, zoom: 1 }; // the middle of what is in sight
  let [width, height, shown, visible, chosen, waiting] = [0, 0, dots, [], null, false];

  const scale = () => [(width - 48) * view.zoom, (height - 48) * view.zoom];
  const place = ({ x, y }, [across, down] = scale()) => [width / 2 + (x - view.x) * across, height / 2 + (y - view.y) * down];

  function address({ target, name, note }) {
    if (data.images) return link("image", { key: target[0] });
    if (!frozen) return addressOf("node", { key: target });
    return target.includes("/feature/") ? link("features", { q: note.slice("Feature ".length, -1) }) : link("features", { q: name });
  }

  function row(dot) {
    const picture = data.images ? thumbnail(dot.target).firstChild : "";
    if (picture) picture.alt = "";
    const text = element("span", {}, element("b", {}, dot.name), " ", element("small", {}, dot.note));
    const anchor = element("a", { className: "hit", href: address(dot) }, picture, text);
    for (const event of ["pointerenter", "focus"]) anchor.addEventListener(event, () => choose(dot));
    return anchor;
  }

  function open(dot) {
    if (!frozen || frozenView(address(dot))) return location.assign(address(dot));
    enlarge({ src: source(dot.target[0]) }, `${dot.name}. ${dot.note}`);
  }

  function pictureOf({ target: [image] }) {
    if (!loaded.has(image) && source(image)) loaded.set(image, element("img", { src: source(image), onload: redraw }));
    return loaded.get(image)?.naturalWidth ? loaded.get(image) : null;
  }

  // Each caption goes above its most central dot, the commonest first, unless it would cover another.
  function drawCaptions(colour) {
    const taken = [];
    const groups = [...Map.groupBy(visible, (dot) => dot.caption || (visible.length < 60 ? dot.name : ""))];
    Object.assign(pen, { font: "12.5px system-ui, sans-serif", textAlign: "center", lineJoin: "round", lineWidth: 3.5 });
    Object.assign(pen, { fillStyle: colour("ink"), strokeStyle: colour("panel") });
    for (const [caption, own] of groups.filter(([name]) => name).sort((a, b) => b[1].length - a[1].length)) {
      const median = (axis) => own.map((dot) => dot.at[axis]).sort((a, b) => a - b)[own.length >> 1];
      const text = caption.length > 26 ? `${caption.slice(0, 25)}…` : caption;
      const half = pen.measureText(text).width / 2;
      const [dotX, dotY] = nearest(median(0), median(1), own).at;
      const [x, y] = [Math.min(Math.max(dotX, half + 4), width - half - 4), Math.max(dotY - 9, 14)];
      if (taken.some(([u, v, other]) => Math.abs(y - v) < 26 && Math.abs(x - u) < half + other + 16)) continue;
      taken.push([x, y, half]);
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
    }
  }

  function draw() {
    const style = getComputedStyle(canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    const ratio = devicePixelRatio;
    [width, height, waiting] = [canvas.clientWidth, canvas.clientHeight, false];
    Object.assign(canvas, { width: width * ratio, height: height * ratio });
    pen.scale(ratio, ratio);
    const sides = scale();
    for (const dot of dots) dot.at = place(dot, sides);
    const inSight = ({ at: [x, y] }) => x > 0 && y > 0 && x < width && y < height;
    visible = shown.filter(inSight);
    const radius = Math.min(5, Math.max(1.5, 130 / Math.sqrt(visible.length + 1)));
    function circles(own, size, paint) {
      for (const { at: [x, y] } of own) {
        if (size <= 2 && paint === "fill") {
          pen.fillRect(x - size, y - size, 2 * size, 2 * size); // far quicker, and alike at this size
          continue;
        }
        pen.beginPath();
        pen.arc(x, y, size, 0, 2 * Math.PI);
        pen[paint]();
      }
    }
    pen.fillStyle = colour("line");
    if (shown !== dots) circles(dots.filter(inSight), 2, "fill");
    for (const [group, own] of [...Map.groupBy(visible, (dot) => dot.group)].sort((a, b) => a[0] - b[0])) {
      pen.fillStyle = colour(group < 0 ? "other" : `group${group}`);
      circles(own, radius, "fill");
    }
    Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: radius / 4 });
    if (visible.length <= MOST_RINGS) circles(visible.filter((dot) => dot.wrong), radius + 0.5, "stroke");
    Object.assign(pen, { strokeStyle: colour("against"), lineWidth: 3 });
    const pictured = data.images && visible.length <= MOST_PICTURES * Math.min(1, (width * height) / 500_000);
    for (const dot of pictured ? visible : []) {
      const picture = pictureOf(dot);
      if (!picture) continue;
      const side = Math.min(picture.naturalWidth, picture.naturalHeight);
      const box = [dot.at[0] - 22, dot.at[1] - 22, 44, 44];
      pen.drawImage(picture, (picture.naturalWidth - side) / 2, (picture.naturalHeight - side) / 2, side, side, ...box);
      if (dot.wrong) pen.strokeRect(...box);
    }
    drawCaptions(colour);
    Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 2 });
    if (chosen) circles([chosen], pictured ? 32 : radius + 5, "stroke");
    canvas.dataset.visible = visible.length;
    canvas.dataset.reach = pictured ? 24 : 14;
  }

  function redraw() {
    if (!waiting) requestAnimationFrame(draw);
    waiting = true;
  }

  function nearest(x, y, among) {
    const distance = ({ at }) => Math.hypot(at[0] - x, at[1] - y);
    return among.reduce((best, dot) => (distance(dot) < distance(best) ? dot : best), among[0]);
  }

  function under({ offsetX, offsetY }) {
    const dot = nearest(offsetX, offsetY, visible);
    return dot && Math.hypot(dot.at[0] - offsetX, dot.at[1] - offsetY) < canvas.dataset.reach ? dot : null;
  }

  function choose(dot) {
    if (dot === chosen) return;
    chosen = dot;
    tip.hidden = !dot;
    if (dot) tip.replaceChildren(...row(dot).childNodes);
    tip.classList.toggle("right", Boolean(dot) && place(dot)[0] < width / 2);
    redraw();
  }

  // Zoom by a factor, keeping the point at x and y where it is.
  function zoom(factor, x = width / 2, y = height / 2) {
    const before = scale();
    view.zoom = Math.min(MOST_ZOOM, Math.max(1, view.zoom * factor));
    const after = scale();
    view.x += (x - width / 2) * (1 / before[0] - 1 / after[0]);
    view.y += (y - height / 2) * (1 / before[1] - 1 / after[1]);
    move(0, 0);
  }

  function move(x, y) {
    const [across, down] = scale();
    const within = (value) => Math.min(1, Math.max(0, value));
    Object.assign(view, { x: within(view.x - x / across), y: within(view.y - y / down) });
    redraw();
  }

  function fit(own) {
    const range = (axis) => own.reduce(([low, high], dot) => [Math.min(low, dot[axis]), Math.max(high, dot[axis])], [1, 0]);
    const [[left, right], [top, bottom]] = own.length ? [range("x"), range("y")] : [[0, 1], [0, 1]];
    const size = Math.max(right - left, bottom - top, 0.05);
    view = { x: (left + right) / 2, y: (top + bottom) / 2, zoom: Math.max(1, 0.8 / size) };
    redraw();
  }

  const fingers = new Map();
  let travelled = 0;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    if (!fingers.size) travelled = 0;
    fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
  });
  canvas.addEventListener("pointermove", (event) => {
    const [before, now] = [fingers.get(event.pointerId), [event.offsetX, event.offsetY]];
    if (!before) return choose(under(event));
    const [, other] = [...fingers].find(([id]) => id !== event.pointerId) ?? [];
    const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
    if (other) zoom(apart(now) / apart(before), ...other);
    else move(now[0] - before[0], now[1] - before[1]);
    travelled += Math.hypot(now[0] - before[0], now[1] - before[1]);
    fingers.set(event.pointerId, now);
  });
  for (const name of ["pointerup", "pointercancel"]) canvas.addEventListener(name, (event) => fingers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => choose(null));
  canvas.addEventListener("click", (event) => travelled < 6 && under(event) && open(under(event)));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
  });
  canvas.addEventListener("keydown", (event) => {
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (factor) zoom(factor, ...(chosen?.at ?? []));
    else if (event.key === "Enter" && chosen) open(chosen);
    else if (event.key in ARROWS) {
      const [across, down] = ARROWS[event.key];
      const [x, y] = chosen?.at ?? [width / 2, height / 2];
      const ahead = shown.filter(({ at }) => (at[0] - x) * across + (at[1] - y) * down > Math.abs((at[0] - x) * down + (at[1] - y) * across));
      choose(nearest(x, y, ahead) ?? chosen ?? shown[0]);
      if (chosen && !visible.includes(chosen)) Object.assign(view, { x: chosen.x, y: chosen.y });
    } else return;
    event.preventDefault();
  });
  for (const button of all("[data-zoom-by]", root)) {
    button.addEventListener("click", () => (Number(button.dataset.zoomBy) ? zoom(button.dataset.zoomBy) : fit(dots)));
  }
  new ResizeObserver(redraw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

  // In the report, the images that have a card are listed first.
  if (frozen && data.images) {
    const carded = new Set(dots.filter((dot) => frozenView(address(dot))));
    dots.sort((a, b) => carded.has(b) - carded.has(a));
  }
  function onFound(found) {
    shown = found;
    choose(null);
    fit(found);
  }
  searchable(list, { items: dots, kinds: data.kinds, page: 20, draw: row, onFound });
  draw();
}
