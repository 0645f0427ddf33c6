// The parts that do I/O: `runOperator`, and the client, watch and work queue for use on their own.
export type { Availability } from './cache/reflector.js';
export { watchKind } from './cache/watch-kind.js';
export type { KindWatch } from './cache/watch-kind.js';
export { UserError } from './input/user-error.js';
export { WorkQueue } from './queue/work-queue.js';
export type { ApiClient } from './transport/api-client.js';
export { ApiError } from './transport/api-error.js';
export { connect } from './transport/connect.js';
export { runOperator } from './operator/run-operator.js';
