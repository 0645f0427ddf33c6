// What the Job controller, JobSet's and a kubelet would write, each in one request.
import { JobSet } from '@headway-k8s/api';
import { Job, Node, Pod, type KubeObject } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { NO_JOBS } from '@headway-k8s/jobs';

export const GPU = 'nvidia.com/gpu';

export const has = (type: string) => (object) =>
  object.status?.conditions?.some((one) => one.type === type && one.status === 'True') ?? false;

const now = () => new Date().toISOString().replace(/\.\d+/, '');

export const conditions = (types: string[], reason?: string) =>
  types.map((type) => ({ type, status: 'True', reason, lastTransitionTime: now() }));

/** An operator may have deleted it already. */
const setStatus = (client: ApiClient, kind, { metadata }: KubeObject, status: object) =>
  client.patch(kind, metadata, { status }, { subresource: 'status' }).catch((error) => {
    if (!hasCode(error, 404)) throw error;
  });

export function completeJob(client: ApiClient, job) {
  const { completions = 1, completionMode } = job.spec;
  const indexes = completions === 1 ? '0' : `0-${completions - 1}`;
  return setStatus(client, Job, job, {
    startTime: now(),
    completionTime: now(),
    succeeded: completions,
    completedIndexes: completionMode === 'Indexed' ? indexes : undefined,
    conditions: conditions(['SuccessCriteriaMet', 'Complete'], 'CompletionsReached'),
  });
}

export const completeJobSet = (client: ApiClient, jobSet) =>
  setStatus(client, JobSet, jobSet, {
    terminalState: 'Completed',
    conditions: [{ ...conditions(['Completed'], 'AllJobsCompleted')[0], message: 'completed' }],
    replicatedJobsStatus: jobSet.spec.replicatedJobs.map(({ name }) => ({
      ...NO_JOBS,
      name,
      succeeded: 1,
    })),
  });

export const failJob = (client: ApiClient, job) =>
  setStatus(client, Job, job, {
    startTime: now(),
    failed: 1,
    conditions: conditions(['FailureTarget', 'Failed'], 'BackoffLimitExceeded'),
  });

const containersIn = (pod, state: object, ready: boolean) =>
  pod.spec.containers.map(({ name, image }) => ({
    name,
    image,
    state,
    ready,
    imageID: '',
    restartCount: 0,
  }));

export const runPod = (client: ApiClient, pod, podIP = '127.0.0.1') =>
  setStatus(client, Pod, pod, {
    phase: 'Running',
    podIP,
    startTime: now(),
    conditions: conditions(['PodScheduled', 'Initialized', 'ContainersReady', 'Ready']),
    containerStatuses: containersIn(pod, { running: { startedAt: now() } }, true),
  });

/** A status that changes nothing about a Pod's health. */
export const reportPod = (client: ApiClient, pod, count: number) =>
  setStatus(client, Pod, pod, { message: `report ${count}` });

export const completePod = (client: ApiClient, pod) =>
  setStatus(client, Pod, pod, {
    phase: 'Succeeded',
    containerStatuses: containersIn(pod, { terminated: { exitCode: 0, finishedAt: now() } }, false),
  });

const PLAYED_NODE = 'played';

/** The Node whose kubelet the harness plays. */
export const registerNode = (client: ApiClient) =>
  client.create(Node, {
    metadata: { name: PLAYED_NODE },
    status: { conditions: conditions(['Ready']) },
  });

/** Unless it is to be scheduled, the Pod has a GPU of the played Node from the start. */
export const podTemplate = (
  container: string,
  { isScheduled = false, restartPolicy = undefined, ports = undefined } = {},
) => ({
  spec: {
    restartPolicy,
    nodeName: isScheduled ? undefined : PLAYED_NODE,
    containers: [
      {
        name: container,
        image: 'example.com/trainer:1',
        ports,
        env: [{ name: 'EPOCHS', value: '10' }],
        resources: {
          requests: { cpu: '1', memory: '1Gi' },
          limits: isScheduled ? undefined : { [GPU]: 1 },
        },
      },
    ],
  },
});
