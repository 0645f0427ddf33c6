export { crds, crdsWithEmbeddedTypes } from './crds.js';
export type { OperatorName } from './crds.js';
export * from './jobset/index.js';
export * from './queue/index.js';
export * from './ray/index.js';
export { EMBEDS } from './schema/embedded.js';
export * from './trainer/index.js';
export * from './training/index.js';
