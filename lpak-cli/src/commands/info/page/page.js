// What is shown, and what a click does. The folder is in the address, so that Back zooms out.

const ROWS_AT_A_TIME = 100;
const mapCanvas = /** @type {HTMLCanvasElement} */ (element("map"));
const shown = {
  folder: rootFolder,
  measure: /** @type {Measure} */ ("size"),
  tiles: /** @type {Tile[]} */ ([]),
  lists: /** @type {List[]} */ ([]),
  tab: 0,
  rows: 0,
};

/** @param {Item} item */
function factsOf(item) {
  const facts = [sizeText(item.size), storedText(item) === "shared" ? "shared" : `${sizeText(item.stored)} stored`];
  if (item.children) facts.unshift(`${countText(item.files)} ${item.files === 1 ? "file" : "files"}`);
  if (item.unopened) facts.push(item.children ? `${countText(item.unopened)} never opened` : "never opened");
  return facts.join(", ");
}

function folderInAddress() {
  try {
    return folders.get(decodeURIComponent(location.hash.slice(2))) ?? rootFolder;
  } catch {
    return rootFolder;
  }
}

function showFolder() {
  shown.folder = folderInAddress();
  const links = [];
  for (let folder = shown.folder; folder.parent; folder = folder.parent)
    links.unshift(" / ", linkTo(folder, ownName(folder)));
  element("path").replaceChildren(linkTo(rootFolder, data.title), ...links);
  element("summary").textContent = factsOf(shown.folder);
  showMap();
  shown.lists = listsFor(shown.folder, shown.measure);
  const tabs = shown.lists.map((list, tab) => {
    return Object.assign(make("button", [`${list.title} (${countText(list.length)})`]), {
      onclick: () => showList(tab),
    });
  });
  element("tabs").replaceChildren(...tabs);
  showList(shown.tab);
}

function showMap() {
  shown.tiles = drawTreemap(mapCanvas, shown.folder, shown.measure);
  showHint();
}

function showHint() {
  const hint = `Click to zoom in. Each colour is a type of file.${data.trace ? " Pale files were never opened." : ""}`;
  element("pointed").textContent = shown.tiles.length > 0 ? hint : "Nothing here takes any room.";
}

/** @param {number} tab */
function showList(tab) {
  shown.tab = tab;
  shown.rows = 0;
  [...element("tabs").children].forEach((button, own) => button.setAttribute("aria-pressed", String(own === tab)));
  element("list").replaceChildren(
    make(
      "tr",
      shown.lists[tab].columns.map((column) => make("th", [column])),
    ),
  );
  showMoreRows();
}

function showMoreRows() {
  const list = shown.lists[shown.tab];
  const end = Math.min(list.length, shown.rows + Math.max(ROWS_AT_A_TIME, shown.rows));
  for (; shown.rows < end; shown.rows++) {
    element("list").append(
      make(
        "tr",
        list.row(shown.rows).map((cell) => make("td", [cell])),
      ),
    );
  }
  element("more").hidden = end === list.length;
  element("more").textContent = `Show more (${countText(list.length - end)} left)`;
}

/**
 * What is under the pointer, outermost first.
 * @param {MouseEvent} event
 */
function itemsAt({ offsetX, offsetY }) {
  /** @param {Tile} tile */
  const holds = ({ x, y, width, height }) =>
    offsetX >= x && offsetX < x + width && offsetY >= y && offsetY < y + height;
  return shown.tiles.filter(holds).map((tile) => tile.item);
}

/** @param {MouseEvent} event */
function describePointed(event) {
  const items = itemsAt(event);
  const item = items.at(-1);
  mapCanvas.style.cursor = items[0]?.children ? "zoom-in" : "";
  if (item) element("pointed").replaceChildren(make("bdi", [item.path]), `: ${factsOf(item)}`);
}

/** @param {MouseEvent} event */
function zoomIn(event) {
  // Zooming into a folder that fills the map already would show nothing new.
  const under = itemsAt(event).filter((item) => item.children);
  const target = under.find((folder) => folder[shown.measure] < shown.folder[shown.measure]) ?? under.at(-1);
  if (target) location.hash = addressOf(target);
}

mapCanvas.addEventListener("mousemove", describePointed);
mapCanvas.addEventListener("mouseleave", showHint);
mapCanvas.addEventListener("click", zoomIn);
element("measure").onchange = (event) => {
  shown.measure = /** @type {Measure} */ (/** @type {HTMLInputElement} */ (event.target).value);
  showFolder();
};
element("more").onclick = showMoreRows;
addEventListener("hashchange", showFolder);
document.title = `${data.title}: sizes`;
showFolder();
// Not the window's event: a scroll bar that comes or goes changes the width too.
new ResizeObserver(() => {
  const isDrawn = mapCanvas.width === Math.floor(mapCanvas.clientWidth * devicePixelRatio);
  if (!isDrawn || mapCanvas.height !== Math.floor(mapCanvas.clientHeight * devicePixelRatio)) showMap();
}).observe(mapCanvas);
