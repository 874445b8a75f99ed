// Showing a view: the report's router, the explorer's slow parts, and the controls of each page.

// Buttons that switch between the photograph, its regions and its evidence.
function layers(root) {
  const images = all("[data-layer]", root);
  const buttons = images.map((image, at) => element("button", { type: "button", onclick: () => show(at) }, image.dataset.layer));
  function show(chosen) {
    images.forEach((image, at) => (image.hidden = at !== chosen));
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === chosen));
  }
  if (images.length > 1) root.querySelector(".chips").replaceChildren(...buttons);
  show(0);
}

async function fetched(address) {
  let page;
  try {
    page = await (await fetch(address)).text();
  } catch {
    page = '<main><p class="note error">The explorer has stopped. Run <code>synsight explore</code> again.</p></main>';
  }
  return new DOMParser().parseFromString(page, "text/html").querySelector("main");
}

function whatIf(form) {
  const outcome = form.querySelector("[data-outcome]");
  const controls = all("input", form);
  let latest;
  async function ask() {
    const chosen = Object.fromEntries(new FormData(form));
    if (!chosen.name) for (const name of ["name", "value"]) delete chosen[name];
    remember(Object.fromEntries(controls.map(({ name }) => [name, chosen[name]])));
    const own = (latest = String(new URLSearchParams(chosen)));
    outcome.classList.toggle("stale", Boolean(own));
    form.classList.toggle("asking", Boolean(own));
    if (!own) return outcome.replaceChildren();
    if (!outcome.firstChild) outcome.append(element("p", { className: "waiting" }, "Running the model"));
    const answer = await fetched(`${form.dataset.whatIf}&${own}`);
    if (own !== latest) return;
    outcome.replaceChildren(answer.querySelector(".outcome, .error"));
    outcome.classList.remove("stale");
  }
  const { given } = parsed();
  for (const input of controls.filter(({ name }) => given.has(name))) {
    Object.assign(input, input.type === "checkbox" ? { checked: true } : { value: given.get(input.name) });
    if (input.closest("details")) input.closest("details").open = true;
  }
  form.addEventListener("change", ({ target }) => target.type === "checkbox" && ask());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask();
  });
  if (controls.some(({ name }) => given.has(name))) ask();
}

function prepare() {
  const { view, given } = parsed();
  for (const picture of all("[data-picture]")) {
    if (pictures[picture.dataset.picture]) picture.src = pictures[picture.dataset.picture];
  }
  settleLinks(main);
  all("[data-layers]").forEach(layers);
  all("[data-list=findings], [data-list=classes]").forEach(tableList);
  all("[data-list=features]").forEach(featureList);
  all("[data-map]").forEach(drawMap);
  if (!frozen) all("form:has([data-outcome])").forEach(whatIf);
  for (const tab of all("header nav a", document)) {
    const current = parsed(tab.getAttribute("href")).view === ({ image: frozen && "examples", feature: "features" }[view] ?? view);
    tab.ariaCurrent = current ? "page" : null;
  }
  const term = all("[data-term]").find((each) => each.dataset.term === given.get("term"));
  term?.classList.add("chosen");
  term?.scrollIntoView({ block: "center" });
  const title = main.querySelector("h1")?.textContent.trim().replace(/\s+/g, " ");
  document.title = `${title} · Synsight${frozen ? " report" : ""}`;
}

function startReport() {
  const scrolled = new Map();
  let shown;
  function show() {
    main.replaceChildren((frozenView(location.hash) ?? frozenView("")).content.cloneNode(true));
    prepare();
    shown = parsed().view;
  }
  addEventListener("scroll", () => scrolled.set(shown, scrollY));
  addEventListener("hashchange", () => {
    const top = parsed().view === "image" ? 0 : (scrolled.get(parsed().view) ?? 0);
    show();
    main.focus({ preventScroll: true });
    if (!parsed().given.has("term")) scrollTo(0, top);
  });
  history.scrollRestoration = "manual";
  show();
}

async function startExplorer() {
  remember({ token: "" }); // The cookie has it now, and a copied address should not.
  document.addEventListener("change", ({ target }) => {
    if (target.type === "file") return send();
    if (!("switch" in target.dataset)) return;
    // What belongs to one model means nothing to another.
    const { view, given } = parsed();
    const stale = /^(dataset|label|answer|other|name|value|p\.model|set\..*)$/;
    if (target.name === "model") [...given.keys()].filter((name) => stale.test(name)).forEach((name) => given.delete(name));
    if (view === "feature") given.delete("id");
    given.set("model", document.body.dataset.model);
    given.set(target.name, target.value);
    location.assign(addressOf({ "": "model", feature: "features", explain: "model" }[view] ?? view, given));
  });
  document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
  });

  const drop = document.getElementById("drop");
  function send() {
    drop.classList.add("waiting", "over");
    drop.submit();
  }
  for (const name of drop ? ["dragover", "dragleave", "drop"] : []) {
    addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      drop.classList.toggle("over", name === "dragover");
      if (name !== "drop") return;
      drop.elements.image.files = event.dataTransfer.files;
      send();
    });
  }
  addEventListener("pageshow", () => {
    drop?.classList.remove("waiting", "over");
    for (const option of all("select[data-switch] option", document)) option.selected = option.defaultSelected;
  });

  prepare();
  if ("partial" in main.dataset) {
    const { view, given } = parsed();
    given.set("whole", 1);
    main.replaceChildren(...(await fetched(addressOf(view, given))).childNodes);
    delete main.dataset.partial;
    prepare();
  }
}

frozen ? startReport() : startExplorer();
