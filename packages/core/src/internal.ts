// For Headway's own packages, which pin this one's exact version. Any release may change it.
export {
  decodeText,
  parseDocuments,
  readBytes,
  readDocuments,
  scanDocuments,
} from './input/documents.js';
export type { Position } from './input/documents.js';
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
export { SHARED_FLAGS } from './operator/flags.js';
export { permissionsOf } from './operator/permissions.js';
export type { Permission } from './operator/permissions.js';
export { missingPermissions } from './operator/check-permissions.js';
export { instanceOf } from './operator/instance.js';
export { readSettings } from './operator/read-settings.js';
export { startOperator } from './operator/start.js';
export { systemClock } from './time/clock.js';
export { systemRandom } from './time/random.js';
export type { HttpRequest, HttpResponse, Transport } from './transport/transport.js';
export { systemDial } from './transport/outside.js';
export { dryRun } from './explain/dry-run.js';
export { foresee } from './explain/foresee.js';
export { elaborate, rehearse } from './explain/rehearse.js';
export type { Rehearsal } from './explain/rehearse.js';
export { Sightings, Snapshot } from './explain/snapshot.js';
export { supposing } from './explain/supposing.js';
export { viewOf } from './explain/view-of.js';
export type { ViewOptions } from './explain/view-of.js';
export { tryRule } from './explain/try-rule.js';
export type { Sighting } from './explain/snapshot.js';
export { advertOn, LEASE_LABEL } from './leader/advert.js';
export type { Advert } from './leader/advert.js';
export { hasUpstreamRights, reviewOf, type Rivalry } from './leader/upstream-pods-rights.js';
export { claimsToServe, namespacesServedBy } from './leader/upstream-pods.js';
export { builtIn } from './objects/built-in-kinds.js';
export { renderJson, stringifyJson, withDigitsOf } from './objects/json.js';
export { isJsonObject } from './objects/merge-patch.js';
export { CONFIGURATIONS } from './webhook/entries.js';
export type { ClientConfig } from './webhook/conversion-target.js';
export { usesOf } from './operator/uses.js';
export { describeWrite } from './writer/describe-write.js';
export { stallRecordOf } from './stalls/record.js';
export { overridesOf } from './stalls/overrides.js';
export { readStallPolicy } from './stalls/policy.js';
export type { Instance } from './operator/instance.js';
export { DEFAULTS as DEFAULT_SETTINGS } from './operator/settings.js';
export type { Settings } from './operator/settings.js';
export { ApiClient } from './transport/api-client.js';
