// What Synsight adds to Neo4j Browser, for which Browser has no setting. It relies on the markup of the
// version in graph/server/jars.txt, and tests/graph/server/test_browser.py checks that in Chromium.
(() => {
  "use strict";

  const SIGNED = new Intl.NumberFormat("en", { signDisplay: "always", minimumFractionDigits: 2, maximumFractionDigits: 2 });

  /** Put Synsight's style into Browser's storage, except for each value that the user has changed. */
  function mergeStyle() {
    const stored = (name) => JSON.parse(localStorage.getItem(name));
    const style = stored("neo4j.grass") ?? {};
    const before = stored("synsight.grass") ?? {};
    const ours = {};
    const grass = document.getElementById("synsight-style").textContent;
    for (const [, selector, body] of grass.matchAll(/^(\S+) \{$(.*?)^\}/gms)) {
      const rule = (style[selector] ??= {});
      ours[selector] = {};
      for (const [, name, value] of body.matchAll(/([\w-]+): "?(.*?)"?;/g)) {
        if (!(name in rule) || rule[name] === before[selector]?.[name]) rule[name] = value;
        ours[selector][name] = value;
      }
    }
    localStorage.setItem("neo4j.grass", JSON.stringify(style));
    localStorage.setItem("synsight.grass", JSON.stringify(ours));
  }

  /** An address of `synsight explore`, which leaves its port in a cookie. Its token is in another, unread here. */
  function explorer(path, parameters) {
    const port = document.cookie.match(new RegExp(`(?:^|; )synsight_explore_${location.port}=(\\d+)(?:;|$)`))?.[1];
    return port && `http://127.0.0.1:${port}/${path}?${new URLSearchParams(parameters)}`;
  }

  /** The node or edge that a shape stands for. D3 keeps it on the element. */
  const drawn = (shape) => shape.__data__;
  const has = (node, label) => node.labels.includes("Synsight") && node.labels.includes(label);

  function markEdge(shape) {
    const edge = drawn(shape);
    const { contribution, weight, status } = edge.propertyMap;
    if (contribution && edge.caption === contribution) {
      edge.caption = shape.querySelector("text").textContent = SIGNED.format(contribution);
    }
    shape.toggleAttribute("data-reason", contribution !== undefined && edge.captionLayout === "internal");
    shape.toggleAttribute("data-against", Number(contribution ?? weight) < 0);
    shape.toggleAttribute("data-refuted", status === "refuted");
  }

  function paintNode(shape) {
    const node = drawn(shape);
    const address = has(node, "Image") && explorer("photo", { key: node.propertyMap.key, size: 128 });
    if (!address || shape.querySelector("image")) return;
    const picture = document.createElementNS(shape.namespaceURI, "image");
    const radius = node.radius - 2;
    const place = { x: -radius, y: -radius, width: 2 * radius, height: 2 * radius };
    for (const [name, value] of Object.entries({ ...place, preserveAspectRatio: "xMidYMid slice", href: address })) {
      picture.setAttribute(name, value);
    }
    picture.onerror = () => picture.setAttribute("display", "none");
    shape.append(picture);
  }

  /** The link at the top of a node's panel. That of an image or a prediction holds the photograph. */
  function preview(node, neighbours) {
    const { key } = node.propertyMap;
    const imageKey = has(node, "Prediction") ? key.split("/").slice(2).join("/") : has(node, "Image") && key;
    const link = Object.assign(document.createElement("a"), { target: "synsight" });
    if (!imageKey) {
      const address = explorer("node", { key });
      return address ? Object.assign(link, { href: address, textContent: "Open in Synsight" }) : "";
    }
    const advice = "To see the image and its card, run `synsight explore` and open its address in this browser.";
    // An image's card is that of a model whose prediction is drawn beside it.
    const prediction = [node, ...neighbours].find(
      (each) => has(each, "Prediction") && each.propertyMap.key.endsWith(`/${imageKey}`),
    );
    const address = explorer("image", { key: imageKey, ...(prediction && { model: prediction.propertyMap.model }) });
    if (!address) return advice;
    const picture = Object.assign(new Image(), { alt: "", src: explorer("photo", { key: imageKey, size: 480 }) });
    picture.onerror = () => picture.replaceWith(`${advice} `);
    link.append(picture, "Open its card");
    return Object.assign(link, { href: address });
  }

  function fillPanel(panel) {
    let id;
    for (const row of panel.querySelectorAll("tr")) {
      row.dataset.property = row.cells[0].textContent; // synsight.css orders the rows by this
      if (row.dataset.property === "<elementId>") id = row.cells[1].textContent;
    }
    if (panel.dataset.shown === id) return;
    panel.dataset.shown = id;
    panel.querySelector(".synsight-preview")?.remove();
    const nodes = [...panel.closest("[data-testid=frame]").querySelectorAll("g.node")].map(drawn);
    const node = nodes.find((each) => each.elementId === id && has(each, "Synsight") && each.propertyMap.key);
    if (node) {
      const box = Object.assign(document.createElement("p"), { className: "synsight-preview" });
      box.append(preview(node, nodes));
      panel.prepend(box);
    }
  }

  let waiting = false;
  function decorate() {
    waiting = false;
    document.querySelectorAll("g.relationship").forEach(markEdge);
    document.querySelectorAll("g.node").forEach(paintNode);
    document.querySelectorAll("[data-testid=viz-details-pane-body]").forEach(fillPanel);
  }
  new MutationObserver(() => {
    waiting ||= requestAnimationFrame(decorate);
  }).observe(document.documentElement, { childList: true, characterData: true, subtree: true });

  // Browser copies a guide's field into its query only when a key is released, which misses a pasted value.
  document.addEventListener("input", (event) => event.target.matches("[value-for]") && event.target.onkeyup?.(event));

  mergeStyle();
})();
