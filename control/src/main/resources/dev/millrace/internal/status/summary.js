// This file shows whether anything is wrong, and the figures of the last minutes.
import {byId, count, duration, element, fill, plural, rate, svg} from './text.js';

const CHART = {width: 100, height: 30};
const SHORTEST_SPAN_MILLIS = 60000;

export const problemsOf = (status) => status.findings.filter((finding) => finding.level !== 'NOTE');

export function verdictOf(status) {
  const problems = problemsOf(status).length;
  if (status.state === 'FAILED') return {kind: 'failure', text: 'This instance has failed'};
  if (problems) return {kind: 'warning', text: `${plural(problems, 'thing')} ${problems === 1 ? 'needs' : 'need'} attention`};
  if (['STARTING', 'WAITING'].includes(status.state)) return {kind: 'busy', text: 'Getting ready'};
  if (status.state === 'DRAINING') return {kind: 'busy', text: 'Draining: the last windows are firing'};
  return status.catchUpSeconds === 0 ? {kind: 'good', text: 'All is well'} : {kind: 'busy', text: 'Working through a backlog'};
}

function workItem(work) {
  const bar = element('progress');
  if (work.total) Object.assign(bar, {max: work.total, value: work.done});
  const share = work.total ? `${Math.floor(100 * work.done / work.total)}%` : '';
  const units = `${count(work.done)}${work.total ? ` of ${count(work.total)}` : ''} ${work.unit}`;
  const amount = [share, work.unit === 'percent' ? '' : units].filter(Boolean).join(', ');
  const left = work.secondsLeft === null ? '' : `, about ${duration(work.secondsLeft * 1000)} left`;
  return element('p', '', element('b', '', work.what), `: ${amount}${left}`, bar);
}

/** Updates each part by itself, so that a stack stays open and selected while the time in the words goes on. */
function showFindings(findings) {
  const list = byId('findings');
  while (list.children.length > findings.length) list.lastChild.remove();
  findings.forEach((finding, index) => {
    const item = list.children[index] ?? list.appendChild(element('li', '', element('p', 'what'), element('p', 'advice'),
        element('details', '', element('summary', '', 'Stack'), element('pre'))));
    const [what, advice, stack] = item.children;
    item.className = finding.level.toLowerCase();
    fill(what, finding.what);
    fill(advice, finding.advice);
    stack.hidden = !finding.stack.length;
    fill(stack.lastChild, finding.stack.join('\n'));
  });
}

function chart(history, field, format) {
  const last = history.at(-1).at;
  const span = Math.max(SHORTEST_SPAN_MILLIS, last - history[0].at);
  const most = Math.max(0, ...history.map((point) => point[field] ?? 0));
  const line = history.map((point, index) => {
    if (point[field] === null) return '';
    const x = CHART.width * (1 - (last - point.at) / span);
    const y = CHART.height * (1 - point[field] / (most || 1));
    return `${(history[index - 1]?.[field] ?? null) === null ? 'M' : 'L'}${x.toFixed(1)},${y.toFixed(1)}`;
  }).join('');
  const picture = svg('svg', {viewBox: `0 0 ${CHART.width} ${CHART.height}`, preserveAspectRatio: 'none', 'aria-hidden': true});
  picture.append(svg('path', {d: line}));
  return [picture, element('small', '', `last ${duration(span)}, peak ${format(most)}`)];
}

function tiles({state, history, catchUpSeconds}) {
  if (!history.length) return [];
  const tile = (label, value, ...rest) => element('section', 'tile', element('small', '', label), element('b', '', value), ...rest);
  const charted = (label, field, format) => {
    const now = history.at(-1)[field];
    return tile(label, now === null ? 'none yet' : format(now), ...chart(history, field, format));
  };
  let catchUp = ['Not known', 'The backlog is not seen to shrink.'];
  if (catchUpSeconds === 0 && state !== 'WAITING') catchUp = ['Keeps up', 'Input is read as it comes.'];
  if (catchUpSeconds) catchUp = [duration(catchUpSeconds * 1000), 'At the pace of the last 30 s.'];
  return [charted('Input rate', 'rate', rate), charted('Input backlog', 'backlog', count),
    charted('Watermark lag', 'lagMillis', duration),
    tile('Time to catch up', catchUp[0], element('small', '', catchUp[1]))];
}

export function showVerdict({kind, text}) {
  byId('summary').className = kind;
  fill(byId('verdict'), text);
}

export function showSummary(status) {
  fill(byId('work'), ...status.work.map(workItem));
  showFindings(status.findings);
  fill(byId('trends'), ...tiles(status));
}
