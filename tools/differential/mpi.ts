import { endLauncher, MPI_SAMPLES, mpiSuite, startMpiJob } from '../conformance/mpi/suite.js';
import { kindsOf, type Script, type Suite } from './suite.js';

const run: Script = async function* ({ world, namespace }, [written]) {
  const job = await startMpiJob(world, namespace, written);
  yield 'running';
  await endLauncher(world, job);
  yield 'ended';
};

export const mpi: Suite = {
  ...mpiSuite,
  peer: {},
  kinds: kindsOf('kubeflow.org/v2beta1', 'MPIJob'),
  scripts: Object.fromEntries(MPI_SAMPLES.map((file) => [file, run])),
  notCompared: {},
};
