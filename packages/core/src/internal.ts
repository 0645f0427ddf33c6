// For Headway's own packages, which pin this one's exact version. Any release may change it.
export { parseDocuments, scanDocuments } from './input/documents.js';
export { decodeText, readBytes, readDocuments } from './input/streams.js';
export type { Position } from './input/documents.js';
export { parseDuration } from './input/duration.js';
export { messageOf } from './input/user-error.js';
export { createLogger } from './telemetry/logger.js';
export type { Logger } from './telemetry/logger.js';
export { hasCode, NoAnswer } from './transport/api-error.js';
export { clientFor } from './transport/connect.js';
export { createAuthority, issueCertificate } from './webhook/x509.js';
export type { KeyPair } from './http/server.js';
export { installationOf } from './operator/manifests.js';
export { definitionOf } from './decision/operator.js';
export { plainHelp } from './decision/settings.js';
export { STALL_FLAGS } from './features/stalls/policy.js';
export { DEFAULTS as DEFAULT_SETTINGS, SHARED_FLAGS } from './operator/shared-flags.js';
export { permissionsOf } from './operator/permissions.js';
export type { Permission } from './transport/reviews.js';
export { missingPermissions } from './transport/reviews.js';
export { instanceOf } from './operator/instance.js';
export { readSettings } from './operator/read-settings.js';
export { startOperator } from './operator/start.js';
export { systemClock } from './time/clock.js';
export { systemRandom } from './time/random.js';
export type { HttpRequest, HttpResponse, Transport } from './transport/transport.js';
export { systemDial } from './transport/outside.js';
export { dryRun } from './offline/dry-run.js';
export { forecastTimers } from './offline/forecast.js';
export { elaborate, decideOffline } from './offline/decide.js';
export type { OfflineDecision } from './offline/decide.js';
export { ReadCache, Snapshot } from './offline/snapshot.js';
export { withApplied } from './offline/with-applied.js';
export { viewOf } from './offline/view-of.js';
export { tryRule } from './offline/try-rule.js';
export type { ReadResult } from './offline/snapshot.js';
export { leaderMetadataOf, LEASE_LABEL } from './features/migration/leader-metadata.js';
export type { LeaderMetadata } from './features/migration/leader-metadata.js';
export {
  hasUpstreamRights,
  reviewOf,
  kindUpstreamScope,
  type UpstreamScope,
} from './features/migration/upstream-rights.js';
export { claimsToServe, namespacesServedBy } from './features/migration/upstream-pods.js';
export { whyNotServed } from './cache/installation.js';
export { builtIn } from './objects/built-in-kinds.js';
export { renderJson, stringifyJson, withDigitsOf } from './objects/json.js';
export { isJsonObject } from './objects/merge-patch.js';
export { CONFIGURATIONS } from './webhook/entries.js';
export type { ClientConfig } from './webhook/conversion-target.js';
export { usesOf } from './operator/uses.js';
export { describeWrite } from './writer/describe-write.js';
export { stallRecordOf } from './features/stalls/record.js';
export { KEPT_FOR } from './features/stalls/kept-pods.js';
export { overridesOf } from './features/stalls/overrides.js';
export { readStallPolicy } from './features/stalls/policy.js';
export type { Instance } from './operator/instance.js';
export type { Settings } from './operator/settings.js';
export { ApiClient } from './transport/api-client.js';
