/** Where the stars are: a cluster for each category, in which related memories draw together. */

import { CATEGORIES } from '../words.js';

/**
 * @typedef {object} Point
 * @property {number} x
 * @property {number} y
 * @property {number} z
 *
 * @typedef {object} Projected Where the camera last saw it.
 * @property {number} left
 * @property {number} top
 * @property {number} scale 1 at the distance of the point looked at, and 0 behind the camera
 *
 * @typedef {Point & Projected & {category: string, radius: number, stars: Star[]}} Cluster
 *
 * @typedef {object} StarFacts
 * @property {string} id
 * @property {string} category
 * @property {string} label
 * @property {number} weight
 * @property {boolean} pinned
 * @property {Link[]} links
 *
 * @typedef {Point & Projected & StarFacts} Star
 * @typedef {{from: Star, to: Star, strength: number}} Link
 * @typedef {{stars: Star[], links: Link[], clusters: Cluster[]}} Sky Its stars come heaviest first.
 */

const FIRST_ANGLE = 2;
const ROUNDS = 24;
// Each round a star returns this share of the way to where it began, which keeps a cluster from collapsing.
const HOMING = 0.2;
const UNSEEN = { left: 0, top: 0, scale: 0 };

/** The sky fits in a ball of radius 1. @param {import('../types.js').Graph} graph @returns {Sky} */
export function layOut({ nodes, edges }) {
  /** @type {Star[]} */
  const stars = nodes.map(([id, category, label, weight, pinned]) => {
    return { id, category, label, weight, pinned, links: [], x: 0, y: 0, z: 0, ...UNSEEN };
  });
  const links = edges.map(
    ([from, to, strength]) => /** @type {Link} */ ({ from: stars[from], to: stars[to], strength }),
  );
  for (const link of links) for (const end of [link.from, link.to]) end.links.push(link);
  const clusters = placeClusters(stars);
  for (const cluster of clusters) {
    scatter(cluster);
    drawTogether(cluster);
  }
  stars.sort((a, b) => b.weight - a.weight || b.links.length - a.links.length);
  return { stars, links, clusters };
}

/** The largest lies in the middle, and the others around it. @param {Star[]} stars @returns {Cluster[]} */
function placeClusters(stars) {
  const clusters = Object.keys(CATEGORIES)
    .map((category) => {
      const own = stars.filter((star) => star.category === category);
      return {
        category,
        stars: own,
        radius: 0.1 + 0.42 * Math.sqrt(own.length / stars.length),
        x: 0,
        y: 0,
        z: 0,
        ...UNSEEN,
      };
    })
    .filter((cluster) => cluster.stars.length);
  const [largest] = clusters.toSorted((a, b) => b.radius - a.radius);
  const ring =
    clusters.length > 4 || clusters.length === 1 ? clusters.filter((one) => one !== largest) : clusters;
  const girth = ring.reduce((sum, cluster) => sum + cluster.radius, 0);
  let passed = 0;
  for (const cluster of ring) {
    const angle = ((passed + cluster.radius / 2) / girth) * 2 * Math.PI + FIRST_ANGLE;
    const distance = ring === clusters ? 0.55 : 1.04 - cluster.radius * 0.7;
    passed += cluster.radius;
    cluster.x = Math.cos(angle) * distance;
    cluster.z = Math.sin(angle) * distance;
    cluster.y = Math.sin(angle * 3) * 0.07;
  }
  return clusters;
}

/** Dense in the middle, where the heavier stars are. @param {Cluster} cluster */
function scatter(cluster) {
  for (const star of cluster.stars) {
    const random = randomFrom(star.id);
    const [height, angle] = [2 * random() - 1, 2 * Math.PI * random()];
    const distance = (cluster.radius * (0.2 + 1.15 * random() ** 0.75)) / star.weight ** 0.2;
    const across = Math.sqrt(1 - height * height) * distance;
    star.x = cluster.x + Math.cos(angle) * across;
    star.y = cluster.y + height * distance * 0.85;
    star.z = cluster.z + Math.sin(angle) * across;
  }
}

/** @param {Cluster} cluster */
function drawTogether(cluster) {
  const homes = cluster.stars.map((star) => ({ star, x: star.x, y: star.y, z: star.z }));
  const inner = cluster.stars.flatMap((star) =>
    star.links.filter(({ from, to }) => from === star && to.category === star.category),
  );
  const rest = (1.1 * cluster.radius) / Math.cbrt(cluster.stars.length);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { from, to, strength } of inner) {
      const distance = Math.hypot(to.x - from.x, to.y - from.y, to.z - from.z) || rest;
      const share = 0.3 * strength * (1 - rest / distance);
      const { x, y, z } = from;
      moveTowards(from, to, share);
      moveTowards(to, { x, y, z }, share);
    }
    for (const home of homes) moveTowards(home.star, home, HOMING);
  }
  // Drawing together shrank it.
  const reach = (/** @type {Point} */ { x, y, z }) => Math.hypot(x - cluster.x, y - cluster.y, z - cluster.z);
  const before = homes.reduce((sum, home) => sum + reach(home), 0);
  const after = homes.reduce((sum, home) => sum + reach(home.star), 0);
  for (const star of cluster.stars) moveTowards(star, cluster, 1 - Math.sqrt(before / after));
}

/** @param {Point} point @param {Point} goal @param {number} share */
export function moveTowards(point, goal, share) {
  point.x += (goal.x - point.x) * share;
  point.y += (goal.y - point.y) * share;
  point.z += (goal.z - point.z) * share;
}

/** Seeded by the id, so that a memory is found in the same place next time. @param {string} seed */
export function randomFrom(seed) {
  let state = [...seed].reduce((sum, character) => Math.imul(sum, 131) + character.charCodeAt(0), 7);
  return () => {
    state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x9e3779b9;
    state = Math.imul(state ^ (state >>> 13), 0x297a2d39);
    return (state >>> 8) / 2 ** 24;
  };
}
