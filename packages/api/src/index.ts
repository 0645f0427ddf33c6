export { crds } from './crds.js';
export * from './jobset/index.js';
export * from './queue/index.js';
export * from './ray/index.js';
export * from './training/index.js';
