export { crds } from './crds.js';
export * from './jobset/index.js';
export * from './queue/index.js';
export { formatQuantity, ONE, parseQuantity, roundUp } from './quantities/quantity.js';
export * from './gang/index.js';
export * from './training/index.js';
