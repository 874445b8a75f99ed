// Elements, addresses and pictures, for the live explorer and the frozen report alike.

const album = document.getElementById("pictures");
const pictures = album && JSON.parse(album.textContent); // only the report has these
const frozen = Boolean(pictures);
const main = document.querySelector("main");
const all = (selector, root = main) => [...root.querySelectorAll(selector)];

// Strings among the children become text nodes, so a name is never read as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The view and the arguments of an address: /map?q=dog in the explorer, and #map?q=dog in the report.
function parsed(address = frozen ? location.hash : location.pathname + location.search) {
  const [view, ...rest] = address.slice(1).split("?");
  return { view: view || (frozen ? "model" : ""), given: new URLSearchParams(rest.join("?")) };
}

function addressOf(view, given) {
  const text = String(new URLSearchParams(given));
  return `${frozen ? "#" : "/"}${view}${text && "?"}${text}`;
}

const link = (view, given) => addressOf(view, frozen ? given : { ...given, model: document.body.dataset.model });

// Keep some arguments in the address, so that Back, a reload and a copied address all show the same.
function remember(changes) {
  const { view, given } = parsed();
  for (const [name, value] of Object.entries(changes)) value ? given.set(name, value) : given.delete(name);
  history.replaceState(null, "", addressOf(view, given));
}

// The report's copy of the view at an address, if it has one. A search does not make another view.
function frozenView(address) {
  const plain = ({ view, given }) => {
    for (const name of ["q", "term"]) given.delete(name);
    return addressOf(view, given);
  };
  const wanted = plain(parsed(address));
  frozenView.views ??= new Map(all("template[data-address]", document).map((each) => [plain(parsed(each.dataset.address)), each]));
  return frozenView.views.get(wanted);
}

const source = (image) => (frozen ? pictures[image] : addressOf("photo", { key: image, size: 160 }));

function thumbnail([image, name]) {
  const picture = element("img", { alt: name, loading: "lazy" });
  if (source(image)) picture.src = source(image);
  return element("a", { className: "tile", title: name, href: link("image", { key: image }) }, picture);
}

function enlarge(picture, caption) {
  const dialog = document.getElementById("zoom");
  const large = picture?.src ? element("img", { src: picture.src, alt: "" }) : "";
  dialog.querySelector("figure").replaceChildren(large, element("figcaption", {}, caption));
  dialog.showModal();
}

// In the report, a link to a view that it lacks searches the features, enlarges its picture, or becomes text.
function settleLinks(root) {
  for (const anchor of frozen ? all("a[href]", root) : []) {
    const address = anchor.getAttribute("href");
    if (frozenView(address)) continue;
    const { view, given } = parsed(address);
    if (view === "feature") anchor.href = link("features", { q: given.get("id") });
    else if (view === "image") anchor.dataset.zoom = "";
    else anchor.removeAttribute("href");
  }
}

document.addEventListener("click", (event) => {
  if (event.target.id === "zoom") return event.target.close();
  const target = event.target.closest("[data-zoom]");
  if (!target) return;
  event.preventDefault();
  const picture = target.querySelector("img:not([hidden])");
  enlarge(picture, target.innerText.trim() || picture.alt);
});
