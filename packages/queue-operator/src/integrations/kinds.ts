import { Pod, type Kind } from '@headway-k8s/core';
import { frameworkName, GATED_KINDS, JOB_KINDS } from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';
import { configuredKind } from './configured-kind.js';
import type { Scope } from './scope.js';

export function scopeOf(settings: QueueSettings): Scope {
  const { frameworks } = settings;
  const configured = settings.jobKinds.map(configuredKind);
  const isEnabled = (kind: Kind) => frameworks?.includes(frameworkName(kind)) ?? true;
  const enabled = JOB_KINDS.filter(({ kind }) => isEnabled(kind));
  // The file does not say what a kind's controller makes, so any job may be its child.
  const children = [...enabled, ...configured].map(({ kind }) => ({ kind }));
  const jobKinds = [...enabled, ...configured.map((jobKind) => ({ ...jobKind, children }))];
  return { jobKinds, gatedKinds: GATED_KINDS.filter(isEnabled), settings };
}

/** The kinds on which a queue's label would do nothing, each with the message that refuses it. */
export function kindsNotQueued({
  jobKinds,
  gatedKinds,
  settings,
}: Scope): { kind: Kind; why: string }[] {
  // Any gated kind brings the webhooks for Pods, which refuse a plain one if they must.
  const gated = gatedKinds.length > 0 ? [Pod, ...gatedKinds] : [];
  const queued = [
    ...jobKinds.map(({ kind }) => kind),
    ...gated,
    ...settings.externalFrameworks,
  ].map(frameworkName);
  return [...JOB_KINDS.map(({ kind }) => kind), ...GATED_KINDS]
    .filter((kind) => !queued.includes(frameworkName(kind)))
    .map((kind) => ({
      kind,
      why: `a ${kind.kind} is not queued, as integrations.frameworks does not list ${frameworkName(kind)}`,
    }));
}
