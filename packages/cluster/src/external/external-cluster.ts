import { ServiceAccount } from '@headway-k8s/core';
import { clientFor, type Logger } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { createCrds, isDiscovered } from '../control-plane/crds.js';
import { runProgram } from '../host.js';
import { StateDirectory } from '../launcher/state-directory.js';
import type { ExternalSettings } from '../supervisor-protocol.js';
import { accountKubeconfigs } from './account-kubeconfig.js';
import { deleteRunObjects } from './cleanup.js';
import { labellingClient, OWN_NAMESPACE } from './labelling-client.js';
import { lockCluster } from './lock.js';
import { pollUntil } from './poll.js';
import { startSimulatedNodes } from './simulated-nodes.js';
import { startWebhook } from './webhook.js';

/** Sets up a k3s, kind or existing cluster for one run, and cleans up afterwards. */
export class ExternalCluster {
  readonly attached: ReturnType<ExternalCluster['attach']>;

  private readonly state: StateDirectory;
  /** Set once the cluster is locked. Until then, there is nothing to clean up. */
  private lockedClient?: ApiClient;
  private detaching?: Promise<void>;

  constructor(
    private readonly settings: ExternalSettings,
    private readonly log: Logger,
  ) {
    this.state = new StateDirectory(settings.state.path, settings.state.isTemporary);
    this.attached = this.attach();
  }

  detach(): Promise<void> {
    return (this.detaching ??= this.cleanUp());
  }

  /** Cleans up after a launcher that died without sending `detach`. */
  async detachAfterLauncherExit(): Promise<void> {
    if (this.detaching) return this.detaching;
    await this.detach().finally(async () => {
      // A new cluster may have taken over the state directory meanwhile.
      if (!(await this.state.launcher())) await this.state.clear();
    });
  }

  private async attach() {
    const { settings, log } = this;
    const { kubeconfig, runId, crds } = settings;
    const unlabelledClient = await clientFor({ kubeconfig, userAgent: 'headway-local-node' });
    const client = runId ? labellingClient(unlabelledClient, runId) : unlabelledClient;
    await lockCluster(client, crds);
    this.lockedClient = unlabelledClient;

    await startWebhook(client, settings);
    // Create the CRDs one by one, so that no request is in flight when a failure starts the
    // cleanup.
    const created = [];
    for (const crd of crds) created.push(...(await createCrds(client, [crd])));
    for (const crd of created) {
      await pollUntil(`The CRD ${crd.metadata.name} is not served`, () =>
        isDiscovered(client, crd),
      );
    }
    await pollUntil('The controller manager makes no ServiceAccounts', () =>
      client.get(ServiceAccount, { namespace: OWN_NAMESPACE, name: 'default' }),
    );
    return {
      client,
      privateDirectory: this.state.privateDirectory,
      kubeconfigWith: await accountKubeconfigs(kubeconfig),
      nodes:
        settings.nodes && (await startSimulatedNodes({ client, unlabelledClient }, settings, log)),
    };
  }

  private async cleanUp(): Promise<void> {
    await this.attached.catch(() => undefined);
    const { runId, deleteCommand } = this.settings;
    if (runId && this.lockedClient) await deleteRunObjects(this.lockedClient, runId);
    if (deleteCommand) await runProgram(deleteCommand[0], deleteCommand.slice(1));
  }
}
