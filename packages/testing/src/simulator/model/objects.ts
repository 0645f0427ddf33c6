// The fields of any kind that the simulator itself reads. It shares no type or helper with the
// operators, so that a mistake in theirs cannot hide from its checks.

export type Strings = Record<string, string>;

export interface Owner {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface Meta {
  name: string;
  generateName?: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Strings;
  annotations?: Strings;
  finalizers?: string[];
  ownerReferences?: Owner[];
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export interface Template {
  metadata?: Partial<Meta>;
  spec: Spec;
}

export interface Container {
  name: string;
  image?: string;
  restartPolicy?: string;
  resources?: { requests?: Strings; limits?: Strings };
}

export interface Spec {
  [other: string]: unknown;
  suspend?: boolean;
  active?: boolean;
  runPolicy?: { [other: string]: unknown; suspend?: boolean; ttlSecondsAfterFinished?: number };
  ttlSecondsAfterFinished?: number;
  template?: Template;
  parallelism?: number;
  completions?: number;
  backoffLimit?: number;
  nodeName?: string;
  terminationGracePeriodSeconds?: number;
  containers?: Container[];
  initContainers?: Container[];
  resources?: Container['resources'];
  schedulingGates?: { name: string }[];
  podSets?: {
    name: string;
    count: number;
    minCount?: number;
    template: Template;
    topologyRequest?: { required?: string };
  }[];
  workerGroupSpecs?: { groupName: string; replicas: number; template: Template }[];
}

interface ContainerRun {
  waiting?: { reason: string };
  running?: object;
  terminated?: { exitCode: number };
}

interface TopologySlice {
  domainCount: number;
  valuesPerLevel: {
    universal?: string;
    individual?: { prefix?: string; suffix?: string; roots: string[] };
  }[];
  podCounts: { universal?: number; individual?: number[] };
}

export interface Status {
  [other: string]: unknown;
  phase?: string;
  conditions?: Condition[];
  startTime?: string;
  jobDeploymentStatus?: string;
  rayClusterName?: string;
  jobId?: string;
  admission?: {
    clusterQueue: string;
    podSetAssignments?: {
      name: string;
      count?: number;
      topologyAssignment?: { slices?: TopologySlice[] };
    }[];
  };
  reclaimablePods?: { name: string; count: number }[];
  containerStatuses?: {
    name: string;
    ready: boolean;
    restartCount: number;
    state: ContainerRun;
    lastState?: ContainerRun;
  }[];
}

export interface Stored {
  apiVersion: string;
  kind: string;
  metadata: Meta;
  spec?: Spec;
  status?: Status;
}

export type Draft = Omit<Stored, 'metadata' | 'apiVersion' | 'kind'> & {
  apiVersion?: string;
  metadata: Partial<Meta>;
  /** A priority class has `value` at its top level. */
  value?: number;
};

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const copyOf = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value;

export const valueAt = (object: unknown, path: readonly (string | number)[]): unknown =>
  path.reduce((at, step) => (Object(at) as Record<string, unknown>)[step], object);

export const conditionOf = ({ status }: Stored, type: string) =>
  status?.conditions?.find((one) => one.type === type && one.status === 'True');

export const controllerOf = ({ metadata }: Stored) =>
  metadata.ownerReferences?.find(({ controller }) => controller);

export const isDeleting = ({ metadata }: Stored) => metadata.deletionTimestamp !== undefined;

export const isGated = ({ spec }: Stored) => !!spec?.schedulingGates?.length;

export const hasStopped = ({ status }: Stored) =>
  status?.phase === 'Succeeded' || status?.phase === 'Failed';

export const kindAndName = ({ kind, metadata }: Stored) => `${kind} ${metadata.name}`;

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }: Stored): Owner[] {
  return [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
}
