// What real kubelets reported, replayed. HEADWAY_KUBELET_RECORDINGS names a folder with a subfolder for
// each recording, which holds `job.json`, `pods.json` and `events.json`.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { Job, Pod, podTrouble, progressing, withStallPolicy } from '@headway-k8s/core';
import { stallRecordOf, viewOf } from '@headway-k8s/core/internal';
import { Discovery } from '../cluster/discovery.js';
import { explain } from './explain.js';

const folder = process.env['HEADWAY_KUBELET_RECORDINGS'];

const CANNOT_RUN = /"pyhton": executable file not found/;
const PROBE = /LivenessProbeFailed\): Liveness probe failed/;
const OOM = /OOMKilled/;
const PULL = /^PodStarting.*began to pull/;
const LOST = /^NodeLost/;
const NO_ROOM = /OutOfcpu.*enough resource.*It has no log/;

/** The root cause that `why` gives for the recorded Pod, with its next step. Null if it is healthy. */
const CAUSES = {
  'js-cni-blip.after': /^PodUnschedulable|^PodNotScheduled/,
  'js-cni-blip.pulling': PULL,
  // A kubelet cannot stop a Pod in the middle of a pull.
  'js-cni-blip.retried': /^PodStuckTerminating/,
  'js-crash-loop': /^CrashLoop.*exit code/,
  'js-ephemeral': /Evicted.*ephemeral local storage/,
  'js-hostpath': /^VolumeMountFailed.*hostPath/,
  'js-late-secret.done': null,
  'js-late-secret.pulling': PULL,
  'js-liveness': PROBE,
  'js-missing-image': /^ImagePullFailed.*not found/,
  'js-oom': OOM,
  'js-oom-child': OOM,
  'js-oom.early': OOM,
  'js-outofcpu': NO_ROOM,
  'js-poststart': /FailedPostStartHook/,
  // Kubernetes itself has yet to miss the Node.
  'js-power-off.20s': null,
  'js-power-off.notready': LOST,
  'js-power-off.terminating': LOST,
  'js-readiness': /^PodNotReady.*Readiness probe failed/,
  'js-reboot': /rebooted/,
  'js-sandbox': /^PodSandboxFailed.*no runtime for/,
  'js-secret-env': /^SecretNotFound/,
  'js-secret-volume': /^SecretNotFound/,
  'js-slow-pull': PULL,
  'js-start-error': CANNOT_RUN,
  'js-start-error.early': CANNOT_RUN,
  'pt-configmap-env': /^ConfigMapNotFound/,
  'pt-configmap-volume': /^ConfigMapNotFound/,
  'pt-ephemeral-kill': /Evicted.*ephemeral local storage/,
  'pt-invalid-image': /^InvalidImageName/,
  'pt-liveness-loop': PROBE,
  'pt-liveness-loop.early': PROBE,
  'pt-liveness-loop.later': PROBE,
  'pt-nonroot': /^ContainerConfigError.*runAsNonRoot/,
  'pt-oom-loop': OOM,
  'pt-oom-loop.early': OOM,
  'pt-outofcpu': NO_ROOM,
  'pt-outofcpu-onfailure': NO_ROOM,
  'pt-power-off-onfailure.notready': LOST,
  'pt-power-off-onfailure.terminating': LOST,
  'pt-reboot': /rebooted/,
  'pt-start-error-loop': CANNOT_RUN,
  'pt-start-error-loop.early': CANNOT_RUN,
  'pt-two.init': /^PodStarting.*init container init-pytorch/,
};
/** In these the Pod is gone, so the cause must have been stored on the job. */
const OUTAGES = ['js-power-off', 'pt-power-off-onfailure'];

