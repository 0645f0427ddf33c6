import { connect, type ApiClient } from '@headway-k8s/core/runtime';
import { catchInterruptions, whenAborted } from '../interruption.js';
import { withLocalCluster, type ClusterChoice } from '../local/local-cluster.js';
import { readManifests } from '../manifests/read.js';
import { Screen } from '../terminal/screen.js';
import { cuesOf, podModeOf } from './directions.js';
import { neededOperators } from './needed-operators.js';
import { runJobs } from './run-jobs.js';

export interface RunOptions extends Omit<ClusterChoice, 'operators'> {
  readonly operators?: ClusterChoice['operators'];
  readonly kubeconfig?: string;
}

/** `headway run`. True if every job succeeded. */
export async function run(
  files: readonly string[],
  options: RunOptions,
  self: string,
): Promise<boolean> {
  const objects = await readManifests(files);
  const [cues, pods] = [cuesOf(objects), podModeOf(objects)];
  const { kubeconfig } = options;
  const given = kubeconfig === undefined ? undefined : await connect({ kubeconfig });
  const screen = new Screen(process.stdout);
  const { say } = screen;
  const { signal } = catchInterruptions();
  const runOn = (client: ApiClient) => runJobs(client, objects, cues, screen, signal);

  try {
    if (given) {
      if (pods)
        say(`The files ask for ${pods} Pods, but this cluster runs them its own way.`, 'waiting');
      signal.addEventListener('abort', () => say('Interrupted. The jobs stay on the cluster.'));
      return await Promise.race([whenAborted(signal), runOn(given)]);
    }
    if (process.env.KUBECONFIG) {
      say('Using a throwaway cluster. To use the one in $KUBECONFIG, pass it with --kubeconfig.');
    }
    const operators = options.operators ?? neededOperators(objects);
    const choice = { ...options, operators, pods: options.pods ?? pods };
    return await withLocalCluster(choice, { self, say, signal }, ({ client }) => runOn(client));
  } finally {
    screen.setStatus([]);
  }
}
