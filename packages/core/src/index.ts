// What a decision may use. Nothing here does I/O.
export { defineMutation, defineValidation } from './decision/admission.js';
export type { AdmissionRequest, AdmissionRule } from './decision/admission.js';
export type { AggregatedApi, AggregatedRequest } from './decision/aggregated-api.js';
export { defineController } from './decision/controller.js';
export type { Controller, Elaboration, Gauge, Use } from './decision/controller.js';
export type { Conversion } from './decision/admission.js';
export { deleteAfterTtl, elapsed } from './decision/deadlines.js';
export { DEFAULT_CONTAINER } from './features/pods/job-controls.js';
export type { JobControls, StallCause } from './features/pods/job-controls.js';
export { defineOperator } from './decision/operator.js';
export type { Operator } from './decision/operator.js';
export { blocker, progressing, settled, waiting } from './decision/outcome.js';
export type { Blocker, Outcome, Wait } from './decision/outcome.js';
export type { Action, OutsideCall, Reading, Source } from './decision/outside.js';
export { act, applyStatus, create, patch, patchStatus, remove } from './decision/plan.js';
export type { Announcement, Decision, Write, WriteOptions } from './decision/plan.js';
export { nodeReadiness, podTrouble } from './features/pods/pod-trouble.js';
export { CREATION_REFUSED, describeReason, LIFT_THE_REFUSAL } from './decision/reason.js';
export type {
  Advice,
  Command,
  ReasonIn,
  Reasons,
  Register,
  StallRule,
  WaitReason,
} from './decision/reason.js';
export { POD_REASONS } from './features/pods/pod-reasons.js';
export { OPERATOR_REASONS, WRITE_REASONS } from './decision/runtime-reasons.js';
export { readFlags, readGates, Takes, unknownFields } from './decision/settings.js';
export type { Flags, FlagValues, OperatorSettings, OwnFlag } from './decision/settings.js';
export { indexBy, isMalformed } from './decision/view.js';
export type { AdmissionView, Index, NotInstalled, Refusal, View } from './decision/view.js';
export { publishedWaits } from './decision/wait-annotation.js';
export { warningEvents, warningsAbout } from './features/pods/warnings.js';
export { parseBoundedYaml } from './input/bounded-yaml.js';
export { parseDuration } from './input/duration.js';
export {
  describeAmounts,
  filterAmounts,
  firstAmounts,
  maxAmounts,
  readAmounts,
  resourcesAbove,
  scaleAmounts,
  sumAmounts,
  writeAmounts,
} from './objects/amounts.js';
export type { Amounts } from './objects/amounts.js';
export { pathOf } from './objects/api-paths.js';
export {
  ConfigMap,
  CustomResourceDefinition,
  Event,
  Job,
  Lease,
  LimitRange,
  Namespace,
  Node,
  PersistentVolumeClaim,
  Pod,
  PriorityClass,
  RuntimeClass,
  Secret,
  Service,
  ServiceAccount,
} from './objects/built-in-kinds.js';
export type {
  Container,
  ContainerStatus,
  JobSpec,
  PodSpec,
  PodTemplateSpec,
  Toleration,
} from './objects/built-in-kinds.js';
export { findCondition, setCondition, trueCondition } from './objects/conditions.js';
export type { Condition } from './objects/conditions.js';
export { describeFieldErrors, errorIf, newErrors } from './objects/field-errors.js';
export type { FieldError } from './objects/field-errors.js';
export { asksForGpu, gpusOf, gpusOnNodes, isGpu, usesGpu } from './features/pods/gpus.js';
export { keepDigits, stringifyJson } from './objects/json.js';
export { apiVersionOf, defineKind, metadataOf } from './objects/kind.js';
export type { EmbeddedType, Kind } from './objects/kind.js';
export { sameJson } from './objects/merge-patch.js';
export {
  isDns1035Label,
  isDnsLabel,
  isDnsSubdomain,
  isLabelKey,
  isLabelValue,
} from './objects/names.js';
export {
  byName,
  controllerOf,
  controllerReference,
  draftOf,
  isControlledBy,
  isDeleting,
  keyOf,
  createdAt,
  timeOf,
  timestamp,
  withoutNulls,
} from './objects/object.js';
export { lazy, memoized, oncePerView } from './objects/memoized.js';
export type {
  Draft,
  KubeObject,
  Labels,
  Manifest,
  ObjectMeta,
  ObjectName,
  OwnerReference,
  Raw,
  StatusOf,
} from './objects/object.js';
export { ownAnnotation } from './objects/own-annotation.js';
export { podRequests, totalRequests, withDefaultRequests } from './features/pods/pod-requests.js';
export type { PodResources, Resources } from './features/pods/pod-requests.js';
export { isPodStopping, stopPod } from './features/pods/stop-pod.js';
export { referencesToCreate, referencesToRun } from './features/pods/pod-references.js';
export type { PodReference } from './features/pods/pod-references.js';
export { describeExit, waitingCause } from './features/pods/exit-cause.js';
export {
  awaitedInitContainer,
  containerStatusesOf,
  gracePeriodMs,
  hasEnded,
  isPodReady,
  isPodSteady,
} from './features/pods/pod-status.js';
export { formatQuantity, ONE, parseQuantity, roundUp } from './objects/quantity.js';
export { schemaErrors } from './objects/schema-errors.js';
export { hasLabel, matchesSelector } from './objects/selectors.js';
export type { LabelSelector } from './objects/selectors.js';
export { widthErrors } from './objects/width.js';
export { CORE_REASONS, STALL_REASONS } from './features/stalls/reasons.js';
export { failureFault, isOfLaterAttempt, stallFault } from './features/stalls/faults.js';
export { recordedFaultOf, type Fault } from './features/stalls/record.js';
export { isKeptPod } from './features/stalls/kept-pods.js';
export { retryAvoidanceOf } from './features/stalls/placement.js';
export { withStallPolicy } from './features/stalls/with-stall-policy.js';
export { stallRecordOf } from './features/stalls/record.js';
export { parseChecked } from './objects/checked-json.js';
export { withMeter } from './decision/meter.js';
export type { CounterAmount, Meter, MeterReading } from './decision/meter.js';
export { readableQuantity } from './objects/readable-quantity.js';
