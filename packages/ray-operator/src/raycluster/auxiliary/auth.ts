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
import type { Pod, Use, View } from '@headway-k8s/core';
import type { EnvVar, Step } from '@headway-k8s/jobs';
import { childName } from '../../cluster-spec/child-name.js';
import { shortName, type NamedCluster } from '../../cluster-spec/names.js';
import { variableOf, type CheckedCluster } from '../../cluster-spec/spec.js';
import { createOwned } from '../../common/children.js';
import type { ClusterSettings } from '../../settings/cluster.js';

export const AUTH_TOKEN_KEY = 'auth_token';
const TOKEN_VARIABLE = 'RAY_AUTH_TOKEN';

const SecretMetadata = metadataOf(Secret);

export function authUses({ tokenAuth }: ClusterSettings): Use[] {
  if (!tokenAuth) return [];
  return [
    { kind: SecretMetadata, watch: hasLabel(RayLabel.cluster) },
    { kind: Secret, verbs: ['create'] },
  ];
}

/**
 * Whether a cluster has one shared token. With `enableK8sTokenAuth`, Kubernetes' tokens are used
 * instead.
 */
export function sharesToken(spec: NamedCluster['spec']): boolean {
  return spec?.authOptions?.mode === 'token' && !spec.authOptions.enableK8sTokenAuth;
}

export function authSecretName({ metadata, spec, childNames }: NamedCluster): string | undefined {
  if (!sharesToken(spec)) return undefined;
  return spec?.authOptions?.secretName || (childNames?.secret ?? shortName(metadata.name));
}

/**
 * The name of the Secret that the operator makes for a cluster with these Pods. KubeRay lets two
 * clusters share one, and a Ray that runs keeps its token.
 */
export function ownSecretName(
  view: View,
  cluster: NamedCluster,
  pods: readonly Pod[],
  { tokenAuth }: ClusterSettings,
): string | undefined {
  if (!tokenAuth || !sharesToken(cluster.spec)) return undefined;
  const usual = shortName(cluster.metadata.name);
  const name = childName(view, SecretMetadata, cluster, usual);
  const readsUsual = ({ spec }: Pod) =>
    spec.containers.some(
      (one) => variableOf(one, TOKEN_VARIABLE)?.valueFrom?.secretKeyRef?.name === usual,
    );
  return name !== usual && pods.some(readsUsual) ? usual : name;
}

/**
 * The auth variables of a container that talks to Ray. Its own variables of these names take
 * precedence.
 */
export function authEnvironment(cluster: NamedCluster): EnvVar[] {
  if (cluster.spec?.authOptions?.mode !== 'token') return [];
  const name = authSecretName(cluster);
  return [
    { name: 'RAY_AUTH_MODE', value: 'token' },
    name
      ? { name: TOKEN_VARIABLE, valueFrom: { secretKeyRef: { name, key: AUTH_TOKEN_KEY } } }
      : { name: 'RAY_ENABLE_K8S_TOKEN_AUTH', value: 'true' },
  ];
}

export function reconcileAuthSecret(view: View, cluster: CheckedCluster): Step {
  const name = authSecretName(cluster);
  if (!name || cluster.spec.authOptions?.secretName) return {};
  const where = { name, namespace: cluster.metadata.namespace };
  // A Secret that a user made has no label and so is not cached. It is read from the API server.
  const secret = view.get(SecretMetadata, where) ?? view.get(Secret, where);
  if (secret) {
    const owner = controllerOf(secret);
    if (owner?.kind !== cluster.kind || owner.uid === cluster.metadata.uid) return {};
    // The Secret will be deleted with an earlier cluster of this name, so new Pods must not read
    // its token.
    const message = `Secret ${name} belongs to another RayCluster, ${owner.name}.`;
    return { held: waiting('NameTaken', message, { blockers: [blocker(secret)] }) };
  }
  const token = createHash('sha256').update(view.random(64)).digest('base64');
  const metadata = { name, labels: { [RayLabel.cluster]: cluster.metadata.name } };
  const manifest = { metadata, stringData: { [AUTH_TOKEN_KEY]: token } };
  return { writes: [createOwned(cluster, Secret, manifest)], held: progressing };
}
