export { rayOperator } from './operator.js';
