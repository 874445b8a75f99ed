"use strict";
const data = JSON.parse(document.getElementById("data").textContent);

// Strings among the children become text nodes, so a name is never read as markup.
function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function picture(place, image = element("img", "thumb")) {
  const [src, caption] = data.pictures[place];
  return Object.assign(image, { src, alt: caption, title: caption });
}

// A list that shows a page at a time of the rows that have every word typed.
function searchable(name, rows, page, words, draw) {
  const [list, input, count, more] = ["list", "search", "count", "more"].map((part) =>
    document.getElementById(`${name}-${part}`),
  );
  if (!list) return;
  const plain = (text) => text.toLowerCase().replaceAll("_", " ");
  const texts = rows.map((row) => plain(words(...row).join(" ")));
  let found = rows;
  function extend() {
    list.append(...found.slice(list.children.length, list.children.length + page).map((row) => draw(...row)));
    more.hidden = list.children.length === found.length;
  }
  function search() {
    const wanted = plain(input.value).split(/\s+/);
    found = rows.filter((_, at) => wanted.every((word) => texts[at].includes(word)));
    count.value = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    list.replaceChildren();
    extend();
  }
  input.addEventListener("input", search);
  more.addEventListener("click", extend);
  search();
}

const classes = (outputs) => outputs.map((at) => data.outputs[at]).join(", ");
const evidence = ([name, auc, verified]) => `${name}${verified ? "" : "?"}${auc ? ` (AUC ${auc.toFixed(2)})` : ""}`;

searchable(
  "features",
  data.features,
  24,
  (name, id, names, outputs) => [name, id, ...names.map(([each]) => each), classes(outputs)],
  (name, id, names, outputs, pictures) =>
    element(
      "article",
      "",
      element("div", "strip", ...pictures.map((place) => picture(place))),
      element("h3", "", name, " ", element("small", "", id)),
      element("p", "small", names.length ? `Detects ${names.map(evidence).join(", ")}` : "Detects no known concept"),
      element("p", "small", outputs.length ? `Speaks for ${classes(outputs)}` : ""),
    ),
);

searchable(
  "findings",
  data.findings,
  100,
  (name, concept, relation) => [name, concept, relation],
  (name, concept, relation, _suspicion, share, predictions, resting, errors, fact) =>
    element(
      "tr",
      "",
      ...[name, concept, element("span", `tag ${relation}`, relation)].map((cell) => element("td", "", cell)),
      ...[`${Math.round(100 * share)}%`, predictions, resting, errors].map((cell) => element("td", "n", cell)),
      element("td", "small", fact),
    ),
);

for (const image of document.querySelectorAll("img[data-picture]")) picture(image.dataset.picture, image);

const tip = document.getElementById("tip");
document.addEventListener("pointerover", ({ target, pageX, pageY }) => {
  const { note, place } = target.dataset ?? {};
  tip.hidden = !note;
  if (!note) return;
  tip.replaceChildren(place ? picture(place) : "", note);
  tip.style.left = `${Math.min(pageX + 12, document.documentElement.clientWidth - 250)}px`;
  tip.style.top = `${pageY + 12}px`;
});
