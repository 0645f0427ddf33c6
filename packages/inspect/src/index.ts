// What a cluster's jobs, queues, causes and logs are, as data. Nothing here knows of a terminal.
export {
  type ClusterOptions,
  type Connection,
  connectionOn,
  withConnection,
} from './cluster/connection.js';
export { Discovery, resourceName } from './cluster/discovery.js';
export { type Selection, type Listing, mergeUnseen, readOnce } from './cluster/reader.js';
export { nearest } from './cluster/nearest.js';
export { type Ref, refOf, titleOf, isExactly } from './cluster/ref.js';
export { type Target } from './cluster/target.js';
export { lastDrawn, shellWord, counted } from './cluster/text.js';
export { type JobScope, type JobList, listJobs, watchJobs } from './jobs/list.js';
export { type JobFilter } from './jobs/filter.js';
export { STATES, type State, type JobSummary } from './jobs/summary.js';
export { PodLogs } from './logs/pod-logs.js';
export { readLogs } from './logs/read.js';
export { type LogQuery, type LogLine, type LogSink } from './logs/request.js';
export { listNodes, type NodeResource, type NodeSummary } from './nodes/list.js';
export { endingsOf, resultOfAny, describeResult, isAnySuspended } from './objects/job-state.js';
export { type Usage, amountOf } from './queues/amounts.js';
export { withResources, type ResourceChoice } from './queues/resources.js';
export { listQueues } from './queues/list.js';
export { treeOf, type QueueNode } from './queues/tree.js';
export { setSuspension } from './suspend/suspension.js';
export { type SuspensionResult, type SuspensionVerb } from './suspend/suspension.js';
export { readUsage } from './usage/read.js';
export { USAGE_GROUPINGS, wastedHours } from './usage/report.js';
export type { GpuHours, UsageGrouping, UsageReport } from './usage/report.js';
export { explain } from './why/explain.js';
export { Diagnosis } from './why/diagnosis.js';
export { USUAL_NAMESPACE, expiryOf, leaderOf } from './why/leaders.js';
export { OPERATORS, OPERATOR_NAMES, isOperatorName } from './why/operators.js';
export { type Link, type Cause, type PodSummary, type Report } from './why/report.js';
export { isReady, rightsOf } from './why/upstream-pods.js';
