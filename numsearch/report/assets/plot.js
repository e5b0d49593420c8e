// What the tree and the chart share: a canvas on which nodes are drawn, pointed at and clicked.

const REACH = 14;
const DRAG = 4;
const SHADES = 48;

function palette() {
  const style = getComputedStyle(document.documentElement);
  const names = ["well", "rule", "edge", "muted", "win", "bad", "low", "middle", "high"];
  const colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
  const channels = (hex) => [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
  const stops = [colours.low, colours.middle, colours.high].map(channels);
  colours.ramp = Array.from({ length: SHADES + 1 }, (_, shade) => {
    const place = (2 * shade) / SHADES;
    const stop = Math.min(Math.floor(place), 1);
    return `rgb(${stops[stop].map((from, i) => Math.round(from + (stops[stop + 1][i] - from) * (place - stop)))})`;
  });
  return colours;
}

// A subclass gives place(node), in CSS pixels, and paint(pen, colours).
class Plot {
  constructor(id, tree, select) {
    this.box = document.getElementById(id);
    this.canvas = this.box.querySelector("canvas");
    this.tree = tree;
    this.canvas.addEventListener("pointerdown", (event) => (this.pressed = event));
    this.canvas.addEventListener("pointermove", (event) => this.point(event));
    this.canvas.addEventListener("pointerleave", () => (document.getElementById("tip").hidden = true));
    this.canvas.addEventListener("click", (event) => {
      const { x, y } = this.pressed ?? event;
      const node = Math.hypot(event.x - x, event.y - y) < DRAG && this.nearest(event);
      if (node) select(node);
    });
    new ResizeObserver(() => {
      if (this.width !== this.box.clientWidth || this.height !== this.box.clientHeight) this.draw();
    }).observe(this.box);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  get width() {
    return this.size[0];
  }

  get height() {
    return this.size[1];
  }

  draw() {
    this.size = [this.box.clientWidth, this.box.clientHeight];
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    // This option draws on the processor, which spares machines with no graphics card its slow emulation.
    const pen = this.canvas.getContext("2d", { willReadFrequently: true });
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = pen.lineCap = "round";
    this.paint(pen, palette());
    this.mark(this.selected);
  }

  mark(node) {
    this.selected = node;
    const [x, y] = node ? this.place(node) : [-100, -100];
    Object.assign(this.box.querySelector(".ring").style, { left: `${x}px`, top: `${y}px` });
  }

  unmark() {
    this.box.querySelector(".ring").style.left = "-100px";
  }

  inView([x, y]) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  nearest(event) {
    let found;
    let least = REACH;
    for (const node of this.tree.nodes) {
      const [x, y] = this.place(node);
      const distance = Math.hypot(x - event.offsetX, y - event.offsetY);
      if (distance < least) [found, least] = [node, distance];
    }
    return found;
  }

  point(event) {
    const tip = document.getElementById("tip");
    const node = event.pointerType === "mouse" && !event.buttons && this.nearest(event);
    this.canvas.style.cursor = node ? "pointer" : "";
    tip.hidden = !node;
    if (!node) return;
    tip.textContent = `Node ${node.id}: ${outcome(node)}\n${node.change}`;
    tip.style.left = `${Math.min(event.x + 12, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${event.y + 14}px`;
  }

  dot(pen, colours, node, radius) {
    const [x, y] = this.place(node);
    if (!this.inView([x, y])) return;
    pen.beginPath();
    pen.lineWidth = Math.min(1.5, radius / 2);
    if (node.score === null) {
      const arm = 0.65 * radius;
      for (const slope of [arm, -arm]) {
        pen.moveTo(x - arm, y - slope);
        pen.lineTo(x + arm, y + slope);
      }
      pen.strokeStyle = colours.bad;
      pen.stroke();
      return;
    }
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fillStyle = node.refused ? colours.well : colours.ramp[Math.round(node.rank * SHADES)];
    pen.fill();
    pen.strokeStyle = colours.muted;
    if (node.refused) pen.stroke();
  }

  ringedDot(pen, colours, node, radius) {
    pen.beginPath();
    pen.arc(...this.place(node), radius + 2, 0, 2 * Math.PI);
    pen.fillStyle = colours.win;
    pen.fill();
    this.dot(pen, colours, node, radius);
  }
}

function outcome(node) {
  return node.score === null ? `failed (${node.failure})` : shown(node.score);
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

