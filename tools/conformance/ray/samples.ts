// What each sample needs that it does not bring along.
import type { NodeSpec } from '@headway-k8s/cluster';

export interface Needs {
  /** Objects that its instructions have a person create. */
  readonly objects?: object[];
  /** A field that is not supported, for which it must be refused. */
  readonly refusedFor?: string;
}

const byHand = (kind: string, name: string, more = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name },
  ...more,
});

export const CLUSTER_SAMPLES: Record<string, Needs> = {
  'ray-cluster-resource-isolation-with-overrides.gke.yaml': {},
  'ray-cluster-resource-isolation.gke.yaml': {},
  'ray-cluster.auth-manual.yaml': {
    objects: [byHand('Secret', 'ray-cluster-with-auth', { stringData: { auth_token: 'token' } })],
  },
  'ray-cluster.auth.yaml': {},
  'ray-cluster.autoscaler-v2-overwrite-cmd.yaml': {},
  'ray-cluster.autoscaler-v2.yaml': {},
  'ray-cluster.complete.yaml': {},
  'ray-cluster.custom-head-service.yaml': {},
  'ray-cluster.deprecate-gcs-ft.yaml': {},
  'ray-cluster.embedded-gcs-ft.yaml': {},
  'ray-cluster.external-redis-uri.yaml': {},
  'ray-cluster.external-redis.yaml': {},
  'ray-cluster.gke-bucket.yaml': { objects: [byHand('ServiceAccount', 'my-ksa')] },
  'ray-cluster.head-command.yaml': {},
  'ray-cluster.historyserver.yaml': { refusedFor: 'spec.historyServerOptions' },
  'ray-cluster.kai-scheduler.yaml': {},
  'ray-cluster.kubernetes.auth-manual.yaml': {},
  'ray-cluster.kubernetes.auth.yaml': {},
  'ray-cluster.network-policy-deny-all.yaml': {},
  'ray-cluster.overwrite-command.yaml': {},
  'ray-cluster.persistent-redis-sidecar.yaml': {},
  'ray-cluster.platform-events.yaml': {},
  'ray-cluster.py-spy.yaml': {},
  'ray-cluster.sample.yaml': {},
  'ray-cluster.separate-ingress.yaml': {},
  'ray-cluster.tls.yaml': {},
  'ray-cluster.tpu-v4-multihost.yaml': {},
  'ray-cluster.tpu-v6e-16-multihost.yaml': {},
  'ray-cluster.tpu-v6e-256-multihost.yaml': {},
  'ray-cluster.tpu-v6e-singlehost.yaml': {},
  'ray-cluster.verl.yaml': {},
  'ray-cluster.volcano-scheduler-queue.yaml': {},
  'ray-cluster.volcano-scheduler.yaml': {},
};

export const JOB_SAMPLES: Record<string, Needs> = {
  'pytorch-mnist--ray-job.pytorch-mnist.yaml': {},
  'pytorch-resnet-image-classifier--ray-job.pytorch-image-classifier.yaml': {
    objects: [byHand('ServiceAccount', 'pytorch-distributed-training')],
  },
  'pytorch-text-classifier--ray-job.pytorch-distributed-training.yaml': {},
  'ray-data-image-resize--ray-data-image-resize-gcsfusecsi-job.yaml': {},
  'ray-job.batch-inference.yaml': {},
  'ray-job.custom-head-svc.yaml': {},
  'ray-job.light-weight-submitter.yaml': {},
  'ray-job.platform-events.yaml': {},
  'ray-job.sample.yaml': {},
  'ray-job.shutdown.yaml': {},
  'ray-job.sidecar-mode.yaml': {},
  'ray-job.tpu-v6e-16-multihost.yaml': {},
  'ray-job.tpu-v6e-256-multihost.yaml': {},
  'ray-job.tpu-v6e-singlehost.yaml': {},
  'ray-job.volcano-scheduler-queue.yaml': {},
  'ray-job.yunikorn-scheduler.yaml': {},
};

/** With the times, in UTC, at which each is due. Taipei is eight hours ahead. */
export const CRON_SAMPLES = {
  'ray-cronjob.sample.yaml': /:00Z$/,
  'ray-cronjob-timezone.sample.yaml': /T13:45:00Z$/,
};

export const SERVICE_SAMPLES = [
  'ray-service.custom-serve-service.yaml',
  'ray-service.different-port.yaml',
  'ray-service.high-availability.yaml',
  'ray-service.high-throughput-gemma4.yaml',
  'ray-service.incremental-upgrade.yaml',
  'ray-service.llm-serve.yaml',
  'ray-service.mobilenet.yaml',
  'ray-service.sample.yaml',
  'ray-service.stable-diffusion.yaml',
  'ray-service.text-ml.yaml',
  'ray-service.tpu-single-host.yaml',
  'vllm--ray-service.vllm-tpu-v6e-singlehost.yaml',
];

/** Fills in a service's placeholders and adds the Secrets that it reads, as its instructions say. */
export function withPrerequisites(documents) {
  const needed = new Map();
  const text = JSON.stringify(documents, (key, value) => {
    if (key === 'secretKeyRef')
      needed.set(value.name, { ...needed.get(value.name), [value.key]: 'any' });
    return (
      { $KSA_NAME: 'default', $VLLM_IMAGE: 'vllm' }[typeof value === 'string' && value] ?? value
    );
  });
  for (const { kind, metadata } of documents) if (kind === 'Secret') needed.delete(metadata.name);
  const secrets = [...needed].map(([name, stringData]) => byHand('Secret', name, { stringData }));
  return [...secrets, ...JSON.parse(text)];
}

const capacity = {
  cpu: '8192',
  memory: '64Ti',
  'nvidia.com/gpu': '64',
  'ephemeral-storage': '64Ti',
  'google.com/tpu': '1024',
};
const tpuNode = (accelerator: string, topology: string): NodeSpec => ({
  name: `tpu-${topology}`,
  capacity,
  labels: {
    'cloud.google.com/gke-tpu-accelerator': accelerator,
    'cloud.google.com/gke-tpu-topology': topology,
  },
});

/** One for each node selector in the samples. */
export const NODES: NodeSpec[] = [
  {
    name: 'plain',
    capacity,
    labels: {
      'node.gke.io/enable-writable-cgroups': 'true',
      'cloud.google.com/gke-accelerator': 'nvidia-tesla-t4',
      'iam.gke.io/gke-metadata-server-enabled': 'true',
    },
  },
  ...['nvidia-b200', 'nvidia-l4'].map((name) => ({
    name,
    capacity,
    labels: { 'cloud.google.com/gke-accelerator': name },
  })),
  ...['2x2x1', '2x2x2'].map((topology) => tpuNode('tpu-v4-podslice', topology)),
  ...['2x2', '2x4', '4x4', '16x16'].map((topology) => tpuNode('tpu-v6e-slice', topology)),
];
