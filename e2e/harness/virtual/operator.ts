import { apiVersionOf } from '@headway-k8s/core';
import { ApiClient, definitionOf, permissionsOf } from '@headway-k8s/core/internal';
import { readSettings, startOperator } from '@headway-k8s/core/internal';
import { instanceFor } from '@headway-k8s/testing/internal';
import { sumOfSeries, TEST_FLAGS } from '../operator-under-test.js';
import type { VirtualCluster } from './cluster.js';
import { reply, underRbac } from './rbac.js';

const FLAGS = [...TEST_FLAGS, '--leader-elect=false'];

const allowedBy = (store, permissions) => (verb, route) =>
  permissions.some(
    ({ kind, subresource, verbs, namespace = route.namespace }) =>
      verbs.includes(verb) &&
      subresource === route.subresource &&
      namespace === route.namespace &&
      store.resourceAt(apiVersionOf(kind), kind.plural)?.kind === route.kind,
  );

/** An operator's real runtime in this process, on a virtual cluster. */
export class VirtualOperator {
  process;
  instance;
  private readonly lines: string[] = [];

  constructor(
    private readonly cluster: VirtualCluster,
    private readonly operator,
    private readonly args: string[],
    private readonly dashboard,
  ) {}

  /** `args` come after those that it was installed with. */
  async start(args: string[] = []) {
    const { cluster, operator } = this;
    const { server } = cluster.model;
    const settings = await cluster.clock.pausedFor(() =>
      readSettings(definitionOf(operator), [...FLAGS, ...this.args, ...args]),
    );
    const served = instanceFor(operator, {
      ...settings,
      healthAddress: 'off',
      metricsAddress: 'off',
    });
    this.instance = served;
    const host = {
      isDead: false,
      after: (ms, callback) => cluster.clock.timeline.after(ms, () => host.isDead || callback()),
    };
    const network = cluster.connect(operator.name, host);
    const log = (level) => (message, fields) =>
      this.lines.push(JSON.stringify({ level, message, ...fields }));
    // The cluster calls the admission rules itself, so nothing listens on a port.
    const running = await startOperator(
      { ...served, admission: [], conversions: [] },
      {
        client: new ApiClient(
          underRbac(network, server, allowedBy(server.store, permissionsOf(served))),
        ),
        dial: (_, request) => this.dial(host, request),
        clock: { now: () => Date.now(), monotonic: () => performance.now(), after: host.after },
        random: cluster.model.dice.next,
        logger: { error: log('error'), warn: log('warn'), info: log('info'), debug() {} },
      },
    );
    this.process = { host, network, running };
    cluster.webhooks.set(
      this,
      served.admission.map((rule) => ({ rule, isUp: true })),
    );
  }

  /** As SIGKILL, whatever the signal. */
  async kill() {
    if (!this.process) return;
    this.process.host.isDead = true;
    this.process.network.close();
    this.process = undefined;
    for (const webhook of this.cluster.webhooks.get(this)) webhook.isUp = false;
  }

  async restart(args: string[] = []) {
    await this.kill();
    await this.start(args);
  }

  log() {
    return this.lines.join('\n');
  }

  async metric(name: string, labels: Record<string, string> = {}) {
    return sumOfSeries(await this.process.running.metrics.registry.metrics(), name, labels);
  }

  private dial(host, request) {
    return new Promise((resolve, reject) => {
      request.signal.addEventListener('abort', () => reject(new Error('aborted')));
      host.after(1, async () => {
        const { status, body } = await this.dashboard.respond(request);
        host.after(1, () => resolve(reply(status, body)));
      });
    });
  }
}
