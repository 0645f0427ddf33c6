// Keeps one ProvisioningRequest for each such check of a Workload that holds quota.
import { createHash } from 'node:crypto';
import {
  AdmissionCheck,
  ProvisioningRequestConfig,
  QueueLabel,
  type Workload,
} from '@headway-k8s/api';
import {
  controllerReference,
  create,
  isControlledBy,
  isDeleting,
  isMalformed,
  remove,
  sameJson,
} from '@headway-k8s/core';
import type { Labels, Use, View, Write } from '@headway-k8s/core';
import {
  checksIn,
  evictionOf,
  heldAdmission,
  isAdmitted,
  type CheckState,
} from '@headway-k8s/jobs';
import { PROVISIONING_PREFIX } from '../../integrations/workloads.js';
import { answerCheck } from '../../model/workload/transitions.js';
import { afterFailure, answerTo, attemptOf, type Answer } from './answers.js';
import { configOf, isProvisioning, type ProvisioningConfig } from './config.js';
import { PodTemplate, ProvisioningRequest } from './kinds.js';
import { requestedPods, type RequestedPods } from './pod-templates.js';

const MANAGED: Labels = { [QueueLabel.managed]: 'true' };

export const PROVISIONING_USES: readonly Use[] = [
  { kind: ProvisioningRequestConfig, watch: true },
  { kind: ProvisioningRequest, watch: true, verbs: ['create', 'delete'] },
  { kind: PodTemplate, watch: { matchLabels: MANAGED }, verbs: ['create', 'delete'] },
];

const MAX_NAME_LENGTH = 253;
const HASH_LENGTH = 5;

function fitted(name: string): string {
  if (name.length <= MAX_NAME_LENGTH) return name;
  const hash = createHash('sha1').update(name).digest('hex').slice(0, HASH_LENGTH);
  return `${name.slice(0, MAX_NAME_LENGTH - HASH_LENGTH - 1).replace(/[.-]+$/, '')}-${hash}`;
}

const requestName = ({ metadata }: Workload, check: CheckState) =>
  fitted(`${metadata.name}-${check.name}-${attemptOf(check)}`);
const templateName = (request: string, { podSets }: RequestedPods) =>
  fitted(`ppt-${request}-${podSets[0]}`);

/** The checks that this operator answers, while the Workload's reservation lasts. */
function ownChecks(workload: Workload, view: View) {
  if (!heldAdmission(workload) || evictionOf(workload)) return [];
  return checksIn(workload, 'Pending', 'Ready').flatMap((check) => {
    const spec = view.spec(AdmissionCheck, { name: check.name });
    return spec && isProvisioning(spec) ? [{ check, config: configOf(spec, view) }] : [];
  });
}

function specOf(
  workload: Workload,
  name: string,
  config: ProvisioningConfig,
  pods: readonly RequestedPods[],
): ProvisioningRequest['spec'] {
  const passed = Object.entries(workload.metadata.annotations ?? {})
    .filter(([key]) => key.startsWith(PROVISIONING_PREFIX))
    .map(([key, value]) => [key.slice(PROVISIONING_PREFIX.length), value] as const);
  return {
    provisioningClassName: config.provisioningClassName,
    parameters: { ...config.parameters, ...Object.fromEntries(passed) },
    podSets: pods.map((one) => ({
      podTemplateRef: { name: templateName(name, one) },
      count: one.count,
    })),
  };
}

/** A template is believed only if the Workload controls it, as anyone may make one under that name. */
function createRequest(
  workload: Workload,
  name: string,
  config: ProvisioningConfig,
  pods: readonly RequestedPods[],
  view: View,
): Write[] | string {
  const { namespace } = workload.metadata;
  const metadataOf = (name: string) => ({
    name,
    namespace,
    labels: MANAGED,
    ownerReferences: [controllerReference(workload)],
  });
  const writes: Write[] = [];
  for (const one of pods) {
    const metadata = metadataOf(templateName(name, one));
    const refusal = view.refusal(PodTemplate, metadata);
    if (refusal && (isMalformed(refusal) || refusal.code === 409))
      return `PodTemplate ${metadata.name} cannot be made: ${refusal.message}`;
    const found = view.get(PodTemplate, metadata);
    if (!found) writes.push(create(PodTemplate, { metadata, template: one.template }));
    else if (!isControlledBy(found, workload) || (found.metadata.generation ?? 1) > 1)
      writes.push(remove(PodTemplate, found));
  }
  if (writes.length > 0) return writes;
  const refusal = view.refusal(ProvisioningRequest, { namespace, name });
  if (refusal && isMalformed(refusal)) return refusal.message;
  return [
    create(ProvisioningRequest, {
      metadata: metadataOf(name),
      spec: specOf(workload, name, config, pods),
    }),
  ];
}

function nextStep(
  workload: Workload,
  check: CheckState,
  config: ProvisioningConfig,
  view: View,
): Write[] | Answer | undefined {
  const name = requestName(workload, check);
  const request = view.get(ProvisioningRequest, { namespace: workload.metadata.namespace, name });
  const isOwn = request && isControlledBy(request, workload);
  if (check.state === 'Ready' && !isOwn) return undefined;
  const pods = requestedPods(workload, config, view);
  if (pods.length === 0 && !isOwn)
    return { state: 'Ready', message: 'None of its Pods needs new Nodes.' };
  if (!request) {
    const creating = createRequest(workload, name, config, pods, view);
    return typeof creating === 'string' ? afterFailure(check, config, creating) : creating;
  }
  if (!isOwn)
    return afterFailure(check, config, `ProvisioningRequest ${name} belongs to something else.`);
  if (isDeleting(request))
    return { state: check.state, message: `ProvisioningRequest ${name} is being deleted.` };
  const { podSets, ...settings } = specOf(workload, name, config, pods);
  const { provisioningClassName, parameters = {} } = request.spec;
  if (check.state === 'Pending' && !sameJson(settings, { provisioningClassName, parameters }))
    return [remove(ProvisioningRequest, request)];
  return answerTo(request, {
    check,
    config,
    podSets: pods.flatMap((one) => one.podSets),
    isAdmitted: isAdmitted(workload),
  });
}

/** The next writes toward an answer for each of a Workload's provisioning checks. */
export function provision(workload: Workload, view: View): Write[] {
  for (const { check, config } of ownChecks(workload, view)) {
    // A check without its settings is inactive, and so its ClusterQueue takes back any reservation.
    const step = typeof config === 'string' ? undefined : nextStep(workload, check, config, view);
    const writes = Array.isArray(step)
      ? step
      : step
        ? answerCheck(workload, check.name, step, view.now())
        : [];
    if (writes.length > 0) return writes;
  }
  return [];
}

/** Deletes what was made for a reservation that has ended, so that the autoscaler stops working for it. */
export function deleteStaleRequests(workload: Workload, view: View): Write[] {
  if (!workload.status?.admissionChecks?.length || view.notInstalled(ProvisioningRequest))
    return [];
  const query = { namespace: workload.metadata.namespace, controller: workload.metadata.uid };
  // The Pods of an evicted job use their Nodes until they have stopped.
  if (isAdmitted(workload) && evictionOf(workload)) return [];
  const own = ownChecks(workload, view);
  const wanted = own.map(({ check }) => requestName(workload, check));
  const stale = view
    .list(ProvisioningRequest, query)
    .filter(({ metadata }) => !wanted.includes(metadata.name));
  const templates = own.length > 0 ? [] : view.list(PodTemplate, query);
  return [
    ...stale.map((one) => remove(ProvisioningRequest, one)),
    ...templates.map((one) => remove(PodTemplate, one)),
  ];
}
