import { ServiceAccount } from '@headway-k8s/core';
import { clientFor, type Logger } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { createCrds, isDiscovered } from '../control-plane/crds.js';
import { runProgram } from '../host.js';
import { StateDirectory } from '../launcher/state-directory.js';
import type { GuestSettings } from '../supervisor-protocol.js';
import { accountKubeconfigs } from './account-kubeconfig.js';
import { marking, OWN_NAMESPACE } from './marks.js';
import { startSimulatedNodes } from './simulated-nodes.js';
import { sweep } from './sweep.js';
import { until } from './until.js';
import { claimCluster } from './vacancy.js';
import { startWebhook } from './webhook.js';

/** Our stay on a cluster whose control plane is not ours. */
export class Guest {
  readonly arrived: ReturnType<Guest['arrive']>;

  private readonly state: StateDirectory;
  /** Set once the cluster is ours to change. */
  private claimed?: ApiClient;
  private leaving?: Promise<void>;

  constructor(
    private readonly settings: GuestSettings,
    private readonly log: Logger,
  ) {
    this.state = new StateDirectory(settings.state.path, settings.state.isTemporary);
    this.arrived = this.arrive();
  }

  leave(): Promise<void> {
    return (this.leaving ??= this.undo());
  }

  /** For when the launcher died without asking us to leave. */
  async abandon(): Promise<void> {
    if (this.leaving) return this.leaving;
    await this.leave().finally(async () => {
      // A new cluster may have taken the folder meanwhile.
      if (!(await this.state.launcher())) await this.state.clear();
    });
  }

  private async arrive() {
    const { settings, log } = this;
    const { kubeconfig, visit, crds } = settings;
    const plain = await clientFor({ kubeconfig, userAgent: 'headway-local-node' });
    const client = visit ? marking(plain, visit) : plain;
    await claimCluster(client, crds);
    this.claimed = plain;

    await startWebhook(client, settings);
    // One by one, so that none is still on its way when a refusal has us clear up.
    const created = [];
    for (const crd of crds) created.push(...(await createCrds(client, [crd])));
    for (const crd of created) {
      await until(`The CRD ${crd.metadata.name} is not served`, () => isDiscovered(client, crd));
    }
    await until('The controller manager makes no ServiceAccounts', () =>
      client.get(ServiceAccount, { namespace: OWN_NAMESPACE, name: 'default' }),
    );
    return {
      client,
      privateDirectory: this.state.privateDirectory,
      kubeconfigWith: await accountKubeconfigs(kubeconfig),
      nodes: settings.nodes && (await startSimulatedNodes({ client, plain }, settings, log)),
    };
  }

  private async undo(): Promise<void> {
    await this.arrived.catch(() => undefined);
    const { visit, deletion } = this.settings;
    if (visit && this.claimed) await sweep(this.claimed, visit);
    if (deletion) await runProgram(deletion[0], deletion.slice(1));
  }
}
