export { trainingOperator } from './operator.js';
