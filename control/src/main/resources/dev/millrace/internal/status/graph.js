// This file draws topics and stages in rows, from the sources down.
import {count, element, fill, plural, rate, shortName, svg, time} from './text.js';

// These are the least width of a box with its gap, and the room for edges beside the boxes, in pixels.
const BOX_WIDTH = 300;
const MARGINS = 40;
const LANES = 4;

/** Returns the nodes and edges of a status. A topic that is both read and written appears twice. */
function graphOf(stages) {
  const nodes = new Map();
  const edges = [];
  for (const stage of stages) {
    for (const topic of stage.reads) {
      nodes.set(`read:${topic}`, {topic});
      edges.push({from: `read:${topic}`, to: stage.id});
    }
    nodes.set(stage.id, {stage});
    for (const topic of stage.writes) {
      nodes.set(`write:${topic}`, {topic});
      edges.push({from: stage.id, to: `write:${topic}`});
    }
    stage.sendsTo.forEach((to) => edges.push({from: stage.id, to}));
    stage.readsViews.forEach((from) => edges.push({from, to: stage.id, side: true}));
  }
  return {nodes, edges};
}

/** Puts each node below all that feed it, but for a side input that its own reader feeds. */
function rowsOf({nodes, edges}) {
  const forward = edges.filter((edge) => !edge.side);
  const reaches = (from, to, seen = new Set()) => from === to || (!seen.has(from) && seen.add(from)
      && forward.some((edge) => edge.from === from && reaches(edge.to, to, seen)));
  edges.filter((edge) => edge.side).forEach((edge) => {
    if (!reaches(edge.to, edge.from)) forward.push(edge);
  });
  const depths = new Map();
  const feeders = (id) => forward.filter((edge) => edge.to === id).map((edge) => edge.from);
  const depth = (id) => {
    if (!depths.has(id)) depths.set(id, Math.max(-1, ...feeders(id).map(depth)) + 1);
    return depths.get(id);
  };
  const ids = [...nodes.keys()];
  ids.forEach(depth);
  // A short branch sinks to just above the node that it joins, which keeps edges short.
  for (const id of [...ids].sort((a, b) => depth(b) - depth(a))) {
    const below = forward.filter((edge) => edge.from === id).map((edge) => depth(edge.to));
    if (below.length) depths.set(id, Math.min(...below) - 1);
  }
  const rows = [];
  ids.forEach((id) => (rows[depth(id)] ??= []).push(id));
  const places = new Map();
  const place = (id) => {
    const above = feeders(id).map((feeder) => places.get(feeder));
    return above.length ? above.reduce((a, b) => a + b) / above.length : 1;
  };
  rows.forEach((row) => row.sort((a, b) => place(a) - place(b))
      .forEach((id, index) => places.set(id, (index + 0.5) / row.length)));
  return rows;
}

function figure(label, value, className = '') {
  return element('span', `figure ${className}`, element('small', '', label), element('b', '', value));
}

/** Explains a view's size where that is zero, or is so most of the time. */
function sizeNote(view) {
  if (view?.expires) return 'Each window is deleted once it has been read, so 0 is normal.';
  return view && !view.entries ? 'No pane with entries has come yet.' : '';
}

function card(stage, now) {
  const paused = stage.tasks.filter((task) => task.pause).length;
  const tasks = stage.done ? 'done' : plural(stage.partitions, 'task') + (paused ? `, ${paused} paused` : '');
  const [name, ...steps] = new Set([stage.name, ...stage.steps].map(shortName));
  const figures = stage.view
      ? [figure('entries', count(stage.view.entries), 'entries'), figure('windows', count(stage.view.windows))]
      : [figure('rate', rate(stage.rate), 'rate'), figure('backlog', count(stage.backlog))];
  return [
    element('span', 'title', element('span', 'name', name), element('small', '', `${stage.kind} · ${tasks}`)),
    element('span', 'steps', ...steps.map((step) => element('span', 'step', step))),
    element('span', 'figures', ...figures, figure('late', count(stage.droppedLate), 'late'),
        figure('watermark', time(stage.watermark, now, true))),
    element('small', 'size-note', sizeNote(stage.view)),
  ];
}

