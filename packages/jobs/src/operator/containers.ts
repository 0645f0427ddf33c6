import { draftOf, type Container, type Draft } from '@headway-k8s/core';

export type EnvVar = NonNullable<Container['env']>[number];

/**
 * The limits that a container or a Pod puts on itself, without its privileges. What we add
 * beside it takes them, so that it passes whichever Pod Security level the job's own does.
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
