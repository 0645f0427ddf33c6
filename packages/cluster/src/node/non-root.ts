import type { Container, Pod } from '@headway-k8s/core';
import { configError, describePod } from './runtime.js';

/** Throws if `runAsNonRoot` rules the container out. An image whose user is not known passes. */
export function verifyNonRoot(pod: Pod, container: Container, imageUser: string | undefined): void {
  const { runAsNonRoot, runAsUser } = { ...pod.spec.securityContext, ...container.securityContext };
  if (!runAsNonRoot) return;
  const refuse = (why: string) =>
    configError(`${why} (pod: "${describePod(pod)}", container: ${container.name})`);
  if (runAsUser === 0) throw refuse("container's runAsUser breaks non-root policy");
  if (runAsUser !== undefined || imageUser === undefined) return;
  if (/^0+$/.test(imageUser)) throw refuse('container has runAsNonRoot and image will run as root');
  if (/^\d+$/.test(imageUser)) return;
  throw refuse(
    `container has runAsNonRoot and image has non-numeric user (${imageUser}), cannot verify user is non-root`,
  );
}
