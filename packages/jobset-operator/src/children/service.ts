import {
  blocker,
  controllerOf,
  controllerReference,
  isControlledBy,
  matchesSelector,
  metadataOf,
  Service,
  waiting,
} from '@headway-k8s/core';
import { jobSetSelector, type Step } from '@headway-k8s/jobs';
import { subdomainOf } from '../spec/names.js';
import type { JobSetContext } from '../state/context.js';
import { createOrFail } from './create.js';
import { jobManifest } from './job-manifest.js';

/** A JobSet's Service has no labels to select it by, so all are watched, without their specs. */
export const ServiceMetadata = metadataOf(Service);

export function ensureService(context: JobSetContext): Step {
  const { jobSet, spec, view } = context;
  if (!spec.network.enableDNSHostnames) return {};
  const name = { name: subdomainOf(jobSet.metadata, spec), namespace: jobSet.metadata.namespace };
  const existing = view.get(ServiceMetadata, name);
  if (existing && isControlledBy(existing, jobSet)) return {};

  const foreign = existing && view.get(Service, name);
  if (foreign) {
    const fault = whyUnusable(context, foreign);
    if (!fault) return {};
    const owner = controllerOf(foreign);
    const whose = owner ? ` belongs to ${owner.kind} ${owner.name} and` : '';
    const message = `Service ${name.name}${whose} ${fault}, so their hostnames would not resolve. Delete it, or use another spec.network.subdomain.`;
    return { held: waiting('SubdomainTaken', message, { blockers: [blocker(foreign)] }) };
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
