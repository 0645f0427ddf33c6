export { queueOperator } from './operator.js';
export { nodeUsageOf } from './scheduler/topology/report.js';
