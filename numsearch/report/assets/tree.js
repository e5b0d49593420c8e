// The tree, root at the top. Each leaf has a column, and a parent stands over the middle of its leaves.

const MARGIN = 22;
const ROOMY = 36;

class TreePlot extends Plot {
  constructor(tree, select) {
    super("tree", tree, select);
    this.layOut();
    this.zoom = 1;
    this.centre = [0.5, 0.5];
    document.getElementById("zoom-in").onclick = () => this.zoomBy(2, this.place(this.selected));
    document.getElementById("zoom-out").onclick = () => this.zoomBy(0.5, this.place(this.selected));
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.canvas.addEventListener("pointermove", (event) => this.drag(event));
    this.canvas.addEventListener("keydown", (event) => {
      const node = this.neighbour(event.key);
      if (event.key.startsWith("Arrow")) event.preventDefault();
      if (node) select(node);
      const factor = !event.ctrlKey && !event.metaKey && { "+": 2, "=": 2, "-": 0.5 }[event.key];
      if (factor) this.zoomBy(factor, this.place(this.selected));
    });
    this.draw();
  }

  // A parent's id is below its children's, so two passes do, with no recursion to overflow.
  layOut() {
    const { nodes } = this.tree;
    for (const node of [...nodes].reverse()) {
      node.leaves = node.children.reduce((sum, child) => sum + child.leaves, 0) || 1;
    }
    Object.assign(nodes[0], { left: 0, depth: 0 });
    for (const node of nodes) {
      let left = node.left;
      for (const child of node.children) {
        Object.assign(child, { left, depth: node.depth + 1 });
        left += child.leaves;
      }
    }
    this.counts = [nodes[0].leaves, nodes.reduce((deepest, node) => Math.max(deepest, node.depth), 1)];
  }

  // The whole tree's extent in pixels. An axis stops stretching once its nodes have room.
  span(axis) {
    const fitted = this.size[axis] - 2 * MARGIN;
    return clamp(this.counts[axis] * ROOMY, fitted, fitted * this.zoom);
  }

  place(node) {
    const x = (node.left + node.leaves / 2) / this.counts[0];
    const y = node.depth / this.counts[1];
    return [
      this.width / 2 + (x - this.centre[0]) * this.span(0),
      this.height / 2 + (y - this.centre[1]) * this.span(1),
    ];
  }

  // Moves the view by so many pixels, but not past the tree's edges.
  pan(...pixels) {
    this.centre = this.centre.map((centre, axis) => {
      const half = (this.size[axis] / 2 - MARGIN) / this.span(axis);
      return clamp(centre + pixels[axis] / this.span(axis), half, 1 - half);
    });
    this.draw();
  }

  zoomBy(factor, fixed) {
    const before = [this.span(0), this.span(1)];
    const most = Math.max(1, ...this.counts.map((count, axis) => (count * ROOMY) / (this.size[axis] - 2 * MARGIN)));
    this.zoom = clamp(this.zoom * factor, 1, most);
    this.box.classList.toggle("zoomed", this.zoom > 1);
    this.pan(...fixed.map((at, axis) => (at - this.size[axis] / 2) * (this.span(axis) / before[axis] - 1)));
  }

  // The bare wheel scrolls the page. A pinch on a touchpad arrives as the wheel with Ctrl.
  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-clamp(event.deltaY, -50, 50) / 100), [event.offsetX, event.offsetY]);
  }

  drag(event) {
    if (event.buttons && this.zoom > 1) this.pan(-event.movementX, -event.movementY);
  }

  reveal(node) {
    const [x, y] = this.place(node);
    if (!this.inView([x, y])) this.pan(x - this.width / 2, y - this.height / 2);
    this.mark(node);
  }

  neighbour(key) {
    const { parent, children } = this.selected;
    const siblings = parent?.children ?? [];
    const index = siblings.indexOf(this.selected);
    const down = children.find((child) => this.tree.line[child.depth] === child) ?? children[0];
    return { ArrowUp: parent, ArrowDown: down, ArrowLeft: siblings[index - 1], ArrowRight: siblings[index + 1] }[key];
  }

  paint(pen, colours) {
    const { nodes, line, best } = this.tree;
    const room = Math.min(this.span(0) / this.counts[0], this.span(1) / this.counts[1]);
    const radius = clamp(0.55 * room, 1.6, 6);
    this.edges(pen, nodes, colours.edge, radius < 2 ? 0.5 : 1);
    for (const node of nodes) if (node.score === null) this.dot(pen, colours, node, radius);
    for (const node of nodes) if (node.score !== null) this.dot(pen, colours, node, radius);
    this.edges(pen, line, colours.win, 2.5);
    const onLine = clamp((0.3 * this.span(1)) / this.counts[1], 1, Math.max(radius, 4));
    for (const node of line) this.ringedDot(pen, colours, node, node === best ? 6.5 : onLine);
  }

  edges(pen, nodes, colour, width) {
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    for (const node of nodes.slice(1)) {
      const [[x0, y0], [x1, y1]] = [this.place(node.parent), this.place(node)];
      if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > this.width || y1 < 0 || y0 > this.height) continue;
      pen.beginPath();
      pen.moveTo(x0, y0);
      pen.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1);
      pen.stroke();
    }
  }
}

