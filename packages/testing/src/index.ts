export { consistently, eventually } from './eventually.js';
export { podScript, scriptPods } from './script-pods.js';
export type { PodScript } from './script-pods.js';
