// One node in full: its origin and figures, its diff, source and feedback, and its talk with a model.

const ROLES = { system: "Prompt (system)", user: "Prompt", assistant: "Reply" };

class Panel {
  constructor(details) {
    this.details = details;
  }

  show(node) {
    const detail = this.details.of(node);
    const view = document.getElementById("view");
    const parts = this.parts(node, detail).map(([title, rows]) => {
      const section = element("section", title.toLowerCase(), element("h3", "", title));
      for (const row of rows ?? [this.leftOut(node)]) section.append(row);
      const jump = element("button", "", title);
      jump.onclick = () => view.scrollTo(0, section.offsetTop);
      return { section, jump };
    });
    document.querySelector("#node h2").textContent = `Node ${node.id}`;
    document.getElementById("change").textContent = node.change;
    document.getElementById("facts").replaceChildren(...this.facts(node, detail));
    document.getElementById("jumps").replaceChildren(...parts.map((part) => part.jump));
    view.replaceChildren(...parts.map((part) => part.section));
    view.scrollTo(0, 0);
  }

  showMissing(name, last) {
    document.querySelector("#node h2").textContent = `There is no node ${name}`;
    document.getElementById("change").textContent = `The nodes go from 0 to ${last}.`;
    for (const id of ["facts", "jumps", "view"]) document.getElementById(id).replaceChildren();
  }

  facts(node, detail) {
    const links = node.parents.map((id) => Object.assign(element("a", "", id), { href: `#node-${id}` }));
    const facts = [
      ["validation score", element("b", node.failure ? "bad" : "", outcome(node))],
      ["origin", node.origin],
      ...(links.length ? [[links.length > 1 ? "parents" : "parent", ...links]] : []),
      ...(detail?.facts ?? []),
    ];
    return facts.map(([name, ...value]) => element("div", "", element("dt", "", name), element("dd", "", ...value)));
  }

  // Each part is a title and its rows. Those are undefined if their text is not in the file.
  parts(node, detail) {
    if (!detail) return [["Source"]];
    const { linesOf } = this.details;
    const text = (runs) => element("pre", "", linesOf(runs).join("\n"));
    const message = ([role, runs]) => [element("h4", "", ROLES[role] ?? role), text(runs)];
    const source = linesOf(detail.source);
    const parent = this.details.of(node.parent);
    const feedback = detail.feedback.length > 0 && [node.failure ? "Failure" : "Feedback", [text(detail.feedback)]];
    return [
      node.failure && feedback,
      source.length && node.parent && ["Diff", parent && diffRows(linesOf(parent.source), source)],
      !node.failure && feedback,
      source.length && ["Source", source.map((line, index) => codeRow(line, index + 1))],
      detail.figures.length && ["Validation", [element("pre", "", detail.figures.join("\n"))]],
      detail.talked && ["Model", detail.talk?.flatMap(message)],
    ].filter(Boolean);
  }

  leftOut(node) {
    const command = `numsearch show DIR --node ${node.id}`;
    return element("p", "muted", `This was left out to keep the file small. To see it: ${command}`);
  }
}

