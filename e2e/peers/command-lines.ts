import type { PeerName } from './release.js';

/** What one process of a peer is given. */
export interface Placement {
  readonly namespace: string;
  readonly leaderElection: boolean;
  readonly health: string;
  readonly metrics: string;
  readonly webhookPort: number;
  readonly certificates: string;
}

interface CommandLine {
  readonly args?: string[];
  readonly env?: Record<string, string>;
  /** Laid over the Configuration file in the peer's release. */
  readonly configuration?: object;
  /** What answers once it is ready, if no flag sets that address. */
  readonly readyAt?: { readonly address: string; readonly path: string };
}

const configurationFor = (at: Placement) => ({
  health: { healthProbeBindAddress: at.health },
  metrics: { bindAddress: at.metrics },
  webhook: { host: '127.0.0.1', port: at.webhookPort, certDir: at.certificates },
  leaderElection: { leaderElect: at.leaderElection, resourceNamespace: at.namespace },
});

export const COMMAND_LINES: Record<PeerName, (at: Placement) => CommandLine> = {
  jobset: (at) => ({ configuration: configurationFor(at) }),

  lws: (at) => ({ configuration: configurationFor(at) }),

  // It always elects a leader, and its health server listens on every address.
  mpi: (at) => ({
    args: [`--lock-namespace=${at.namespace}`],
    readyAt: { address: '127.0.0.1:8080', path: '/healthz' },
  }),

  queue: (at) => ({
    configuration: {
      ...configurationFor(at),
      namespace: at.namespace,
      // Its server would listen on every address.
      featureGates: { VisibilityOnDemand: false },
    },
  }),

  ray: (at) => ({
    args: [
      `--health-probe-bind-address=${at.health}`,
      `--metrics-addr=${at.metrics}`,
      `--enable-leader-election=${at.leaderElection}`,
      `--leader-election-namespace=${at.namespace}`,
    ],
  }),

  trainer(at) {
    // Its file has no field for the certificates' folder, which is under TMPDIR.
    const webhook = { host: '127.0.0.1', port: at.webhookPort };
    return { configuration: { ...configurationFor(at), webhook } };
  },
  training: (at) => {
    if (at.leaderElection)
      throw new Error('the training peer can elect a leader only from inside a Pod');
    return {
      args: [
        `--health-probe-bind-address=${at.health}`,
        `--metrics-bind-address=${at.metrics}`,
        // No flag narrows this one to loopback.
        `--webhook-server-port=${at.webhookPort}`,
      ],
      env: { MY_POD_NAMESPACE: at.namespace },
    };
  },
};
