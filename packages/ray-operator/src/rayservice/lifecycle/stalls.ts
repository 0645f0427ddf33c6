// How a RayService restarts and suspends when the stall policy says so.
import type { RayService } from '@headway-k8s/api';
import type { JobControls, View } from '@headway-k8s/core';
import { clusterNamesOf, jobControls, otherManagerOf, rayServiceKind } from '@headway-k8s/jobs';
import { podsOf } from '../../raycluster/pods/pod-state.js';
import { ServiceStatusDraft } from '../state/status.js';
import { beginSuspension } from './teardown.js';

export function serviceControls(
  service: RayService,
  view: View,
): JobControls<RayService> | undefined {
  if (otherManagerOf(rayServiceKind, service)) return undefined;
  // Beside an active cluster, the pending one's Pods are left out, so that their failures never count.
  const [name] = clusterNamesOf(service);
  const pods = () => (name ? podsOf(view, { name, namespace: service.metadata.namespace }) : []);
  return {
    ...jobControls(rayServiceKind, service, view, pods),
    tolerates: () => rayServiceKind.isRunning(service),
    isMain: () => true,
    logsTo: "Serve's output goes to files, and not to its Pods' logs",
    // A suspension runs to its end, and then the service starts again, as its spec says.
    restart({ message }) {
      const status = new ServiceStatusDraft(service, view);
      return status.is('Suspending') ? undefined : beginSuspension(status, 'Stalled', message);
    },
  };
}
