import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Cluster } from '@headway-k8s/cluster';
import { messageOf } from '@headway-k8s/core/internal';
import { shellWord } from '@headway-k8s/inspect';
import { catchInterruptions, Interrupted, whenAborted } from '../terminal/interruption.js';
import { Screen, type Say } from '../terminal/screen.js';
import { printable } from '../terminal/text.js';
import { DEMO_CLUSTER, startDemo } from './demo/demo.js';
import { detach, starter } from './detach.js';
import { withCluster, type ClusterChoice } from './with-cluster.js';

export interface UpOptions extends ClusterChoice {
  readonly stateDir: string;
  readonly detach?: boolean;
  readonly demo?: boolean;
}

/** `headway up`. Standard output gets only shell commands, so that it can be given to `eval`. */
export async function up(options: UpOptions, self: string): Promise<void> {
  const screen = new Screen(process.stderr);
  const interruptions = catchInterruptions();
  const { signal } = interruptions;
  const parent = starter(() => interruptions.abort(new Interrupted('SIGHUP')));

  if (options.detach && !parent) {
    process.stdout.write(await detach(self, screen.say, signal));
    screen.say(`To stop it: headway down --state-dir ${shellWord(options.stateDir)}`);
    return;
  }

  let record: ((text: string) => void) | undefined;
  const say: Say = (text, tone) => {
    (parent ?? screen).say(text, tone);
    record?.(text);
  };
  try {
    // An APIService that outlived this program would harm a cluster that others use.
    const choice = {
      ...options,
      ...(options.demo && DEMO_CLUSTER),
      servesApis: !options.kubeconfig,
      showsMetrics: !options.demo,
    };
    await withCluster(choice, { self, say, signal }, async (cluster) => {
      record = recorder(join(cluster.stateDirectory, 'logs/headway.log'));
      record(`The cluster is ready (process ${process.pid}).`);
      if (options.demo) await startDemo(cluster, { self, say, signal });
      if (parent) {
        parent.ready(exportsFor(cluster));
      } else {
        say('Point kubectl at it with these commands. Ctrl-C stops it.');
        process.stdout.write(exportsFor(cluster));
      }
      await whenAborted(signal);
    });
  } catch (error) {
    if (error instanceof Interrupted && record) {
      say('The cluster has stopped.');
      return;
    }
    record?.(messageOf(error));
    await parent?.fail(messageOf(error));
    throw error;
  }
}

function exportsFor({ kubeconfig, kubectl }: Cluster): string {
  const path = kubectl ? `export PATH=${shellWord(dirname(kubectl))}:"$PATH"\n` : '';
  return `export KUBECONFIG=${shellWord(kubeconfig)}\n${path}`;
}

function recorder(file: string): (text: string) => void {
  return (text) => {
    try {
      appendFileSync(file, `${new Date().toISOString()} ${printable(text)}\n`, { mode: 0o600 });
    } catch {
      // A folder that was removed, or a full disk, is no reason to stop a cluster.
    }
  };
}
