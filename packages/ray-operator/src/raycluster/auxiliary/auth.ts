import { createHash } from 'node:crypto';
import { RayLabel } from '@headway-k8s/api';
import {
  blocker,
  controllerOf,
  hasLabel,
  metadataOf,
  progressing,
  Secret,
  waiting,
} from '@headway-k8s/core';
import type { Use, View } from '@headway-k8s/core';
import type { EnvVar, Step } from '@headway-k8s/jobs';
import { shortName, type NamedCluster } from '../../cluster-spec/names.js';
import type { CheckedCluster } from '../../cluster-spec/spec.js';
import { createOwned } from '../../common/children.js';
import type { ClusterSettings } from '../../settings/cluster.js';

export const AUTH_TOKEN_KEY = 'auth_token';

const SecretMetadata = metadataOf(Secret);

export function authUses({ tokenAuth }: ClusterSettings): Use[] {
  if (!tokenAuth) return [];
  return [
    { kind: SecretMetadata, watch: hasLabel(RayLabel.cluster) },
    { kind: Secret, verbs: ['create'] },
  ];
}

/** Not where Kubernetes' own tokens stand in for a shared one. */
export function sharesToken(spec: NamedCluster['spec']): boolean {
  return spec?.authOptions?.mode === 'token' && !spec.authOptions.enableK8sTokenAuth;
}

export function authSecretName({ metadata, spec }: NamedCluster): string | undefined {
  return sharesToken(spec) ? spec?.authOptions?.secretName || shortName(metadata.name) : undefined;
}

/** For a container that talks to Ray. Its own variables of these names win. */
export function authEnvironment(cluster: NamedCluster): EnvVar[] {
  if (cluster.spec?.authOptions?.mode !== 'token') return [];
  const name = authSecretName(cluster);
  return [
    { name: 'RAY_AUTH_MODE', value: 'token' },
    name
      ? { name: 'RAY_AUTH_TOKEN', valueFrom: { secretKeyRef: { name, key: AUTH_TOKEN_KEY } } }
      : { name: 'RAY_ENABLE_K8S_TOKEN_AUTH', value: 'true' },
  ];
}

export function reconcileAuthSecret(view: View, cluster: CheckedCluster): Step {
  const name = authSecretName(cluster);
  if (!name || cluster.spec.authOptions?.secretName) return {};
  const where = { name, namespace: cluster.metadata.namespace };
  // One that a person made has no label, so only the API server knows of it.
  const secret = view.get(SecretMetadata, where) ?? view.get(Secret, where);
  if (secret) {
    const owner = controllerOf(secret);
    if (owner?.kind !== cluster.kind || owner.uid === cluster.metadata.uid) return {};
    // It is about to go with a predecessor, and Pods that had read it would hold a lost token.
    const message = `Secret ${name} belongs to another RayCluster, ${owner.name}.`;
    return { held: waiting('NameTaken', message, { blockers: [blocker(secret)] }) };
  }
  const token = createHash('sha256').update(view.random(64)).digest('base64');
  const metadata = { name, labels: { [RayLabel.cluster]: cluster.metadata.name } };
  const manifest = { metadata, stringData: { [AUTH_TOKEN_KEY]: token } };
  return { writes: [createOwned(cluster, Secret, manifest)], held: progressing };
}
