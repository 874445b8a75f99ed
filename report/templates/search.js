// Lists that are searched as one types. A word finds its kinds too: "dog" finds a terrier, and no hotdog.

const plain = (text) => ` ${text.toLowerCase().replace(/[\s_,:;()?]+/g, " ").trim()} `;

// Each item has `words` of its own, `concepts`, and perhaps `others`: words that it is only related to.
function finder(items, kinds) {
  const known = new Map();
  const plainOnce = (text) => known.get(text) ?? known.set(text, plain(text)).get(text);
  const texts = (item, level) => item.concepts.map((id) => (Object.hasOwn(kinds, id) ? kinds[id][level].map(plainOnce) : []));
  let index;
  // How well a phrase fits an item, the best being 0; or Infinity.
  function rank({ words, synonyms, above, others }, phrase, loosely) {
    const within = (part) => words.some((each) => each.includes(part));
    if (loosely) return within(phrase.trimEnd()) ? 0 : within(phrase.trim()) ? 1 : Infinity;
    if (words[0] === phrase) return 0;
    // An item with several concepts comes sooner if the first fits, and the more of them do.
    const fits = above.map((own, at) => own.includes(phrase) || synonyms[at].includes(phrase));
    if (fits.includes(true)) return (fits[0] ? 2 : 3) - fits.filter(Boolean).length / fits.length;
    return words.includes(phrase) ? 3 : within(phrase) ? 4 : others.includes(phrase) ? 5 : Infinity;
  }
  return (typed) => {
    const phrase = plain(typed);
    if (!phrase.trim()) return typed.trim() ? [] : items;
    index ??= items.map((item) => ({
      words: item.words.map(plainOnce),
      synonyms: texts(item, 0),
      above: texts(item, 1),
      others: (item.others ?? []).map(plainOnce),
    }));
    const each = phrase.trim().split(" ").map(plain);
    // The whole phrase, its singular, each of its words, and last the start or any part of a word.
    for (const [phrases, loosely] of [[[phrase]], [[phrase.replace(/s $/, " ")]], [each], [each, true]]) {
      const ranks = index.map((entry) => phrases.reduce((sum, one) => sum + rank(entry, one, loosely), 0));
      const found = [...ranks.keys()].filter((at) => ranks[at] < Infinity).sort((a, b) => ranks[a] - ranks[b]);
      if (found.length) return found.map((at) => items[at]);
    }
    return [];
  };
}

// Show `page` items at a time in a [data-list], as `draw` makes them, and tell `onFound` what a search finds.
function searchable(root, { items, kinds, page, draw, onFound }) {
  const [input, count, list, more] = ["input", "output", "[data-items]", "[data-more]"].map((each) => root.querySelector(each));
  const find = finder(items, kinds);
  let found;
  function extend() {
    list.append(...found.slice(list.children.length, list.children.length + page).map(draw));
    settleLinks(list);
    more.hidden = list.children.length === found.length;
  }
  function search() {
    found = find(input.value);
    count.value = `${found.length.toLocaleString("en")} of ${items.length.toLocaleString("en")}`;
    list.replaceChildren();
    extend();
    onFound?.(found, found !== items);
  }
  input.addEventListener("input", () => {
    remember({ q: input.value });
    search();
  });
  more.addEventListener("click", extend);
  input.value = parsed().given.get("q") ?? "";
  search();
}

const dataOf = (root) => JSON.parse(root.querySelector("script").textContent);

function tableList(root) {
  const items = all("[data-items] > tr", root).map((row) => ({
    row,
    words: JSON.parse(row.dataset.words),
    concepts: JSON.parse(row.dataset.concepts),
  }));
  searchable(root, { items, kinds: dataOf(root).kinds, page: 50, draw: ({ row }) => Object.assign(row, { hidden: false }) });
}

function featureList(root) {
  const { features, tops, outputs, kinds } = dataOf(root);
  const items = features.map(([name, id, names, supports], at) => ({
    name,
    id,
    names,
    top: tops[at],
    words: [name, id, id.split("/").pop(), ...names.map((each) => each.name)],
    concepts: names.map((each) => each.concept),
    others: supports.map((output) => outputs[output]),
  }));
  function evidence([first]) {
    if (!first) return "It has no name.";
    const [measure, value] = first.correlation === null ? ["AUC", first.auc] : ["correlation", first.correlation];
    const status = first.status === "mixed" ? "It has several meanings" : `Its name is ${first.status ?? "yours"}`;
    return `${status}${value === null ? "" : ` (${measure} ${value.toFixed(2)})`}.`;
  }
  function draw({ name, id, names, top, others }) {
    const title = frozen ? name : element("a", { href: link("feature", { id }) }, name);
    return element(
      "article",
      {},
      element("div", { className: "strip" }, ...top.map(thumbnail)),
      element("h3", {}, title, " ", element("small", {}, id)),
      element("p", { className: "small" }, evidence(names), others.length ? ` It speaks for ${others.join(", ")}.` : ""),
    );
  }
  searchable(root, { items, kinds, page: 24, draw });
}