/** No Node was recorded, and it was off only where the recording's name says so. */
function load(name) {
  const read = (file) => JSON.parse(readFileSync(join(folder, name, `${file}.json`), 'utf8'));
  const [job, pods, events] = ['job', 'pods', 'events'].map(read);
  const status = /\.(notready|terminating)$/.test(name) ? 'Unknown' : 'True';
  const node = {
    kind: 'Node',
    metadata: { name: pods[0]?.spec.nodeName },
    status: { conditions: [{ type: 'Ready', status }] },
  };
  const times = JSON.stringify([pods.map((pod) => pod.status), events]).match(/20[\d-]+T[\d:.]+Z/g);
  // The certificate that every namespace is given was not recorded, nor the Secret that came late.
  const { namespace } = job.metadata;
  const unrecorded = [
    { kind: 'ConfigMap', metadata: { namespace, name: 'kube-root-ca.crt' } },
    { kind: 'Secret', metadata: { namespace, name: 'late' } },
  ];
  const objects = [...pods, ...events, node, ...unrecorded];
  return { job, pods, objects, now: Math.max(...times.map(Date.parse)) + 20_000 };
}

function connectionTo({ objects, now }, namespace) {
  const view = viewOf(objects);
  const resources = ['Pod', 'Node', 'Event', 'Secret', 'ConfigMap'].map((kind) => ({
    resource: `${kind.toLowerCase()}s`,
    responseKind: { kind },
    scope: kind === 'Node' ? 'Cluster' : 'Namespaced',
  }));
  const client = {
    get: async (kind, name) => view.get(kind, name),
    list: async (kind, { fields }) => ({ items: view.list(kind, { fields }) }),
    lines: () => [],
  };
  const discovery = new Discovery([{ versions: [{ version: 'v1', resources }] }]);
  return { client, discovery, namespace, now: () => now, command: (...words) => words.join(' ') };
}

/** The job, with what the stall policy stores once it has seen these Pods for a while. */
function supervised(job, { pods, objects, now }) {
  const controller = {
    kind: Job,
    decide: (_, view) => ({ outcome: podTrouble(view, pods) ?? progressing }),
    job: () => ({ phase: 'running', queue: 'main', pods: () => pods, suspend: () => [] }),
  };
  const build = () => ({ controllers: [controller] });
  const [policy] = withStallPolicy({ name: 'test', build }).build({ flags: {} }).controllers;
  const view = viewOf(objects, { now, watchedSince: 0 });
  const { reason, message } = podTrouble(view, pods) ?? {};
  const { uid, annotations } = job.metadata;
  const wait = JSON.stringify({ reason, message, since: new Date(now), uid });
  const withAnnotations = (more) => ({
    ...job,
    metadata: { ...job.metadata, annotations: { ...annotations, ...more } },
  });
  const [write] = policy.decide(withAnnotations({ 'waiting.headway.dev/test': wait }), view).writes;
  return withAnnotations(write?.patch.metadata.annotations);
}

(folder ? describe : describe.skip)("a real kubelet's reports", () => {
  test('are all listed here', () => {
    const listed = [...Object.keys(CAUSES), ...OUTAGES.map((name) => `${name}.back`)];
    expect(readdirSync(folder).sort()).toEqual(listed.sort());
  });

  test.each(Object.entries(CAUSES))('%s gives its cause', async (name, expected) => {
    const recording = load(name);
    const { name: pod, namespace } = recording.pods.at(-1).metadata;
    const target = { kind: Pod.kind, name: pod };
    const { causes } = await explain(connectionTo(recording, namespace), target);
    const told = causes.map(({ reason, message, next }) => `${reason}: ${message} ${next}`);
    expect(told).toEqual(expected ? [expect.stringMatching(expected)] : []);
  });

  test.each(OUTAGES)('%s names the lost Node once its Pod is gone', (name) => {
    const stages = ['notready', 'terminating', 'back'].map((stage) => load(`${name}.${stage}`));
    const [{ job }] = stages;
    const fresh = { ...job, metadata: { ...job.metadata, annotations: {} } };
    const { evidence } = stallRecordOf(stages.reduce(supervised, fresh));
    expect(evidence).toMatchObject({ reason: 'NodeLost', node: stages[0].pods[0].spec.nodeName });
  });
});
