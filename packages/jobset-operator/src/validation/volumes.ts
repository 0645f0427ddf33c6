import {
  isDnsLabel,
  PersistentVolumeClaim,
  type AdmissionView,
  type FieldError,
  type ObjectName,
} from '@headway-k8s/core';
import { claimsOf, mounts } from '../spec/claim-templates.js';
import { podSpecOf, type DefaultedSpec } from '../spec/spec.js';
import { firstDifference } from './difference.js';

export function* claimTemplateErrors(
  jobSet: ObjectName,
  spec: DefaultedSpec,
): Generator<FieldError> {
  const volumes = new Set<string>();
  for (const { template, volume, name, path } of claimsOf(jobSet, spec)) {
    const field = `${path}.metadata.name`;
    if (template.metadata?.namespace) {
      yield { field: `${path}.metadata.namespace`, message: 'must not be set' };
    }
    if (!isDnsLabel(volume)) {
      yield { field, message: 'must be a volume name: lower-case letters, digits and dashes' };
    } else if (name.name.length > 63) {
      yield { field, message: `gives the claim name "${name.name}", of more than 63 characters` };
    } else if (volumes.has(volume)) {
      yield { field, message: `"${volume}" is the name of an earlier template` };
    } else if (!spec.replicatedJobs.some((replicated) => mounts(replicated, volume))) {
      yield { field, message: `no container has a volumeMount named "${volume}"` };
    }
    volumes.add(volume);
  }

  for (const [position, replicated] of spec.replicatedJobs.entries()) {
    for (const [index, { name }] of podSpecOf(replicated).volumes?.entries() ?? []) {
      if (!volumes.has(name)) continue;
      yield {
        field: `spec.replicatedJobs[${position}].template.spec.template.spec.volumes[${index}].name`,
        message: `"${name}" is also the name of a template in spec.volumeClaimPolicies`,
      };
    }
  }
}

/**
 * Conflicts with existing claims. Only the webhook checks this, as a running JobSet's own claims
 * exist.
 */
export function* existingClaimErrors(
  jobSet: ObjectName,
  spec: DefaultedSpec,
  view: AdmissionView,
): Generator<FieldError> {
  for (const { template, name, retained, path, policyPath } of claimsOf(jobSet, spec)) {
    const existing = view.get(PersistentVolumeClaim, name);
    if (!existing) continue;
    if (!retained) {
      const message = `must be Retain, as PersistentVolumeClaim ${name.name} already exists`;
      yield { field: `${policyPath}.retentionPolicy.whenDeleted`, message };
    }
    // Defaults and binding add fields to a claim, so only those of the template are compared.
    const wanted = { ...existing.spec, ...template.spec };
    const field = firstDifference(`${path}.spec`, wanted, existing.spec);
    if (field) {
      yield { field, message: `differs from the existing PersistentVolumeClaim ${name.name}` };
    }
  }
}
