import { readFileSync } from 'node:fs';
import { installOperator, type LocalCluster } from '@headway-k8s/cluster';
import { startFaultProxy, type FaultProxy } from '@headway-k8s/testing/internal';
import { parse } from 'yaml';
import {
  shippedOperator,
  TEST_FLAGS,
  type ShippedName,
} from '../../e2e/harness/operator-under-test.js';
import { until } from './patience.js';
import { Replica } from './replica.js';

export const OPERATORS = ['jobset', 'training', 'ray', 'queue'] as const;
export const OWN_NAMESPACE = 'headway-system';

// By way of the parent folder, which the soak's bundle shares.
const INSIDE = new URL('../soak/inside.js', import.meta.url).href;

export function proxyFor({ kubeconfig }: LocalCluster) {
  const [{ cluster }] = parse(readFileSync(kubeconfig, 'utf8')).clusters;
  return startFaultProxy({
    port: Number(new URL(cluster.server).port),
    authority: Buffer.from(cluster['certificate-authority-data'], 'base64').toString(),
  });
}

/** The shipped operators, each as a leader and a standby. */
export class Fleet {
  readonly replicas: Replica[] = [];
  private readonly logFiles: string[] = [];

  constructor(
    private readonly cluster: LocalCluster,
    private readonly proxy: FaultProxy,
    private readonly complain: (violation: string) => void,
  ) {}

  async start(flags: Partial<Record<ShippedName, string[]>>) {
    const { cluster, proxy, complain } = this;
    for (const name of OPERATORS) {
      const { operator, script } = shippedOperator(name);
      const installed = await installOperator(cluster, operator, {
        command: [process.execPath, '--expose-gc', `--import=${INSIDE}`, script],
        args: [...TEST_FLAGS, ...(flags[name] ?? [])],
      });
      this.logFiles.push(installed.logFile);
      const account = { namespace: OWN_NAMESPACE, name: `headway-${name}-operator` };
      const post = { cluster, proxy, installed, account, complain };
      this.replicas.push(new Replica(name, 0, post), new Replica(name, 1, post));
    }
    await Promise.all(this.replicas.map((replica) => replica.start()));
  }

  named(name: string) {
    return this.replicas.find((replica) => replica.name === name)!;
  }

  leaderOf(operator: string, { besides }: { besides?: Replica } = {}): Promise<Replica> {
    const candidates = this.replicas.filter((one) => one.operator === operator && one !== besides);
    return until(`${operator} has a leader`, async () => {
      for (const replica of candidates) if ((await replica.scrape())?.isLeading) return replica;
    });
  }

  /** A process that is killed takes its counter with it, so the logs are read as well. */
  missedWakeups() {
    const counted = this.replicas.flatMap((one) => one.missedWakeups).reduce((a, b) => a + b, 0);
    const logged = this.logFiles
      .flatMap((file) => readFileSync(file, 'utf8').split('\n'))
      .filter((line) => line.includes('missed wake-up'));
    return { count: Math.max(counted, logged.length), logged };
  }

  async stop() {
    await Promise.all(this.replicas.map((replica) => replica.end('SIGKILL')));
  }
}
