/** A camera that orbits a point, and glides to wherever it is sent. */

import { moveTowards } from './layout.js';

/** @import {Point, Projected} from './layout.js' */

const DISTANCE = 4;
const NEAREST = 0.4;
const GLIDE_MS = 110;
const HOME = { x: 0, y: 0, z: 0, yaw: 0, pitch: 0.66, zoom: 1 };

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

export class Camera {
  now = { ...HOME };
  #goal = { ...HOME };
  width = 0;
  height = 0;
  /** Pixels on the right that something else covers. */
  covered = 0;
  #coveredNow = 0;

  /** Pixels to a unit of the sky, at the point looked at. */
  get unit() {
    return Math.min(this.width * 0.43, this.height * 0.535) * this.now.zoom;
  }

  /** Start far away, so that the sky comes closer. */
  arrive() {
    Object.assign(this.now, { zoom: 0.35, yaw: this.#goal.yaw - 0.9 });
  }

  reset() {
    this.now.yaw -= Math.round(this.now.yaw / (2 * Math.PI)) * 2 * Math.PI;
    this.#goal = { ...HOME };
  }

  /** @param {number} yaw @param {number} pitch in radians */
  turn(yaw, pitch) {
    this.#goal.yaw += yaw;
    this.#goal.pitch = clamp(this.#goal.pitch + pitch, -1.55, 1.55);
  }

  /** @param {number} right @param {number} down in pixels */
  pan(right, down) {
    const { yaw, pitch } = this.now;
    const [across, up] = [right / this.unit, -down / this.unit];
    this.#goal.x -= across * Math.cos(yaw) - up * Math.sin(pitch) * Math.sin(yaw);
    this.#goal.y -= up * Math.cos(pitch);
    this.#goal.z -= across * Math.sin(yaw) + up * Math.sin(pitch) * Math.cos(yaw);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.#goal.zoom = clamp(this.#goal.zoom * factor, 0.35, 14);
  }

  /** @param {Point} point */
  lookAt({ x, y, z }) {
    Object.assign(this.#goal, { x, y, z, zoom: Math.max(this.#goal.zoom, 1) });
  }

  /** @param {number} elapsedMs @returns {boolean} whether it is still on its way */
  glide(elapsedMs) {
    const [now, goal] = [this.now, this.#goal];
    const keys = /** @type {(keyof typeof HOME)[]} */ (Object.keys(HOME));
    const isMoving =
      keys.some((key) => Math.abs(goal[key] - now[key]) > 3e-4) ||
      Math.abs(this.covered - this.#coveredNow) > 0.5;
    const share = isMoving ? 1 - Math.exp(-elapsedMs / GLIDE_MS) : 1;
    moveTowards(now, goal, share);
    now.yaw += (goal.yaw - now.yaw) * share;
    now.pitch += (goal.pitch - now.pitch) * share;
    now.zoom += (goal.zoom - now.zoom) * share;
    this.#coveredNow += (this.covered - this.#coveredNow) * share;
    return isMoving;
  }

  /** @param {(Point & Projected)[]} points */
  project(points) {
    const { x, y, z, yaw, pitch } = this.now;
    const [cosYaw, sinYaw, cosPitch, sinPitch] = [
      Math.cos(yaw),
      Math.sin(yaw),
      Math.cos(pitch),
      Math.sin(pitch),
    ];
    const [unit, left, top] = [this.unit, (this.width - this.#coveredNow) / 2, this.height * 0.44];
    for (const point of points) {
      const across = (point.x - x) * cosYaw + (point.z - z) * sinYaw;
      const away = (point.z - z) * cosYaw - (point.x - x) * sinYaw;
      const depth = DISTANCE + away * cosPitch - (point.y - y) * sinPitch;
      point.scale = depth < NEAREST ? 0 : DISTANCE / depth;
      point.left = left + across * unit * point.scale;
      point.top = top - ((point.y - y) * cosPitch + away * sinPitch) * unit * point.scale;
    }
  }
}
