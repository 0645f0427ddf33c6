import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import Type, { type Static } from 'typebox';
import { messageOf } from '../input/user-error.js';
import { withoutNulls } from '../objects/object.js';
import { schemaErrors } from '../objects/schema-errors.js';
import type { Clock } from '../time/clock.js';
import { withDeadline } from '../time/deadline.js';
import type { Cluster, Exec } from './kubeconfig-file.js';

const Status = Type.Partial(
  Type.Object({
    token: Type.String(),
    clientCertificateData: Type.String(),
    clientKeyData: Type.String(),
    expirationTimestamp: Type.String(),
  }),
);
export type ExecStatus = Static<typeof Status>;

const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';
/**
 * Long enough for a device-code login, and finite so that an operator recovers from a plugin that
 * hangs.
 */
const TIMEOUT_MS = 15 * 60_000;

function clusterInfo(cluster: Cluster, authority: Buffer | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': authority?.toString('base64'),
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'],
    config: cluster.extensions?.find(({ name }) => name === CLUSTER_EXTENSION)?.extension ?? null,
  };
}

function statusIn(output: string): ExecStatus | undefined {
  try {
    const { status } = withoutNulls(JSON.parse(output)) as { status: ExecStatus };
    const isUsable = status.token || (status.clientCertificateData && status.clientKeyData);
    return isUsable && schemaErrors(Status, status).length === 0 ? status : undefined;
  } catch {
    // Drop the parser's error, which would quote output that may hold a secret.
    return undefined;
  }
}

/** A kubeconfig's credential plugin. Its answer is kept until it expires, as a run may prompt. */
export class ExecPlugin {
  private status?: ExecStatus;

  constructor(
    private readonly exec: Exec,
    private readonly cluster: Cluster,
    private readonly clock: Clock,
  ) {}

  async credential(authority: Buffer | undefined, closed: AbortSignal): Promise<ExecStatus> {
    if (!this.status || Date.parse(this.status.expirationTimestamp ?? '') <= this.clock.now()) {
      this.status = await withDeadline(this.clock, TIMEOUT_MS, closed, (signal) =>
        this.run(authority, signal),
      );
    }
    return this.status;
  }

  private async run(authority: Buffer | undefined, signal: AbortSignal): Promise<ExecStatus> {
    const {
      apiVersion,
      command = '',
      args = [],
      env = [],
      installHint,
      interactiveMode,
    } = this.exec;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive)
      throw new Error(`${command} needs a terminal, as its interactiveMode is Always`);
    const cluster = this.exec.provideClusterInfo ? clusterInfo(this.cluster, authority) : undefined;
    const info = { kind: 'ExecCredential', apiVersion, spec: { cluster, interactive } };

    const child = spawn(command, args, {
      env: {
        ...process.env,
        ...Object.fromEntries(env.map(({ name = '', value = '' }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify(info),
      },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      signal,
    });
    const [output] = await Promise.all([text(child.stdout), once(child, 'exit')]).catch(
      (error: unknown) => {
        throw new Error(
          [`cannot run ${command}: ${messageOf(error)}`, installHint].filter(Boolean).join('. '),
        );
      },
    );
    if (child.exitCode !== 0)
      throw new Error(`${command} exited with ${String(child.exitCode ?? child.signalCode)}`);
    const status = statusIn(output);
    if (!status)
      throw new Error(`${command} printed no ExecCredential with a token or a certificate`);
    return status;
  }
}
