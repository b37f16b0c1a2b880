// Names come from the user's pipeline, so they enter the page only as text nodes.

// Beam's watermarks begin and end about this far from 1970.
const EDGE_OF_TIME = 9.2e15;
const exact = new Intl.NumberFormat('en', {maximumFractionDigits: 0});
const compact = new Intl.NumberFormat('en', {notation: 'compact', maximumFractionDigits: 1});

/** Lets a transform's long name wrap between its parts. */
const wrapping = (child) => (typeof child === 'string'
    ? child.split(/(?<=\/)(?=[A-Z])/).flatMap((part) => [document.createElement('wbr'), part]).slice(1)
    : child);

export const byId = (id) => document.getElementById(id);

/** Leaves out the parts that Beam adds to the name which the user gave a transform. */
export function shortName(name) {
  const parts = name.split('/');
  const added = /\w\(|\w\.[A-Z]|^(Map|FlatMap|Filter|Keys|Values|(Flat)?MapElements|Map(Keys|Values)|(Add|With)Keys|GroupByKey|Init|Remove Kafka Metadata|Kafka ProducerRecord)$/;
  const end = parts.findIndex((part, index) => index > 0 && added.test(part));
  return (end < 0 ? parts : parts.slice(0, end)).join('/');
}

export function svg(tag, attributes) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  return made;
}

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flatMap(wrapping));
  return made;
}

/** Replaces the content only if it has changed, so that text stays selected. */
export function fill(parent, ...children) {
  const next = parent.cloneNode(false);
  next.append(...children.flatMap(wrapping));
  if (!next.isEqualNode(parent)) parent.replaceChildren(...next.childNodes);
}

export const count = (value) => (value < 1e5 ? exact : compact).format(value);

export const rate = (value) => `${value < 10 ? compact.format(value) : count(value)}/s`;

export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export const isFiniteTime = (millis) => Math.abs(millis) < EDGE_OF_TIME;

/** Formats a time in UTC. The short form leaves out today's date, and any other day's seconds. */
export function time(millis, now, short = false) {
  if (!isFiniteTime(millis)) return millis < 0 ? 'none yet' : 'end of time';
  const date = new Date(millis);
  if (Number.isNaN(date.getTime())) return `${millis} ms`;
  const [day, clock] = date.toISOString().slice(0, -5).split('T');
  if (!short) return `${day} ${clock} UTC`;
  return new Date(now).toISOString().startsWith(day) ? clock : `${day} ${clock.slice(0, 5)}`;
}

export function duration(millis) {
  const seconds = Math.max(0, Math.round(millis / 1000));
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${count(seconds / 86400)} days`;
}
