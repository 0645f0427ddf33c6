export { queueOperator } from './operator.js';
