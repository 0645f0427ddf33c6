import { appendFileSync, createWriteStream } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Namespace, Service, type Operator } from '@headway-k8s/core';
import { installationOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import type { Cluster, Program } from './cluster.js';
import { OWN_NAMESPACE } from './external/labelling-client.js';
import { errorLineOf } from './host.js';
import { untilWebhooksApply } from './webhook-marker.js';

export interface OperatorOptions {
  /** The program that hands this operator and its arguments to `runOperator`. */
  readonly command: readonly [string, ...string[]];
  /** The operator's flags. `installOperator` sets its kubeconfig, namespace and addresses. */
  readonly args?: readonly string[];
  /**
   * Has the API server pass on the operator's aggregated APIs, such as the queue's visibility API.
   * While that operator is down, discovery is then incomplete and no namespace can be deleted.
   */
  readonly servesApis?: boolean;
}

export interface OperatorProcess extends Pick<Program, 'pid' | 'exited' | 'kill'> {
  /** Both URLs are on the cluster's network. */
  readonly healthUrl: string;
  readonly metricsUrl: string;
}

export interface InstalledOperator {
  /** The log file that every process of this operator appends to. */
  readonly logFile: string;
  /**
   * Resolves once the process is ready, and the API server calls its webhooks. A `spare` process
   * receives no such calls.
   */
  start(options?: {
    readonly args?: readonly string[];
    readonly spare?: boolean;
  }): Promise<OperatorProcess>;
}

const READY_WITHIN_MS = 60_000;
const POLL_MS = 50;
/** Enough output to include a crash's error above its stack trace. */
const MAX_TAIL_LENGTH = 20_000;

/**
 * A script that polls readiness from the cluster's network, which in process mode this process
 * cannot reach.
 */
const AWAIT_READY = `
  const poll = () => require('node:http')
    .get(process.argv[1], (reply) => reply.statusCode === 200 ? process.exit(0) : (reply.resume(), setTimeout(poll, ${POLL_MS})))
    .on('error', () => setTimeout(poll, ${POLL_MS}));
  poll();
  setTimeout(() => process.exit(1), ${READY_WITHIN_MS});`;

/** Polls from this process, which saves a spawn when the cluster uses the host's network. */
async function isReadyInTime(url: string, signal: AbortSignal): Promise<boolean> {
  const end = Date.now() + READY_WITHIN_MS;
  while (Date.now() < end && !signal.aborted) {
    const status = await new Promise((resolve) => {
      get(url, { agent: false, signal, timeout: READY_WITHIN_MS }, (reply) =>
        resolve(reply.resume().statusCode),
      )
        .on('error', resolve)
        .on('timeout', resolve);
    });
    if (status === 200) return true;
    await sleep(POLL_MS);
  }
  return false;
}

function probe(cluster: Cluster, url: string, signal: AbortSignal): Promise<boolean> {
  if (cluster.pods !== 'process') return isReadyInTime(url, signal);
  const program = cluster.spawn(process.execPath, ['-e', AWAIT_READY, url]);
  signal.addEventListener('abort', () => program.kill('SIGKILL'));
  return program.exited.then((code) => code === 0);
}

/** Waits for the program to be ready. If it does not become ready, kills it and returns why. */
export async function whyNotReady(
  cluster: Cluster,
  program: Program,
  healthUrl: string,
  path = '/readyz',
): Promise<string | undefined> {
  const aborter = new AbortController();
  const late = `was not ready within ${READY_WITHIN_MS / 1000} s`;
  const failure = await Promise.race([
    program.exited.then((code) => `ended with exit code ${code} before it was ready`),
    probe(cluster, healthUrl + path, aborter.signal).then((isReady) =>
      isReady ? undefined : late,
    ),
  ]);
  if (failure) {
    aborter.abort();
    program.kill('SIGKILL');
  }
  return failure;
}

/** Gives an operator the ServiceAccount, roles and webhook configurations that it declares. */
export async function installOperator(
  cluster: Cluster,
  operator: Operator,
  options: OperatorOptions,
): Promise<InstalledOperator> {
  const freeAddress = async (): Promise<string> => `127.0.0.1:${await cluster.freePort()}`;
  const [command, ...leading] = options.command;
  const service = { name: `headway-${operator.name}-operator`, namespace: OWN_NAMESPACE };
  const args = [
    ...(options.servesApis ? [`--webhook-service-name=${service.name}`] : []),
    `--own-namespace=${OWN_NAMESPACE}`,
    '--metrics-secure=false',
    ...(options.args ?? []),
  ];
  const webhookPort = await cluster.freePort();
  const webhookAddress = `127.0.0.1:${webhookPort}`;

  const url = new URL(`https://${await cluster.expose(webhookPort)}`);
  const { serviceAccount, access, webhooks } = await installationOf(operator, args, url.origin);
  const namespace = { kind: Namespace, manifest: { metadata: { name: serviceAccount.namespace } } };
  for (const { kind, manifest } of [namespace, ...access, ...webhooks]) {
    await cluster.client.apply(kind, manifest, { manager: 'headway' });
  }
  if (options.servesApis) {
    const spec = { type: 'ExternalName', externalName: url.hostname };
    const manifest = { metadata: service, spec };
    await cluster.client.apply(Service, manifest, { manager: 'headway' });
  }
  const kubeconfig = await cluster.kubeconfigFor(serviceAccount);
  const logFile = join(cluster.stateDirectory, 'logs', `${serviceAccount.name}.log`);
  appendFileSync(logFile, '');

  return {
    logFile,
    async start({ args: more = [], spare = false } = {}) {
      const health = await freeAddress();
      const metrics = await freeAddress();
      const program = cluster.spawn(command, [
        ...leading,
        `--kubeconfig=${kubeconfig}`,
        `--webhook-bind-address=${spare ? await freeAddress() : webhookAddress}`,
        `--health-probe-bind-address=${health}`,
        `--metrics-bind-address=${metrics}`,
        ...args,
        ...more,
      ]);
      const log = createWriteStream(logFile, { flags: 'a' }).on('error', () => undefined);
      let tail = '';
      for (const output of [program.stdout, program.stderr]) {
        output?.on('data', (chunk: Buffer) => {
          log.write(chunk);
          tail = (tail + chunk.toString()).slice(-MAX_TAIL_LENGTH);
        });
      }
      program.stderr?.on('close', () => log.end());

      const healthUrl = `http://${health}`;
      const failure = await whyNotReady(cluster, program, healthUrl);
      if (failure) {
        throw new UserError(
          `the ${operator.name} operator ${failure}: ${errorLineOf(tail)} (log: ${logFile})`,
        );
      }
      if (webhooks.length > 0) await untilWebhooksApply(cluster.client);
      const { pid, exited } = program;
      return {
        pid,
        exited,
        kill: (signal) => program.kill(signal),
        healthUrl,
        metricsUrl: `http://${metrics}/metrics`,
      };
    },
  };
}
