import { randomBytes } from 'node:crypto';
import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { crds as ourCrds } from '@headway-k8s/api';
import { startCluster, type ClusterOptions, type LocalCluster } from '@headway-k8s/cluster';
import { Event, Namespace, publishedWaits, ServiceAccount } from '@headway-k8s/core';
import type { Kind, KubeObject, ObjectName } from '@headway-k8s/core';
import { eventually, startScriptedDashboard, type ScriptedDashboard } from '@headway-k8s/testing';
import { chosenCluster, imageTag, isLocal } from './backend.js';
import { untilCollectorKnowsCrds } from './collector.js';
import { OperatorFromChart } from './operator-from-chart.js';
import {
  OperatorUnderTest,
  shippedOperator,
  type OperatorProgram,
  type ShippedName,
} from './operator-under-test.js';
import { run } from './run.js';

export interface WorldOptions extends Partial<ClusterOptions> {
  operators?: (ShippedName | OperatorProgram)[];
  /** More flags, by operator name. */
  args?: Record<string, string[]> | ((world: World) => Record<string, string[]>);
  /** Starts something that runs as long as the world does, and gives the way to stop it. */
  beside?: (world: World) => () => unknown;
  /** Keeps the operators on this machine even with `--images`, for tests that reach into them. */
  onHost?: boolean;
  /** Whether the Ray dashboard follows simulated submitters, which costs a list of Pods for each call. */
  followsSubmitters?: boolean;
}

/** A cluster with operators on it. By default it has their CRDs, and simulated Pods that run until scripted. */
export class World {
  /** Only a `localTest` may use what a `LocalCluster` adds to a `Cluster`. */
  cluster!: LocalCluster;
  /** Unless a test brings its own, the Ray operator asks this one. */
  dashboard!: ScriptedDashboard;
  /** For operators that bring none of their own. */
  nodeFlags: string[] = [];
  readonly isVirtual: boolean = false;
  private stopBeside?: () => unknown;
  private readonly operators = new Map<string, OperatorUnderTest | OperatorFromChart>();

  get client() {
    return this.cluster.client;
  }

  async start({
    operators = [],
    args: given = {},
    beside,
    onHost = false,
    followsSubmitters = true,
    ...cluster
  }: WorldOptions) {
    const follow = followsSubmitters ? () => this.client : undefined;
    this.dashboard = await startScriptedDashboard({ follow });
    this.operators.clear();
    this.cluster = (await this.startCluster({
      pods: 'simulated',
      simulatedRunFor: 'forever',
      crds: ourCrds(operators.filter((one) => typeof one === 'string')),
      ...cluster,
    })) as LocalCluster;
    const args = typeof given === 'function' ? given(this) : given;
    const installed = [];
    for (const one of operators) {
      if (typeof one !== 'string') installed.push(await this.install(one, args[one.operator.name]));
      else if (imageTag && !onHost) installed.push(await this.installChart(one, args[one]));
      else installed.push(await this.install(shippedOperator(one), args[one]));
    }
    await Promise.all([
      ...installed.map((operator) => operator.start()),
      isLocal || untilCollectorKnowsCrds(this.client),
    ]);
    this.stopBeside = beside?.(this);
  }

  async install(program: OperatorProgram, args: string[] = [], name = program.operator.name) {
    args = [...this.dashboardFlags(program.operator.name), ...args];
    const operator = await this.installProgram(program, args);
    this.operators.set(name, operator);
    return operator;
  }

  protected startCluster(options: ClusterOptions) {
    return startCluster({ ...chosenCluster, ...options });
  }

  protected installProgram(program: OperatorProgram, args: string[]) {
    return OperatorUnderTest.install(this.cluster, { nodeFlags: this.nodeFlags, ...program }, args);
  }

  private async installChart(name: ShippedName, args: string[] = []) {
    args = [...this.dashboardFlags(name), ...args];
    const operator = new OperatorFromChart(this.cluster, name, imageTag, args);
    this.operators.set(name, operator);
    return operator;
  }

  /** A simulated Pod's address must never be dialled. */
  private dashboardFlags(operator: string) {
    if (operator !== 'ray' || this.cluster.pods !== 'simulated') return [];
    return [`--dashboard-url=${this.dashboard.url}`];
  }

  /** Throws if any operator's audit found work that no wake-up had announced. */
  async stop() {
    if (!this.cluster) return this.dashboard?.close();
    await this.stopBeside?.();
    const charts = [...this.operators.values()].filter((one) => one instanceof OperatorFromChart);
    const ends = await Promise.allSettled(charts.map((operator) => operator.kill()));
    const lines = [...this.operators.values()].flatMap((operator) => operator.log().split('\n'));
    const keepIn = process.env['HEADWAY_TEST_LOGS'];
    if (keepIn && !this.isVirtual) {
      const { stateDirectory } = this.cluster;
      cpSync(join(stateDirectory, 'logs'), join(keepIn, basename(stateDirectory)), {
        recursive: true,
      });
    }
    await this.cluster.stop().finally(() => this.dashboard.close());
    for (const end of ends) if (end.status === 'rejected') throw end.reason;
    const missed = lines.filter((line) => line.includes('missed wake-up'));
    if (missed.length > 0) throw new Error(`missed wake-ups:\n${missed.join('\n')}`);
  }

  operator(name: string) {
    const operator = this.operators.get(name);
    if (!operator) throw new Error(`no operator named ${name} was installed`);
    return operator;
  }

  /** A new namespace that can take Pods. */
  async namespace(
    labels: Record<string, string> = {},
    name = `test-${randomBytes(4).toString('hex')}`,
  ) {
    await this.client.create(Namespace, { metadata: { name, labels } });
    await eventually(() => this.read(ServiceAccount, { namespace: name, name: 'default' }));
    return name;
  }

  /** What kubectl prints. */
  kubectl(...args: string[]) {
    const { kubectl, kubeconfig, stateDirectory } = this.cluster;
    const flags = ['--kubeconfig', kubeconfig, '--cache-dir', join(stateDirectory, 'cache')];
    return run(kubectl, [...flags, ...args]);
  }

  /** Throws if it does not exist. */
  async read<T extends KubeObject>(kind: Kind<T>, name: ObjectName) {
    const object = await this.client.get(kind, name);
    if (!object) throw new Error(`${kind.kind} ${name.name} does not exist`);
    return object;
  }

  /** The wait that an operator has published on an object, if any. */
  async waitOf(kind: Kind, name: ObjectName, operator: string) {
    return publishedWaits(await this.read(kind, name)).find((wait) => wait.operator === operator);
  }

  /** Waits until an operator publishes this reason, with these words in its message. Gives the wait. */
  untilWaiting(
    kind: Kind,
    name: ObjectName,
    operator: string,
    reason: string,
    words: string | RegExp = '',
  ) {
    return eventually(async () => {
      const wait = await this.waitOf(kind, name, operator);
      const hasWords =
        typeof words === 'string' ? wait?.message.includes(words) : words.test(wait?.message);
      if (wait?.reason === reason && hasWords) return wait;
      throw new Error(
        `${kind.kind} ${name.name} should wait as ${reason} (${words}), not ${JSON.stringify(wait)}`,
      );
    });
  }

  async eventsOf({ metadata: { uid, namespace = 'default' } }: KubeObject) {
    return (await this.client.list(Event, { namespace, fields: { 'involvedObject.uid': uid } }))
      .items;
  }
}
