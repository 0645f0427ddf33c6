import { draftOf, type CustomResourceDefinition, type Manifest } from '@headway-k8s/core';
import { JobSet } from './jobset/index.js';
import {
  AdmissionCheck,
  ClusterQueue,
  Cohort,
  LocalQueue,
  NodeHistory,
  ProvisioningRequestConfig,
  ResourceFlavor,
  Topology,
  Workload,
  WorkloadPriorityClass,
} from './queue/index.js';
import { withV1beta1 } from './queue/v1beta1.js';
import { RayCluster, RayCronJob, RayJob, RayService } from './ray/index.js';
import { EMBEDS } from './schema/embedded.js';
import { crdOf } from './schema/resource.js';
import { ClusterTrainingRuntime, TrainingRuntime, TrainJob } from './trainer/index.js';
import {
  JAXJob,
  MPIJob,
  MXJob,
  PaddleJob,
  PyTorchJob,
  TFJob,
  XGBoostJob,
} from './training/index.js';

const KUEUE_KINDS = [
  Topology,
  ResourceFlavor,
  Cohort,
  ProvisioningRequestConfig,
  AdmissionCheck,
  ClusterQueue,
  LocalQueue,
  Workload,
  WorkloadPriorityClass,
];

const RESOURCES = {
  jobset: [JobSet],
  queue: [...KUEUE_KINDS.map(withV1beta1), NodeHistory],
  ray: [RayCluster, RayJob, RayCronJob, RayService],
  training: [
    PyTorchJob,
    TFJob,
    MPIJob,
    XGBoostJob,
    JAXJob,
    PaddleJob,
    MXJob,
    TrainJob,
    TrainingRuntime,
    ClusterTrainingRuntime,
  ],
};

export type OperatorName = keyof typeof RESOURCES;

type Crds = Manifest<CustomResourceDefinition>[];

/**
 * The CRDs, with the keyword that names each embedded type. The API server would refuse that
 * keyword.
 */
export function crdsWithEmbeddedTypes(operators: readonly OperatorName[]): Crds {
  return draftOf<unknown>(operators.flatMap((name) => RESOURCES[name].map(crdOf))) as Crds;
}

/** The CRDs of the kinds that these operators serve; by default, of all. */
export function crds(operators = Object.keys(RESOURCES) as readonly OperatorName[]): Crds {
  const plain = (key: string, value: unknown) => (key === EMBEDS ? undefined : value);
  return JSON.parse(JSON.stringify(crdsWithEmbeddedTypes(operators), plain)) as Crds;
}
