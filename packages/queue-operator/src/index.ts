export { queueOperator } from './operator.js';
export { nodeUsageOf } from './scheduler/topology/report.js';
export { evidenceAgainst, type NodeEvidence } from './suspects/evidence.js';
