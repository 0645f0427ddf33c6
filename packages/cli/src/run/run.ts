import { connect, UserError, type ApiClient } from '@headway-k8s/core/runtime';
import { catchInterruptions, whenAborted } from '../terminal/interruption.js';
import { withCluster, type ClusterChoice } from '../local/with-cluster.js';
import { readManifests } from '../manifests/read.js';
import { Screen } from '../terminal/screen.js';
import { startOrderOf, podModeOf } from './annotations.js';
import { neededOperators } from './needed-operators.js';
import { runJobs } from './run-jobs.js';

export interface RunOptions extends Omit<ClusterChoice, 'operators'> {
  readonly operators?: ClusterChoice['operators'];
}

/** `headway run`. True if every job succeeded. */
export async function run(
  files: readonly string[],
  options: RunOptions,
  self: string,
): Promise<boolean> {
  const objects = await readManifests(files);
  const startOrder = startOrderOf(objects);
  const pods = podModeOf(objects);
  const { kubeconfig, backend } = options;
  if (kubeconfig !== undefined && (backend === 'local' || backend === 'k3s')) {
    throw new UserError(`--kubeconfig needs the kind or existing backend, not ${backend}.`);
  }
  const given = kubeconfig === undefined ? undefined : await connect({ kubeconfig });
  const screen = new Screen(process.stdout);
  const { say } = screen;
  const { signal } = catchInterruptions();
  const runOn = (client: ApiClient, hasLogs = true) =>
    runJobs(client, objects, startOrder, { screen, signal, hasLogs });

  try {
    if (given) {
      if (pods)
        say(`The files ask for ${pods} Pods, but this cluster runs them its own way.`, 'waiting');
      signal.addEventListener('abort', () => say('Interrupted. The jobs stay on the cluster.'));
      return await Promise.race([whenAborted(signal), runOn(given)]);
    }
    if (process.env.KUBECONFIG && backend !== 'existing') {
      say('Using a throwaway cluster. To use the one in $KUBECONFIG, pass it with --kubeconfig.');
    }
    const operators = options.operators ?? neededOperators(objects, options.config !== undefined);
    const applied = objects.map(({ object }) => object);
    const choice = { ...options, operators, objects: applied, pods: options.pods ?? pods };
    return await withCluster(choice, { self, say, signal }, (cluster) =>
      // Only the local API server can reach a simulated Node.
      runOn(cluster.client, cluster.backend === 'local' || cluster.pods !== 'simulated'),
    );
  } finally {
    screen.setStatus([]);
  }
}
