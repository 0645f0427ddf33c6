export { queueOperator } from './operator.js';
export { nodeUsageOf } from './scheduler/topology/report.js';
export { evidenceAgainst, type NodeEvidence } from './suspects/evidence.js';
export { SUSPECT_FLAGS } from './config/flags.js';
