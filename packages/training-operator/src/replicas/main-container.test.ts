import { expect, test } from '@jest/globals';
import { viewOf } from '@headway-k8s/core/internal';
import { configFiles } from '../frameworks/mpi/config-files.js';
import { frameworkOf, manifestContextOf, objectOf, settingsWith } from '../jobs.fixture.js';
import { trainingController } from '../lifecycle/controller.js';
import { readJob } from '../spec/read.js';
import { podManifest } from './manifests.js';

const DEFAULT = 'kubectl.kubernetes.io/default-container';
const types = { Launcher: 1, Worker: { more: [{ name: 'second', image: 'i' }] } };
const workerOf = (context) =>
  podManifest(context, { group: context.job.group('Worker'), index: 0 });

test.each([
  [{}, 'main'],
  [{ mainContainer: 'second' }, 'second'],
])('the ranks of an MPIJob with %j start in the container %s', (spec, name) => {
  const context = manifestContextOf('MPIJob', types, spec);
  expect(configFiles(context.job, [])['kubexec.sh']).toContain(`--container '${name}'`);
  const worker = workerOf(context);
  expect(worker.metadata.annotations[DEFAULT]).toBe(name);
  expect(
    worker.spec.containers.filter(({ command, volumeMounts }) => command ?? volumeMounts),
  ).toMatchObject([{ name }]);
});

test("they start in the default container that the workers' template names", () => {
  const object = objectOf('MPIJob', types);
  object.spec.mpiReplicaSpecs.Worker.template.metadata = { annotations: { [DEFAULT]: 'second' } };
  const { job } = readJob(frameworkOf('MPIJob'), object);
  expect(configFiles(job, [])['kubexec.sh']).toContain("--container 'second'");
});

test("an injected container is not an MPIJob's main one", () => {
  const controller = trainingController(frameworkOf('MPIJob'), settingsWith());
  const { isMain } = controller.job(objectOf('MPIJob', types), viewOf());
  const pod = {
    metadata: { labels: { 'training.kubeflow.org/replica-type': 'launcher' } },
    spec: { containers: [{ name: 'proxy' }, { name: 'main' }] },
  };
  expect([isMain('proxy', pod), isMain('main', pod)]).toEqual([false, true]);
});

test("PyTorch's init container takes the restrictions of the main container, wherever that is", () => {
  const main = { name: 'pytorch', image: 'i', securityContext: { runAsUser: 7 } };
  const context = manifestContextOf('PyTorchJob', {
    Master: 1,
    Worker: { name: 'proxy', more: [main] },
  });
  expect(workerOf(context).spec.initContainers[0].securityContext).toEqual({ runAsUser: 7 });
});
