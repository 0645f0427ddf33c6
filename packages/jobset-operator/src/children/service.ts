import {
  blocker,
  byName,
  controllerOf,
  controllerReference,
  isControlledBy,
  matchesSelector,
  Service,
  waiting,
} from '@headway-k8s/core';
import type { Outcome, Pod, Use } from '@headway-k8s/core';
import { isPodActive, jobSetSelector, SERVICE_SELECTORS, unselectedPod } from '@headway-k8s/jobs';
import type { Step } from '@headway-k8s/jobs';
import { subdomainOf } from '../spec/names.js';
import type { JobSetContext } from '../state/context.js';
import { createOrFail } from './create.js';
import { jobManifest } from './job-manifest.js';

/** A JobSet's Service has no labels to select it by, so all are watched. */
export const SERVICE_USE: Use = { ...SERVICE_SELECTORS, watch: true, verbs: ['create'] };

/** The wait for a Service of the JobSet's own that no longer selects its Pods. */
export function serviceWait(context: JobSetContext, pods: readonly Pod[]): Outcome | undefined {
  const { jobSet, spec, view } = context;
  // A JobSet's Pods all have the label that its Service selects, so one stands for the rest.
  const pod = pods
    .filter(isPodActive)
    .reduce<Pod | undefined>((a, b) => (a && byName(a, b) < 0 ? a : b), undefined);
  if (!pod || !spec.network.enableDNSHostnames) return undefined;
  const service = view.get(Service, serviceName(context));
  return service && isControlledBy(service, jobSet) ? unselectedPod(service, pod) : undefined;
}

const serviceName = ({ jobSet: { metadata }, spec }: JobSetContext) => ({
  name: subdomainOf(metadata, spec),
  namespace: metadata.namespace,
});

export function ensureService(context: JobSetContext): Step {
  const { jobSet, spec, view } = context;
  if (!spec.network.enableDNSHostnames) return {};
  const name = serviceName(context);
  const existing = view.get(Service, name);
  if (existing && isControlledBy(existing, jobSet)) return {};

  if (existing) {
    const fault = whyUnusable(context, existing);
    if (!fault) return {};
    const owner = controllerOf(existing);
    const whose = owner ? ` belongs to ${owner.kind} ${owner.name} and` : '';
    const message = `Service ${name.name}${whose} ${fault}, so their hostnames would not resolve. Delete it, or use another spec.network.subdomain.`;
    return { held: waiting('SubdomainTaken', message, { blockers: [blocker(existing)] }) };
  }

  const manifest = {
    metadata: { ...name, ownerReferences: [controllerReference(jobSet)] },
    spec: {
      clusterIP: 'None',
      selector: jobSetSelector(jobSet.metadata),
      publishNotReadyAddresses: spec.network.publishNotReadyAddresses,
    },
  };
  const origin = { reason: 'HeadlessServiceCreationFailed' as const, source: 'spec.network' };
  return createOrFail(view, Service, manifest, origin);
}

/**
 * Why an existing Service would give the Pods no DNS. One that a user made, or that JobSets share,
 * may serve.
 */
function whyUnusable(context: JobSetContext, { spec }: Service): string | undefined {
  if (spec?.clusterIP !== 'None') return "is not a headless Service for this JobSet's Pods";
  const selector = { matchLabels: spec.selector ?? {} };
  if (Object.keys(selector.matchLabels).length === 0)
    return "has no selector for this JobSet's Pods";
  const selectsOurs = context.spec.replicatedJobs.some((replicated) => {
    const { template } = jobManifest(context, { replicated, index: 0 }).spec;
    return matchesSelector(selector, template.metadata?.labels);
  });
  return selectsOurs ? undefined : "does not select this JobSet's Pods";
}
