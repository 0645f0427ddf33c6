// For Headway's own packages, which pin this one's exact version. Any release may change it.
export { parseDocuments, readDocuments } from './input/documents.js';
export { parseDuration } from './input/duration.js';
export { messageOf, oneLine } from './input/user-error.js';
export { createLogger } from './telemetry/logger.js';
export type { Logger } from './telemetry/logger.js';
export { hasCode } from './transport/api-error.js';
export { clientFor } from './transport/connect.js';
export { createAuthority, issueCertificate } from './webhook/x509.js';
export type { KeyPair } from './webhook/x509.js';
export { installationOf } from './operator/manifests.js';
export { definitionOf } from './decision/operator.js';
export { instanceOf } from './operator/instance.js';
export { readSettings } from './operator/read-settings.js';
export { startOperator } from './operator/start.js';
export { systemClock } from './time/clock.js';
export { systemRandom } from './time/random.js';
export type { HttpRequest, HttpResponse, Transport } from './transport/transport.js';
export { systemDial } from './transport/outside.js';
