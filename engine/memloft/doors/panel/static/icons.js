/** Line icons on a 20 by 20 grid. */

const SVG = 'http://www.w3.org/2000/svg';

/** @param {number} x @param {number} y @param {number} r */
const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** @type {Record<string, string>} */
const PATHS = {
  search: `${circle(9, 9, 5.5)}M13.2 13.2 17 17`,
  list: 'M7.5 5H17M7.5 10H17M7.5 15H17M3.4 5h.2M3.4 10h.2M3.4 15h.2',
  graph: `${circle(5, 14.5, 2.3)}${circle(9, 4.8, 1.8)}${circle(15.3, 12, 2)}M5.9 12.3l2.4-5.8M10.2 6.2l3.8 4.2M7.3 14l6-1.5`,
  settings: `M3 6h7.5M14.5 6H17M3 14h2.5M9.5 14H17${circle(12.5, 6, 2)}${circle(7.5, 14, 2)}`,
  close: 'M5 5l10 10M15 5 5 15',
  star: 'M10 2.8l2.2 4.6 5 .7-3.6 3.5.8 5-4.4-2.4-4.4 2.4.8-5L2.8 8.1l5-.7z',
  block: `${circle(10, 10, 7)}M5.1 14.9l9.8-9.8`,
  useful:
    'M6.5 9v8H3V9zM6.5 9l3-6c1.6 0 2.3 1.2 2 2.5L11 8h4.5c1 0 1.7 1 1.5 2l-1.2 5.6c-.2.8-.9 1.4-1.7 1.4H6.5',
  useless:
    'M13.5 11V3H17v8zM13.5 11l-3 6c-1.6 0-2.3-1.2-2-2.5L9 12H4.5c-1 0-1.7-1-1.5-2l1.2-5.6C4.4 3.6 5.1 3 5.9 3h7.6',
  edit: 'M3.5 16.5l.8-3.6 9.2-9.2a1 1 0 0 1 1.4 0l1.4 1.4a1 1 0 0 1 0 1.4l-9.2 9.2zM11.8 5.4l2.8 2.8',
  delete: 'M3.5 5.5h13M8 5.5V3h4v2.5M5 5.5 5.8 17h8.4L15 5.5M8.5 9v4.5M11.5 9v4.5',
  note: 'M5 2.5h6.5l4 4v11H5zM11.5 2.5v4h4M7.8 11h5M7.8 14h3',
  folder: 'M2.5 4.5h5l2 2.2h8V16h-15z',
  rotate: 'M16.5 10a6.5 6.5 0 1 1-2.2-4.9M15 2.2v3.4h-3.4',
  reset: `M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4${circle(10, 10, 2)}`,
  window: 'M8.5 4H3.5v12.5H16v-5M12 3h5v5M17 3l-7.5 7.5',
  label: 'M4 6V4h12v2M10 4v12M7.5 16h5',
  record: `${circle(10, 10, 7)}${circle(10, 10, 2.5)}`,
  recall: 'M9 3l1.6 4.9L15.5 9.5l-4.9 1.6L9 16l-1.6-4.9L2.5 9.5l4.9-1.6zM15.8 2.5v3M14.3 4h3',
  shield: 'M10 2.5l6 2.2v5c0 3.6-2.4 6.4-6 7.8-3.6-1.4-6-4.2-6-7.8v-5zM7.4 10l1.9 1.9 3.4-3.7',
  chart: 'M4.5 16.5v-6M10 16.5v-13M15.5 16.5v-9',
  filter: 'M3 5h14M6 10h8M8.5 15h3',
  up: 'M10 16V4.5M5.5 9 10 4.5 14.5 9',
  down: 'M10 4v11.5M5.5 11l4.5 4.5 4.5-4.5',
  key: `${circle(6.5, 13.5, 3.5)}M9 11l7.5-7.5M14 6l2.2 2.2M11.7 8.3l1.6 1.6`,
  pause: `${circle(10, 10, 7)}M8.3 7.5v5M11.7 7.5v5`,
  check: 'M4.5 10.5l3.7 3.7 7.3-8',
  warning: 'M10 3l7.8 13.5H2.2zM10 8.3v3.7M10 14.2v.1',
};

/** @param {string} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, 'svg');
  svg.setAttribute('viewBox', '0 0 20 20');
  svg.setAttribute('class', `icon icon-${name}`);
  svg.setAttribute('aria-hidden', 'true');
  svg.appendChild(document.createElementNS(SVG, 'path')).setAttribute('d', PATHS[name] ?? '');
  return svg;
}
