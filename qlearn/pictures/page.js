"use strict";
// Shows what Prolog computed. Nothing here decides which rule wins.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { rules } = data;
const [view, canvas, svg] = [$("view"), $("canvas"), $("edges")];
const MOST_EDGES = 250; // with more than these, only the selected rule's are drawn
const above = rules.map(() => []);
const below = rules.map(() => []);
const folded = new Set();
let selected = null;
let answer = null;
let asked = 0;
let zoom = 1;

for (const [general, specific, kind] of data.edges) {
  above[specific].push([general, kind]);
  below[general].push([specific, kind]);
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function list(title, items) {
  if (!items.length) return [];
  return [element("h3", {}, title), element("ul", {}, ...items.map((item) => element("li", {}, item)))];
}

function ruleLink(id, note = "") {
  return element("button", { onclick: () => goTo(id) }, rules[id].text + note);
}

const nodes = rules.map((rule, id) => {
  const action = data.actions[rule.action];
  const node = element(
    "button",
    { className: "rule", tabIndex: -1, onclick: () => select(selected === id ? null : id) },
    ...rule.conditions.map((condition) => element("span", {}, condition)),
    element("span", {}, element("b", {}, action.name), ` [${rule.weight}]`),
  );
  node.dataset.id = id;
  node.style.setProperty("--colour", action.colour);
  node.style.setProperty("--tint", action.tint);
  return node;
});

const rows = data.levels.map(([level, ids]) =>
  element("div", { className: "level" }, element("span", {}, `level ${level}`), ...ids.map((id) => nodes[id])),
);

const pickers = data.sensors.map((sensor) =>
  element("select", { onchange: ask }, ...sensor.values.map((value) => new Option(value))),
);

// A rule's exceptions, and all that lies below them.
function exceptionsOf(id) {
  const found = new Set(below[id].filter(([, kind]) => kind === "exception").map(([other]) => other));
  for (const other of found) for (const [next] of below[other]) found.add(next);
  return found;
}

function update() {
  const hidden = new Set([...folded].flatMap((id) => [...exceptionsOf(id)]));
  const [action, sensor] = [$("action").selectedIndex - 1, data.sensors[$("sensor").selectedIndex - 1]];
  const marks = new Map((answer ?? []).flatMap((ids, lost) => ids.map((id) => [id, lost ? "overridden" : "wins"])));
  rules.forEach((rule, id) => {
    const node = nodes[id];
    const wanted = (action < 0 || rule.action === action) && (!sensor || rule.sensors.includes(sensor.name));
    node.hidden = !marks.has(id) && (hidden.has(id) || !wanted);
    node.classList.toggle("faded", answer !== null && !marks.has(id));
    node.setAttribute("aria-pressed", id === selected);
    node.setAttribute("aria-label", [rule.text, marks.get(id)].filter(Boolean).join(", "));
    setData(node, "mark", marks.get(id));
    setData(node, "folded", folded.has(id) ? exceptionsOf(id).size : undefined);
  });
  for (const row of rows) row.hidden = !row.querySelector(".rule:not([hidden])");
  const shown = nodes.filter((node) => !node.hidden);
  if (!shown.some((node) => node.tabIndex === 0)) makeTabStop(shown[0]);
  $("count").textContent = `${shown.length} of ${rules.length} rules`;
  drawEdges();
}

function setData(node, name, value) {
  if (value === undefined) delete node.dataset[name];
  else node.dataset[name] = value;
}

function makeTabStop(stop) {
  for (const node of nodes) node.tabIndex = node === stop ? 0 : -1;
}

function drawEdges() {
  const frame = canvas.getBoundingClientRect();
  const boxes = nodes.map((node) => node.getBoundingClientRect());
  const marked = new Set((answer ?? []).flat());
  const near = ([a, b]) => a === selected || b === selected || (marked.has(a) && marked.has(b));
  const visible = data.edges.filter(([a, b]) => !nodes[a].hidden && !nodes[b].hidden);
  const paths = (visible.length > MOST_EDGES ? visible.filter(near) : visible).map((edge) => {
    const [from, to] = [boxes[edge[0]], boxes[edge[1]]];
    const [x1, x2] = [from, to].map((box) => box.left + box.width / 2 - frame.left);
    const sameRow = to.top < from.bottom;
    const [y1, y2] = [(sameRow ? from.top : from.bottom) - frame.top, to.top - frame.top];
    const bend = sameRow ? Math.min(y1, y2) - 30 * zoom : (y1 + y2) / 2;
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("d", `M${x1} ${y1}C${x1} ${bend} ${x2} ${bend} ${x2} ${y2}`);
    path.setAttribute("class", edge[2] + (near(edge) ? " near" : ""));
    return path;
  });
  svg.setAttribute("viewBox", `0 0 ${frame.width} ${frame.height}`);
  svg.classList.toggle("focused", selected !== null || answer !== null);
  svg.replaceChildren(...paths);
}

function select(id) {
  selected = id;
  update();
  if (id === null) return $("details").replaceChildren(element("p", { className: "help" }, "Choose a rule to see its links."));
  const rule = rules[id];
  const links = (pairs) => pairs.map(([other, kind]) => ruleLink(other, ` (${kind})`));
  const examples = rule.examples.map(([text, choice]) => element("button", { onclick: () => pick(choice) }, text));
  const fold = element("button", { id: "fold", disabled: !exceptionsOf(id).size });
  fold.textContent = folded.has(id) ? "Unfold its exceptions" : "Fold its exceptions";
  fold.onclick = () => (toggleFold(id), $("fold").focus());
  $("details").replaceChildren(
    element("p", {}, element("b", {}, rule.text)),
    element("p", {}, rule.support ? `Support: ${rule.support} of the given rows match.` : "Support: not known."),
    fold,
    ...list("Above it", links(above[id])),
    ...list("Below it", links(below[id])),
    ...(examples.length ? list("Fires, for example, in", examples) : [element("p", {}, "It fires in no state of known values.")]),
  );
}

function toggleFold(id) {
  if (!folded.delete(id) && exceptionsOf(id).size) folded.add(id);
  select(id);
}

function showAll() {
  folded.clear();
  $("action").selectedIndex = $("sensor").selectedIndex = 0;
}

function goTo(id) {
  if (nodes[id].hidden) showAll();
  select(id);
  nodes[id].focus();
}

function pick(choice) {
  pickers.forEach((picker, i) => (picker.selectedIndex = choice[i]));
  ask();
}

async function ask() {
  const name = pickers.map((picker, i) => data.sensors[i].groups[picker.selectedIndex]).join(".");
  const turn = ++asked;
  let found = data.answers[name];
  if (!found && data.served) found = await fetch(`why/${name}`).then((reply) => reply.json()).catch(() => null);
  if (turn !== asked) return;
  answer = found ?? null;
  update();
  if (!answer) {
    const cause = data.served
      ? "The server has stopped."
      : "There are too many states to hold in this file, so it answers only for the rules' examples. To try any state, run qlearn explore.";
    return $("answer").replaceChildren(element("p", {}, cause));
  }
  const [winners, overridden] = answer;
  const actions = [...new Set(winners.map((id) => data.actions[rules[id].action].name))];
  $("answer").replaceChildren(
    element("p", {}, "Action: ", element("b", {}, actions.join(", ") || "none, as no rule applies")),
    ...list("Wins", winners.map((id) => ruleLink(id))),
    ...list("Overrides", overridden.map((id) => ruleLink(id))),
  );
  nodes[winners[0]]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function clear() {
  answer = null;
  $("answer").replaceChildren();
  select(null);
}

// Zooming in keeps the layout, so there is something to pan; zooming out uses the room gained.
function setZoom(wanted) {
  const middle = [
    (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth,
    (view.scrollTop + view.clientHeight / 2) / view.scrollHeight,
  ];
  zoom = Math.min(3, Math.max(0.2, wanted));
  canvas.style.zoom = zoom;
  canvas.style.width = `${Math.floor(view.clientWidth / Math.min(zoom, 1)) - 1}px`;
  view.scrollTo(middle[0] * view.scrollWidth - view.clientWidth / 2, middle[1] * view.scrollHeight - view.clientHeight / 2);
  drawEdges();
}

function fit() {
  setZoom(1);
  while (zoom > 0.2 && view.scrollHeight > view.clientHeight) setZoom(zoom * 0.9);
}

function neighbour(node, key) {
  const shown = [...canvas.querySelectorAll(".rule:not([hidden])")];
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step) return shown[shown.indexOf(node) + step];
  const from = node.getBoundingClientRect();
  const distance = (other) => {
    const box = other.getBoundingClientRect();
    const gap = key === "ArrowDown" ? box.top - from.bottom : from.top - box.bottom;
    return gap < 0 ? Infinity : 20 * gap + Math.abs(box.left + box.right - from.left - from.right) / 2;
  };
  const nearest = shown.reduce((best, other) => (distance(other) < distance(best) ? other : best));
  return distance(nearest) < Infinity ? nearest : undefined;
}

view.onkeydown = (event) => {
  const node = event.target.closest(".rule");
  if (!node || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key.startsWith("Arrow")) neighbour(node, event.key)?.focus();
  else if (event.key.toLowerCase() === "f") toggleFold(Number(node.dataset.id));
  else if (event.key === "+" || event.key === "=") setZoom(zoom * 1.25);
  else if (event.key === "-") setZoom(zoom / 1.25);
  else if (event.key === "Escape") clear();
  else return;
  event.preventDefault();
};
view.addEventListener("focusin", (event) => event.target.matches(".rule") && makeTabStop(event.target));
view.onpointermove = (event) => {
  if (event.buttons === 1 && event.pointerType === "mouse") view.scrollBy(-event.movementX, -event.movementY);
};
view.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  setZoom(zoom * (event.deltaY < 0 ? 1.1 : 1 / 1.1));
}, { passive: false });

$("larger").onclick = () => setZoom(zoom * 1.25);
$("smaller").onclick = () => setZoom(zoom / 1.25);
$("fit").onclick = fit;
$("reset").onclick = () => (showAll(), clear(), setZoom(1));
$("ask").onclick = ask;
$("action").onchange = $("sensor").onchange = update;
$("action").append(...data.actions.map((action) => new Option(action.name)));
$("sensor").append(...data.sensors.map((sensor) => new Option(sensor.name)));
$("state").append(...pickers.map((picker, i) => element("label", {}, element("span", {}, data.sensors[i].name), picker)));
canvas.append(...rows);
new ResizeObserver(() => setZoom(zoom)).observe(view);
select(null);
