import type { MPIJob } from '@headway-k8s/api';
import type { DefaultedJob } from '../../spec/job.js';
import { hasGpu, KUBECTL_DIR, REMOTE_SHELL } from './pods.js';

const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
const lines = (all: readonly string[]) => all.map((line) => `${line}\n`).join('');

/** What `mpirun` and Horovod read. `running` names the workers that can take processes now. */
export function configFiles(
  job: DefaultedJob<MPIJob>,
  running: readonly string[],
): Record<string, string> {
  const { slotsPerWorker: slots = 1 } = job.spec;
  const mainContainer = job.spec.mainContainer || job.group('Worker')?.main?.name;
  const launcher = job.group('Launcher');
  const working = launcher && hasGpu(launcher) ? [job.nameOf('Launcher')] : [];
  const container = mainContainer ? ` --container ${quoted(mainContainer)}` : '';
  return {
    hostfile: lines([...working, ...job.namesOf('Worker')].map((host) => `${host} slots=${slots}`)),
    [REMOTE_SHELL]: lines([
      '#!/bin/sh',
      'pod=$1',
      'shift',
      `exec ${KUBECTL_DIR}/kubectl exec "$pod"${container} -- /bin/sh -c "$*"`,
    ]),
    'discover_hosts.sh': lines([
      '#!/bin/sh',
      ...[...working, ...running.toSorted()].map((host) => `echo ${host}:${slots}`),
    ]),
  };
}
