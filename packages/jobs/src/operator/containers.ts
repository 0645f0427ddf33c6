import { draftOf, type Container, type Draft } from '@headway-k8s/core';
import type { KubeObject, Pod, PodTemplateSpec } from '@headway-k8s/core';
import type { JobKind } from '../kinds/job-kind.js';
import { templateAt } from '../kinds/state.js';

export type EnvVar = NonNullable<Container['env']>[number];

/**
 * The restrictions in a container's or Pod's security context, without its privileges. A container
 * that an operator adds copies them, so that it passes the same Pod Security level.
 */
export function restrictedSecurityContext(
  source: Pick<Container, 'securityContext'> | undefined,
): Draft<Container>['securityContext'] {
  const { allowPrivilegeEscalation, capabilities, runAsNonRoot, ...rest } =
    source?.securityContext ?? {};
  const limits = {
    allowPrivilegeEscalation: allowPrivilegeEscalation === false ? false : undefined,
    capabilities: capabilities?.drop && { drop: capabilities.drop },
    runAsNonRoot: runAsNonRoot || undefined,
    runAsUser: rest.runAsUser,
    runAsGroup: rest.runAsGroup,
    seccompProfile: rest.seccompProfile,
  };
  return Object.values(limits).some((limit) => limit !== undefined) ? draftOf(limits) : undefined;
}

/**
 * Makes a shell script end on SIGTERM. Process 1 ignores a signal that it has no handler for, and a
 * shell runs no handler while a command is in the foreground. The Pod would keep its GPUs until it
 * is killed. Never use it where a user's processes run, as they all end with process 1.
 */
export const stoppableScript = (script: string): string =>
  `trap 'exit 143' TERM\n(\n${script}\n) &\nwait $!`;

/**
 * Tests whether a Pod's container is one that `choose` picks from the job's templates. If the Pod
 * has none of those, as after an edit, all its containers pass.
 */
export function isChosenFromTemplates(
  jobKind: JobKind,
  job: KubeObject,
  choose: (template: PodTemplateSpec) => readonly string[],
): (container: string, pod: Pod) => boolean {
  let chosen: ReadonlySet<string> | undefined;
  return (container, { spec: { containers } }) => {
    if (containers.length === 1) return container === containers[0]?.name;
    const names = (chosen ??= new Set(
      jobKind.podSets(job).flatMap((podSet) => choose(templateAt(job, podSet) ?? {})),
    ));
    return names.has(container) || !containers.some(({ name }) => names.has(name));
  };
}
