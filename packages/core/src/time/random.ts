import { randomInt } from 'node:crypto';

/** A number from 0 up to, but not including, 1. */
export type Random = () => number;

const RESOLUTION = 2 ** 47;

export const systemRandom: Random = () => randomInt(RESOLUTION) / RESOLUTION;

const ALPHABET = 'abcdefghijklmnopqrstuvwxyz0123456789';

export function randomText(random: Random, length: number): string {
  return Array.from({ length }, () => ALPHABET[Math.floor(random() * ALPHABET.length)]).join('');
}
