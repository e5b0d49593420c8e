// Joins the parts. The chosen node is in the address, so a link to it can be shared.

const [tree, details] = await Promise.all([loadTree(), loadDetails()]);
const panel = new Panel(details);
const treePlot = new TreePlot(tree, select);
const progressPlot = new ProgressPlot(tree, select);
const go = document.getElementById("go");

function show(node) {
  treePlot.reveal(node);
  progressPlot.mark(node);
  panel.show(node);
  if (go.valueAsNumber !== node.id) go.value = node.id;
}

// Each choice is an entry in the history, so Back returns to the node before.
function select(node) {
  if (location.hash !== `#node-${node.id}`) history.pushState(null, "", `#node-${node.id}`);
  show(node);
}

function showMissing(name) {
  for (const plot of [treePlot, progressPlot]) plot.unmark();
  panel.showMissing(name, tree.nodes.length - 1);
}

function showAddressed() {
  const name = /^#node-(.+)$/.exec(location.hash)?.[1];
  const node = name === undefined ? tree.best : /^\d+$/.test(name) && tree.nodes[Number(name)];
  if (node) show(node);
  else showMissing(name);
}

function read() {
  const article = document.getElementById("node");
  article.focus({ preventScroll: true });
  article.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const node = tree.nodes[/^#node-(\d+)$/.exec(event.target.closest("a")?.hash)?.[1]];
  if (!node) return;
  event.preventDefault();
  select(node);
  read();
});
addEventListener("popstate", () => location.hash === "#explorer" || showAddressed());
go.oninput = () => {
  const node = tree.nodes[go.valueAsNumber];
  if (node) select(node);
  else if (go.value) showMissing(go.value);
};
for (const chooser of [go, treePlot.canvas]) {
  chooser.addEventListener("keydown", (event) => event.key === "Enter" && read());
}

document.getElementById("copy")?.addEventListener("click", async (event) => {
  const line = document.getElementById("import-line");
  getSelection().selectAllChildren(line); // Where the clipboard is closed to pages, it is ready for Ctrl-C.
  await navigator.clipboard.writeText(line.textContent);
  event.target.textContent = "Copied";
});

document.getElementById("lowest").textContent = shown(tree.scores[0]);
document.getElementById("highest").textContent = shown(tree.scores.at(-1));
show(tree.best);
showAddressed();
if (location.hash.startsWith("#node-")) read();
document.body.dataset.ready = "true";
