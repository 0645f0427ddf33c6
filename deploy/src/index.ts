export { chartOf } from './chart.js';
export { manifestsOf } from './manifests.js';
export { OPERATOR_NAMES, PACKAGINGS } from './operators.js';
export { generatedPages } from './generate.js';
