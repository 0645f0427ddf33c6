export { jobSetOperator } from './operator.js';
