import { draftOf, type Container, type Draft } from '@headway-k8s/core';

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

/** Names the container that kubectl and `headway logs` use if they are told of none. */
export const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';
