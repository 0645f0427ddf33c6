import { randomBytes } from 'node:crypto';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { crds as ourCrds } from '@headway-k8s/api';
import { startCluster, type ClusterOptions, type LocalCluster } from '@headway-k8s/cluster';
import { Event, Namespace, publishedWaits, ServiceAccount } from '@headway-k8s/core';
import type { Kind, KubeObject, ObjectName } from '@headway-k8s/core';
import { eventually, startScriptedDashboard, type ScriptedDashboard } from '@headway-k8s/testing';
import { chosenCluster, isLocal } from './backend.js';
import { untilCollectorKnowsCrds } from './collector.js';
import {
  OperatorUnderTest,
  shippedOperator,
  type OperatorProgram,
  type ShippedName,
} from './operator-under-test.js';

export interface WorldOptions extends Partial<ClusterOptions> {
  operators?: (ShippedName | OperatorProgram)[];
  /** More flags, by operator name. */
  args?: Record<string, string[]>;
}

/** A cluster with operators on it. By default it has their CRDs, and simulated Pods that run until scripted. */
export class World {
  /** Only a `localTest` may use what a `LocalCluster` adds to a `Cluster`. */
  cluster!: LocalCluster;
  /** Unless a test brings its own, the Ray operator asks this one, which follows simulated submitters. */
  private dashboard?: ScriptedDashboard;
  private readonly operators = new Map<string, OperatorUnderTest>();

  get client() {
    return this.cluster.client;
  }

  async start({ operators = [], args = {}, ...cluster }: WorldOptions) {
    this.cluster = (await startCluster({
      ...chosenCluster,
      pods: 'simulated',
      simulatedRunFor: 'forever',
      crds: ourCrds(operators.filter((one) => typeof one === 'string')),
      ...cluster,
    })) as LocalCluster;
    const programs = operators.map((one) => (typeof one === 'string' ? shippedOperator(one) : one));
    const installed = [];
    for (const program of programs)
      installed.push(await this.install(program, args[program.operator.name]));
    await Promise.all([
      ...installed.map((operator) => operator.start()),
      isLocal || untilCollectorKnowsCrds(this.client),
    ]);
  }

  async install(program: OperatorProgram, args: string[] = [], name = program.operator.name) {
    // A simulated Pod's address must never be dialled.
    if (program.operator.name === 'ray' && this.cluster.pods === 'simulated') {
      this.dashboard ??= await startScriptedDashboard({ follow: () => this.client });
      args = [`--dashboard-url=${this.dashboard.url}`, ...args];
    }
    const operator = await OperatorUnderTest.install(this.cluster, program, args);
    this.operators.set(name, operator);
    return operator;
  }

  /** Throws if any operator's audit found work that no wake-up had announced. */
  async stop() {
    if (!this.cluster) return;
    const lines = [...this.operators.values()].flatMap((operator) => operator.log().split('\n'));
    const keepIn = process.env['HEADWAY_TEST_LOGS'];
    if (keepIn) cpSync(join(this.cluster.stateDirectory, 'logs'), keepIn, { recursive: true });
    await this.cluster.stop().finally(() => this.dashboard?.close());
    const missed = lines.filter((line) => line.includes('missed wake-up'));
    if (missed.length > 0) throw new Error(`missed wake-ups:\n${missed.join('\n')}`);
  }

  operator(name: string) {
    const operator = this.operators.get(name);
    if (!operator) throw new Error(`no operator named ${name} was installed`);
    return operator;
  }

  /** A new namespace that can take Pods. */
  async namespace(labels: Record<string, string> = {}) {
    const name = `test-${randomBytes(4).toString('hex')}`;
    await this.client.create(Namespace, { metadata: { name, labels } });
    await eventually(() => this.read(ServiceAccount, { namespace: name, name: 'default' }));
    return name;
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

  async eventsOf({ metadata: { uid, namespace = 'default' } }: KubeObject) {
    return (await this.client.list(Event, { namespace, fields: { 'involvedObject.uid': uid } }))
      .items;
  }
}
