import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CAPACITY, Kubelet, nodesOf, SimulatedPod } from '@headway-k8s/cluster/internal';
import { ApiClient } from '@headway-k8s/core/internal';
import { Discovery } from '@headway-k8s/inspect';
import { Network, runCollector, runJobController } from '@headway-k8s/testing/internal';
import { World as Model } from '@headway-k8s/testing/internal';
import { admit } from './admission.js';
import { VirtualClock } from './clock.js';
import { underRbac } from './rbac.js';
import { runScheduler } from './scheduler.js';

const BY = 'test';
const CLUSTER_SCOPED = /^(Namespace|Node|CustomResourceDefinition|Validating.*|.*Class)$/;

/**
 * The simulator's model of Kubernetes, with the local cluster's own kubelet, all in this process.
 * It neither validates nor prunes objects, and has no quotas.
 */
export class VirtualCluster {
  readonly pods = 'simulated';
  readonly clock = new VirtualClock();
  readonly model = new Model(1, this.clock.timeline);
  readonly client = new ApiClient(this.connect(BY));
  readonly privateDirectory = mkdtempSync(join(tmpdir(), 'headway-virtual-'));
  /** By operator, its `{ rule, isUp }` for each webhook. */
  readonly webhooks = new Map();
  private readonly kubelet = new Kubelet({
    client: new ApiClient(this.connect('kubelet')),
    runtime: (context, script) => new SimulatedPod(context, script, Infinity),
    hostIP: '192.0.2.1',
    log: console,
  });

  async start(options) {
    const { model } = this;
    const { store } = model;
    model.isStormy = false;
    store.admit = (object, old) => admit(store, [...this.webhooks.values()].flat(), object, old);
    store.listeners.add(({ before, after: { kind, metadata } }) => {
      if (!before && kind === 'PersistentVolumeClaim')
        store.patch({ kind, metadata }, { status: { phase: 'Bound' } }, BY);
      if (before || kind !== 'Namespace') return;
      const { name } = metadata;
      const labels = { 'kubernetes.io/metadata.name': name };
      store.patch({ kind, metadata }, { metadata: { labels } }, BY);
      store.create('ServiceAccount', { metadata: { name: 'default', namespace: name } }, BY);
    });
    for (const crd of options.crds) store.create('CustomResourceDefinition', crd, BY);
    runCollector(model);
    runJobController(model);
    runScheduler(model);
    await this.kubelet.synced;
    for (const node of nodesOf(options)) await this.addNode(node);
    return this;
  }

  /** A transport to the model. Nothing more reaches a `host` that is dead. */
  connect(user: string, host = { isDead: false, after: this.clock.timeline.after }) {
    // A simulated container logs nothing.
    const logOf = () => ({ status: 200, text: '' });
    const network = new Network(this.model, user, host, {
      logOf,
      faultOdds: 0,
      refusedKinds: new Set(),
    });
    const { store } = this.model;
    // A watch ends with its CRD.
    store.listeners.add(({ after, isGone }) => {
      if (!isGone || after.kind !== 'CustomResourceDefinition') return;
      for (const watch of network.watches) if (!store.serves(watch.kind)) watch.drop();
    });
    return network;
  }

  /** What `inspect` would make of a connection. Of a `user`'s rules, only the verbs count. */
  inspect(user = undefined) {
    const allows = (verb, { namespace }) =>
      !user ||
      (namespace === user.namespace && user.rules.some(({ verbs }) => verbs.includes(verb)));
    const groups = this.model.store.resources.map(({ apiVersion, kind, plural }) => {
      const [version, name] = apiVersion.split('/').reverse();
      const crd = this.model.store.get('CustomResourceDefinition', { name: `${plural}.${name}` });
      const scope = crd?.spec.scope ?? (CLUSTER_SCOPED.test(kind) ? 'Cluster' : 'Namespaced');
      const resources = [{ resource: plural, responseKind: { kind }, scope }];
      return { metadata: { name }, versions: [{ version, resources }] };
    });
    return {
      client: this.client.through((network) => underRbac(network, this.model.server, allows)),
      discovery: new Discovery(groups),
      now: () => Date.now(),
      command: (...words) => [...words, '--kubeconfig=none'].join(' '),
    };
  }

  async addNode({ name, labels, taints, capacity: own }) {
    const { store, time } = this.model;
    const capacity = { ...CAPACITY, ...own };
    const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: time.stamp() }];
    const node = {
      metadata: {
        name,
        labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...labels },
      },
      spec: { taints },
      status: { capacity, allocatable: capacity, conditions },
    };
    store.create('Node', node, BY);
    await this.kubelet.adoptNode(name, capacity, false);
  }

  loseNode(name: string) {
    return this.kubelet.dropNode(name);
  }

  async stop() {
    this.clock.stop();
    rmSync(this.privateDirectory, { recursive: true });
  }
}
