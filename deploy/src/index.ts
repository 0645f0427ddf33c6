export { OPERATOR_NAMES } from './operators.js';
