// Fault tolerance without Redis: the head keeps the cluster's state on a volume.
import { RayLabel, type RayClusterSpec } from '@headway-k8s/api';
import {
  blocker,
  controllerOf,
  controllerReference,
  create,
  errorIf,
  isDeleting,
  parseQuantity,
  patch,
  PersistentVolumeClaim,
  progressing,
  sameJson,
  waiting,
} from '@headway-k8s/core';
import type { Container, Draft, FieldError, Outcome, PodSpec, Use, View } from '@headway-k8s/core';
import type { Step } from '@headway-k8s/jobs';
import { setVariables } from '../../cluster-spec/container.js';
import { isEmbedded } from '../../cluster-spec/fault-tolerance.js';
import {
  podSpecOf,
  rayContainerOf,
  variableOf,
  type CheckedCluster,
} from '../../cluster-spec/spec.js';
import { eventOptions } from '../../common/children.js';
import type { ClusterSettings } from '../../settings/cluster.js';

const VOLUME = 'gcs-storage';
const PATH = '/data/gcs';
const VARIABLES = [
  { name: 'RAY_gcs_storage', value: 'rocksdb' },
  { name: 'RAY_gcs_storage_path', value: PATH },
];
const storageOf = (spec: RayClusterSpec) => spec.gcsFaultToleranceOptions?.storage ?? {};
const claimNameOf = ({ spec, metadata }: CheckedCluster) =>
  storageOf(spec).claimName || `${metadata.name}-gcs-pvc`;

export function storageUses({ gates }: ClusterSettings): Use[] {
  // The operator deletes no claim, but OwnerReferencesPermissionEnforcement needs `delete` to
  // change an owner.
  const verbs = ['create', 'patch', 'delete'] as const;
  const use: Use = { kind: PersistentVolumeClaim, watch: true, verbs };
  return gates.GCSFaultToleranceEmbeddedStorage ? [use] : [];
}

export function storageErrors(
  spec: RayClusterSpec,
  path: string,
  { gates }: ClusterSettings,
): FieldError[] {
  const { gcsFaultToleranceOptions: options = {}, headGroupSpec: head } = spec;
  const at = `${path}.gcsFaultToleranceOptions`;
  if (!isEmbedded(spec))
    return errorIf(options.storage, `${at}.storage`, 'needs the backend rocksdb');
  const storage = storageOf(spec);
  const ray = rayContainerOf(head);
  const clashes =
    VARIABLES.some(({ name }) => variableOf(ray, name)) ||
    podSpecOf(head).volumes?.some(({ name }) => name === VOLUME) === true ||
    ray.volumeMounts?.some(({ name, mountPath }) => name === VOLUME || mountPath === PATH);
  return [
    ...errorIf(
      !gates.GCSFaultToleranceEmbeddedStorage,
      `${at}.backend`,
      'rocksdb needs the feature gate GCSFaultToleranceEmbeddedStorage',
    ),
    ...(
      ['redisAddress', 'redisUsername', 'redisPassword', 'externalStorageNamespace'] as const
    ).flatMap((field) =>
      errorIf(options[field], `${at}.${field}`, 'cannot go with the backend rocksdb'),
    ),
    ...(['size', 'storageClassName', 'accessModes'] as const).flatMap((field) =>
      errorIf(
        storage.claimName && storage[field] !== undefined,
        `${at}.storage.${field}`,
        'cannot go with claimName',
      ),
    ),
    ...errorIf(
      clashes,
      `${path}.headGroupSpec.template`,
      `must leave the volume ${VOLUME}, the path ${PATH} and the RAY_gcs_storage variables to the backend rocksdb`,
    ),
  ];
}

export function mountStorage(
  cluster: CheckedCluster,
  pod: Draft<PodSpec>,
  ray: Draft<Container>,
): void {
  setVariables(ray, VARIABLES);
  (pod.volumes ??= []).push({
    name: VOLUME,
    persistentVolumeClaim: { claimName: claimNameOf(cluster) },
  });
  (ray.volumeMounts ??= []).push({
    name: VOLUME,
    mountPath: PATH,
    subPath: storageOf(cluster.spec).subPath,
  });
}

/**
 * Reports a claim that differs from the spec. It holds the cluster's state, so it is never
 * recreated.
 */
function drift(claim: PersistentVolumeClaim, spec: RayClusterSpec): Outcome | undefined {
  const { size, storageClassName, accessModes } = storageOf(spec);
  const has = claim.spec ?? {};
  const differences = {
    size:
      size !== undefined &&
      parseQuantity(size) !== parseQuantity(has.resources?.requests?.['storage']),
    storageClassName: storageClassName !== undefined && storageClassName !== has.storageClassName,
    accessModes:
      Boolean(accessModes?.length) &&
      !sameJson(accessModes?.toSorted(), has.accessModes?.toSorted()),
  };
  const fields = Object.entries(differences).flatMap(([field, differs]) =>
    differs ? [field] : [],
  );
  if (fields.length === 0) return undefined;
  const message = `PersistentVolumeClaim ${claim.metadata.name} differs from the spec in ${fields.join(', ')}. Edit it, or delete it and lose its data.`;
  return waiting('StorageDiffers', message, { blockers: [blocker(claim)] });
}

export function reconcileStorage(view: View, cluster: CheckedCluster): Step {
  const {
    claimName,
    size = '1Gi',
    storageClassName,
    accessModes = [],
    deletionPolicy,
  } = storageOf(cluster.spec);
  if (!isEmbedded(cluster.spec) || claimName) return {};
  const where = { name: claimNameOf(cluster), namespace: cluster.metadata.namespace };
  const ours = deletionPolicy === 'Retain' ? [] : [controllerReference(cluster)];
  const claim = view.get(PersistentVolumeClaim, where);
  if (!claim) {
    const manifest = {
      metadata: {
        ...where,
        labels: { [RayLabel.cluster]: cluster.metadata.name },
        ownerReferences: ours,
      },
      spec: {
        accessModes: accessModes.length > 0 ? accessModes : ['ReadWriteOnce'],
        storageClassName,
        resources: { requests: { storage: String(size) } },
      },
    };
    const options = eventOptions('Create', 'PVC', `Created PersistentVolumeClaim ${where.name}.`);
    return { writes: [create(PersistentVolumeClaim, manifest, options)], held: progressing };
  }

  const { uid, name } = cluster.metadata;
  if ((controllerOf(claim)?.uid ?? uid) !== uid || isDeleting(claim)) {
    const state = isDeleting(claim) ? 'is being deleted' : 'belongs to another owner';
    const message = `PersistentVolumeClaim ${where.name} ${state}.`;
    return { held: waiting('NameTaken', message, { blockers: [blocker(claim)] }) };
  }
  // A claim that no cluster made is used, but never given an owner that would delete it.
  const wasMade = claim.metadata.labels?.[RayLabel.cluster] === name;
  const own = patch(PersistentVolumeClaim, claim, ({ metadata }) => {
    const references = [
      ...(metadata.ownerReferences ?? []).filter((one) => one.uid !== uid),
      ...ours,
    ];
    metadata.ownerReferences = references.length > 0 ? references : undefined;
  });
  return { writes: wasMade ? [own] : [], notice: drift(claim, cluster.spec) };
}
