// Why a Workload is not admitted. It and its job both ask here.
import { AdmissionCheck, QueueAnnotation, type Workload } from '@headway-k8s/api';
import { progressing, waiting, type Outcome, type Use, type View } from '@headway-k8s/core';
import { checksIn, forcedDeactivationOf, gatesOf, isDeactivated } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { STANDING_USES, standingOf, type Standing } from './status.js';

export const WAIT_USES: readonly Use[] = [...STANDING_USES, { kind: AdmissionCheck, watch: true }];

export function whyNoQuota(
  workload: Workload,
  view: View,
  settings: QueueSettings,
): Omit<Standing, 'reason'> & { readonly reason: string } {
  const gates = gatesOf(workload).join(', ');
  if (gates && !isDeactivated(workload)) {
    const reason = 'AdmissionGated';
    const message = `It is not queued until ${gates} is taken out of ${QueueAnnotation.gatedBy}.`;
    return { reason, inLine: false, wait: { reason, message } };
  }
  const standing = standingOf(workload, view, settings);
  const cause = forcedDeactivationOf(workload)?.message;
  if (!cause) return standing;
  return { ...standing, wait: { ...standing.wait, message: `${cause} ${standing.wait.message}` } };
}

/** For one that holds quota and is not admitted. */
export function waitingForChecks(workload: Workload, view: View): Outcome {
  const pending = checksIn(workload, 'Pending');
  if (pending.length === 0) return progressing;
  const accounts = pending.map(({ name, lastTransitionTime, message }) => {
    const controller = view.spec(AdmissionCheck, { name })?.controllerName ?? 'its controller';
    const said = message && ` (${message})`;
    return `AdmissionCheck ${name}, which ${controller} has left Pending since ${lastTransitionTime}${said}`;
  });
  return waiting('AdmissionChecksPending', `It holds quota and waits for ${accounts.join('; ')}.`, {
    blockers: pending.map(({ name }) => ({ kind: AdmissionCheck.kind, name })),
  });
}