/** Leaves the bottom of one box for the top of one in the next row. */
function down(from, to) {
  const [x1, y1] = [from.offsetLeft + from.offsetWidth / 2, from.parentNode.offsetTop + from.parentNode.offsetHeight];
  const [x2, y2] = [to.offsetLeft + to.offsetWidth / 2, to.parentNode.offsetTop];
  const middle = (y1 + y2) / 2;
  return `M${x1},${from.offsetTop + from.offsetHeight} V${y1} C${x1},${middle} ${x2},${middle - 4} ${x2},${y2 - 7} V${to.offsetTop} m-4,-6 l4,6 l4,-6`;
}

/** Goes round the boxes through the gaps between rows, and along one of the lanes beside them. */
function around(from, to, lane, [left, right]) {
  const onRight = from.offsetLeft + from.offsetWidth / 2 >= (left + right) / 2 - 1;
  const x = onRight ? right + 8 + 5 * lane : left - 8 - 5 * lane;
  const at = (box) => box.offsetLeft + box.offsetWidth * (onRight ? 0.7 + 0.04 * lane : 0.3 - 0.04 * lane);
  const below = from.parentNode.offsetTop + from.parentNode.offsetHeight + 6 + 2 * lane;
  const above = to.parentNode.offsetTop - 10 - 2 * lane;
  return `M${at(from)},${from.offsetTop + from.offsetHeight} V${below} H${x} V${above} H${at(to)} V${to.offsetTop} m-4,-6 l4,6 l4,-6`;
}

export class Graph {
  #container;
  #svg;
  #onSelect;
  #boxes = new Map();
  #shape = '';

  constructor(container, onSelect) {
    this.#container = container;
    this.#svg = container.querySelector('svg');
    this.#onSelect = onSelect;
  }

  /** Marks the troubled stages, and if the selected one is stuck, the way to what holds it. */
  draw(status, selected, troubled, stuck) {
    const graph = graphOf(status.stages);
    const perRow = Math.max(1, Math.floor((this.#container.clientWidth - MARGINS) / BOX_WIDTH));
    const shape = JSON.stringify([[...graph.nodes.keys()], graph.edges, perRow]);
    if (shape !== this.#shape) {
      this.#shape = shape;
      this.#layOut(graph, perRow);
    }
    const chain = (stuck ? selected.heldBy : []).map((link) => link.stage);
    const root = selected?.heldBy.at(-1);
    if (stuck && root?.kind === 'PARTITION') chain.push(`read:${root.name}`);
    for (const [id, {stage}] of graph.nodes) {
      const box = this.#boxes.get(id);
      box.classList.toggle('holds', chain.includes(id) || troubled.includes(id));
      if (stage) {
        box.setAttribute('aria-pressed', stage === selected);
        fill(box, ...card(stage, status.now));
      }
    }
    this.#drawEdges(graph.edges, chain);
  }

  /** A row that is too wide for the screen becomes several. */
  #layOut(graph, perRow) {
    this.#boxes = new Map([...graph.nodes].map(([id, node]) => [id, this.#box(node)]));
    const rows = rowsOf(graph).flatMap((row) => Array.from(
        {length: Math.ceil(row.length / perRow)}, (_, part) => row.slice(part * perRow, (part + 1) * perRow)));
    this.#container.replaceChildren(this.#svg,
        ...rows.map((row) => element('div', 'row', ...row.map((id) => this.#boxes.get(id)))));
  }

  #drawEdges(edges, chain) {
    const boxes = [...this.#boxes.values()];
    const sides = [Math.min(...boxes.map((box) => box.offsetLeft)), Math.max(...boxes.map((box) => box.offsetLeft + box.offsetWidth))];
    let lane = 0;
    this.#svg.replaceChildren(...edges.map((edge) => {
      const [from, to] = [this.#boxes.get(edge.from), this.#boxes.get(edge.to)];
      const adjacent = from.parentNode.nextSibling === to.parentNode;
      const path = svg('path', {d: adjacent ? down(from, to) : around(from, to, lane++ % LANES, sides)});
      path.classList.toggle('side', Boolean(edge.side));
      path.classList.toggle('holds', chain.some((id, i) => id === edge.to && chain[i + 1] === edge.from));
      return path;
    }));
  }

  #box({stage, topic}) {
    if (!stage) return element('span', 'topic', element('small', '', 'topic '), topic);
    const box = element('button', `stage ${stage.kind}`);
    box.addEventListener('click', () => this.#onSelect(stage.id));
    return box;
  }
}
