// This file fetches the status once a second, and shows it.
import {Graph} from './graph.js';
import {problemsOf, showSummary, showVerdict, verdictOf} from './summary.js';
import {byId, count, duration, element, fill, isFiniteTime, plural, rate, shortName, time} from './text.js';

const REFRESH_MILLIS = 1000;
const PATIENCE_MILLIS = 5000;
const WINDOWED = ['group', 'combine', 'stateful'];

// A task has no instance from a rescale or restore until its state is loaded.
const NO_INSTANCE = 'no instance yet';
const narrow = matchMedia('(max-width: 1000px)');
const graph = new Graph(byId('graph'), select);
let status;
let fetchedAt = Date.now();
let unreachable = false;
let selectedId = location.hash.slice(1);
let wasStuck = false;

/** Returns the stage that the user chose. Until then it is the page's first choice, which stays. */
function selectedStage() {
  const withId = (id) => status.stages.find((stage) => stage.id === id);
  const stage = withId(selectedId) ?? withId(problemsOf(status)[0]?.stages[0])
      ?? status.stages.find((candidate) => WINDOWED.includes(candidate.kind)) ?? status.stages[0];
  selectedId = stage?.id ?? selectedId;
  return stage;
}

function select(id) {
  selectedId = id;
  history.replaceState(null, '', `#${id}`);
  show();
  byId('details').scrollIntoView({block: narrow.matches ? 'start' : 'nearest'});
}

function linkItem(link) {
  const stage = status.stages.find((candidate) => candidate.id === link.stage);
  const task = stage?.tasks.find((candidate) => candidate.partition === link.partition);
  const where = `${shortName(stage?.name ?? link.stage)} · task ${link.partition}`;
  const report = task?.instance ? ` · on ${link.instance} · changed ${duration(status.now - task.changedAt)} ago` : '';
  return element('li', '', link.reason, element('small', '', where + report));
}

function answer(stage) {
  if (stage.done) return ['It is done: all its windows have fired.'];
  if (!isFiniteTime(stage.watermark)) return ['It has no watermark yet, so no window can fire on time.'];
  const behind = status.now - stage.watermark;
  return ['Its watermark is at ', element('b', '', time(stage.watermark)),
    behind > 0 ? `, ${duration(behind)} behind the clock.` : '.', ' A window fires once that has passed its end.'];
}

function table(headings, rows) {
  const line = (tag, cells) => element('tr', '', ...cells.map((cell) => element(tag, '', cell)));
  return [element('thead', '', line('th', headings)), element('tbody', '', ...rows.map((row) => line('td', row)))];
}

const noted = (text, note) => element('span', '', `${text} `, element('small', '', note));

function showStage(stage, stuck) {
  fill(byId('stage-title'), stage.name);
  fill(byId('answer'), ...answer(stage));
  fill(byId('chain'), ...stage.heldBy.map(linkItem));
  byId('chain').classList.toggle('stuck', stuck);
  byId('why').hidden = stage.done;
  if (stuck && !wasStuck) byId('why').open = true;
  wasStuck = stuck;
  fill(byId('steps'), ...stage.steps.map((step) => element('li', '', step)));
  fill(byId('tasks'), ...table(['Task', 'Rate', 'Backlog', 'Late', 'Watermark'], stage.tasks.map((task) => [
    noted(task.partition, task.instance || NO_INSTANCE), task.pause ? noted(rate(task.rate), 'paused') : rate(task.rate),
    count(task.backlog), count(task.droppedLate), time(task.watermark, status.now, true)])));
  const paused = stage.tasks.find((task) => task.pause);
  byId('pauses').hidden = !paused;
  fill(byId('pauses'), paused ? `Task ${paused.partition}: ${paused.pause} That is normal, and keeps the stages in step.` : '');
}

function showMetrics() {
  const label = ({name, kind}) => name + kind.replace(/^(counter|gauge|distribution)-?/, ' ').trimEnd();
  const order = (metric) => `${metric.step} ${metric.namespace} ${label(metric)}`;
  byId('beam').hidden = !status.metrics.length;
  fill(byId('metrics'), ...table(['Metric', 'Value'], [...status.metrics].sort((a, b) => order(a).localeCompare(order(b)))
      .map((metric) => [noted(label(metric), `${metric.namespace} · ${shortName(metric.step)}`), metric.value.toLocaleString('en')])));
}

function showInstances() {
  const tasks = status.stages.flatMap((stage) => stage.tasks);
  const names = [...new Set([status.instance, ...tasks.map((task) => task.instance)])].sort();
  fill(byId('instances'), ...table(['Instance', 'Runs', 'Rate', 'Backlog'], names.map((name) => {
    const own = tasks.filter((task) => task.instance === name);
    const sum = (field) => own.reduce((total, task) => total + task[field], 0);
    return [noted(name || NO_INSTANCE, name === status.instance ? 'this one' : ''),
      plural(own.length, 'task'), rate(sum('rate')), count(sum('backlog'))];
  })));
}

/** A phone that wakes shows old figures before any fetch has failed, so their age counts too. */
function showFreshness() {
  const age = Date.now() - fetchedAt;
  const stale = unreachable || age > PATIENCE_MILLIS;
  if (!stale && !status) return;
  const state = stale ? 'UNREACHABLE' : status.state;
  const verdict = stale ? {kind: 'failure', text: 'This instance does not answer'} : verdictOf(status);
  document.body.classList.toggle('stale', stale);
  document.title = `${verdict.text} · ${status?.application ?? 'Millrace'}`;
  byId('state').className = `pill ${state.toLowerCase()} ${verdict.kind}`;
  fill(byId('state'), state);
  showVerdict(verdict);
  byId('trouble').hidden = !stale;
  const since = status ? `No answer for ${duration(age)}, so the figures are old. ` : '';
  fill(byId('trouble'), stale ? `${since}Check that this instance runs, or open another one's page.` : '');
}

function show() {
  showFreshness();
  if (!status) return;
  fill(byId('application'), status.application);
  showSummary(status);
  const troubled = problemsOf(status).flatMap((problem) => problem.stages);
  const stage = selectedStage();
  const stuck = problemsOf(status).some((problem) => problem.ofWatermark && problem.stages.includes(stage?.id));
  byId('pipeline').hidden = byId('details').hidden = !stage;
  byId('hold-key').hidden = !stuck;
  graph.draw(status, stage, troubled, stuck);
  if (stage) showStage(stage, stuck);
  showMetrics();
  showInstances();
}

async function refresh() {
  try {
    const response = await fetch('status.json', {signal: AbortSignal.timeout(PATIENCE_MILLIS)});
    if (!response.ok) throw new Error(response.statusText);
    status = await response.json();
    fetchedAt = Date.now();
    unreachable = false;
  } catch {
    unreachable = true;
  }
  setTimeout(refresh, REFRESH_MILLIS);
  show();
}

byId('back').addEventListener('click', () => document.querySelector('[aria-pressed="true"]').scrollIntoView({block: 'center'}));
addEventListener('hashchange', () => select(location.hash.slice(1)));
addEventListener('resize', show);
document.addEventListener('visibilitychange', showFreshness);
setInterval(() => document.hidden || showFreshness(), REFRESH_MILLIS);
refresh();
