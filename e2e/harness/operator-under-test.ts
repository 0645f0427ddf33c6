import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { installOperator } from '@headway-k8s/cluster';
import type { Cluster, InstalledOperator, OperatorProcess } from '@headway-k8s/cluster';
import type { Operator } from '@headway-k8s/core';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import { trainingOperator } from '@headway-k8s/training-operator';

const SHIPPED = {
  jobset: jobSetOperator,
  queue: queueOperator,
  ray: rayOperator,
  training: trainingOperator,
};
export type ShippedName = keyof typeof SHIPPED;

export interface OperatorProgram {
  operator: Operator;
  script: string;
  /** For Node itself. */
  nodeFlags?: string[];
  servesApis?: boolean;
}

export function shippedOperator(name: ShippedName): OperatorProgram {
  const manifest = createRequire(import.meta.url).resolve(
    `@headway-k8s/${name}-operator/package.json`,
  );
  const script = join(dirname(manifest), `dist/bin/headway-${name}-operator.js`);
  return { operator: SHIPPED[name], script };
}

/** A frequent audit is what finds missed wake-ups. */
export const TEST_FLAGS = ['--audit-interval=3s', '--wait-report-delay=1s'];

/** An operator as its own process, from its bundle, under the RBAC that it declares. */
export class OperatorUnderTest {
  process: OperatorProcess | undefined;

  private constructor(readonly installed: InstalledOperator) {}

  static async install(
    cluster: Cluster,
    { operator, script, nodeFlags = [], servesApis }: OperatorProgram,
    args: string[] = [],
  ) {
    const options = {
      command: [process.execPath, ...nodeFlags, script] as const,
      // Without a Lease, a restart need not wait for one.
      args: [...TEST_FLAGS, '--leader-elect=false', ...args],
      servesApis,
    };
    return new OperatorUnderTest(await installOperator(cluster, operator, options));
  }

  /** `args` come after those that it was installed with. */
  async start(args: string[] = []) {
    this.process = await this.installed.start({ args });
  }

  /** Gives the exit code. */
  async kill(signal: NodeJS.Signals = 'SIGKILL') {
    const { process } = this;
    this.process = undefined;
    process?.kill(signal);
    return process?.exited;
  }

  async restart(args: string[] = []) {
    await this.kill();
    await this.start(args);
  }

  /** Of all its processes so far. */
  log() {
    return readFileSync(this.installed.logFile, 'utf8');
  }

  /** The sum of the running process's series with this name and these labels. */
  metric(name: string, labels: Record<string, string> = {}) {
    return readMetric(this.process!, name, labels);
  }
}

export async function readMetric(
  { metricsUrl }: OperatorProcess,
  name: string,
  labels: Record<string, string> = {},
) {
  return sumOfSeries(await (await fetch(metricsUrl)).text(), name, labels);
}

export function sumOfSeries(text: string, name: string, labels: Record<string, string>) {
  return text
    .split('\n')
    .filter((line) => line.startsWith(`${name} `) || line.startsWith(`${name}{`))
    .filter((line) =>
      Object.entries(labels).every(([key, value]) => line.includes(`${key}="${value}"`)),
    )
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}
