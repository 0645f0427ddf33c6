import type { ChildProcess } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync, rmSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMap, ServiceAccount } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError, type ApiClient } from '@headway-k8s/core/runtime';
import type { Component } from '../cluster.js';
import { lastLines, runProgram } from '../host.js';
import { LOOPBACK } from '../network/ports.js';
import type { Settings } from '../supervisor-protocol.js';
import type { ChildProcesses } from './child-processes.js';
import { createCrds, isDiscovered } from './crds.js';
import { compact } from './etcd.js';
import { ETCD_PEER_SOCKET, ETCD_SOCKET, flagsOf } from './flags.js';

/**
 * The components' heaps are small here, so Go's default of 100 would collect garbage very often.
 */
const GOGC = process.env.GOGC ?? '300';
const POLL_MS = 50;
const READY_TIMEOUT_MS = 90_000;
const CONTROLLERS = ['kube-controller-manager', 'kube-scheduler'] as const;

export interface ControlPlaneHost {
  readonly settings: Settings;
  readonly client: ApiClient;
  readonly children: ChildProcesses;
  readonly isApiReady: () => Promise<boolean>;
  readonly onProgress: (step: string) => void;
  readonly onCrash: (cause: string) => void;
}

/** etcd, the API server, the controller manager and the scheduler. */
export class ControlPlane {
  private readonly running = new Map<Component, { child: ChildProcess; exited: Promise<number> }>();
  private etcdVersion = '';
  private restarts = Promise.resolve();

  constructor(private readonly host: ControlPlaneHost) {}

  /** Resolves once the API server serves every kind, CRDs included. */
  async startApi(): Promise<void> {
    const { settings, client, onProgress } = this.host;
    onProgress('Starting etcd and the API server');
    this.etcdVersion = await runProgram(settings.binaries.etcd, ['--version']);
    this.launch('etcd');
    await this.waitFor('etcd', () => existsSync(join(settings.privateDirectory, ETCD_SOCKET)));
    await this.startApiServer();

    if (settings.crds.length === 0) return;
    onProgress(`Installing ${settings.crds.length} CRD${settings.crds.length === 1 ? '' : 's'}`);
    for (const crd of await createCrds(client, settings.crds)) {
      await this.waitFor('kube-apiserver', () => isDiscovered(client, crd));
    }
  }

  /** Resolves once Pods can be made in the namespace `default`. */
  async startControllers(): Promise<void> {
    const { client, onProgress } = this.host;
    onProgress('Starting the controller manager and the scheduler');
    for (const component of CONTROLLERS) this.launch(component);
    await this.waitFor(
      'kube-controller-manager',
      async () =>
        (await client.get(ServiceAccount, { namespace: 'default', name: 'default' })) &&
        (await client.get(ConfigMap, { namespace: 'default', name: 'kube-root-ca.crt' })),
    );
  }

  /**
   * The controllers restart too. Otherwise each outage would double their backoff, up to a minute.
   */
  restartApiServer(downForMs: number): Promise<void> {
    return this.restart([...CONTROLLERS, 'kube-apiserver'], downForMs, async () => {
      await this.startApiServer();
      for (const component of CONTROLLERS) this.launch(component);
    });
  }

  restartEtcd(downForMs: number): Promise<void> {
    const { privateDirectory } = this.host.settings;
    const socket = join(privateDirectory, ETCD_SOCKET);
    return this.restart(['etcd'], downForMs, async () => {
      // A killed etcd leaves its sockets behind, and a new etcd cannot listen until they are
      // removed.
      for (const left of [socket, join(privateDirectory, ETCD_PEER_SOCKET)]) rmSync(left);
      this.launch('etcd');
      await this.waitFor('etcd', () => compact(socket).then(() => true));
      await this.waitFor('kube-apiserver', () => this.host.isApiReady());
    });
  }

  private restart(components: Component[], downForMs: number, start: () => Promise<void>) {
    const restart = async () => {
      for (const component of components) {
        const old = this.running.get(component);
        this.running.delete(component);
        old?.child.kill('SIGKILL');
        await old?.exited;
      }
      await sleep(downForMs);
      await start();
    };
    return (this.restarts = this.restarts.then(restart, restart));
  }

  private async startApiServer(): Promise<void> {
    this.launch('kube-apiserver');
    await this.waitFor('kube-apiserver', () => this.host.isApiReady());
  }

  private launch(component: Component): void {
    const { settings, children, onCrash } = this.host;
    const log = openSync(this.logOf(component), 'a', 0o600);
    const flags = flagsOf(component, settings, this.etcdVersion);
    const started = children.spawn(settings.binaries[component], flags, {
      cwd: settings.privateDirectory,
      stdio: ['ignore', log, log],
      // The user's proxy settings and ETCD_* variables are not meant for this cluster.
      env: { PATH: process.env.PATH, GOMAXPROCS: process.env.GOMAXPROCS, GOGC },
    });
    closeSync(log);
    this.running.set(component, started);
    void started.exited.then((code) => {
      if (this.running.get(component) !== started) return;
      onCrash(`${component} ended with exit code ${code}. ${this.logTail(component)}`);
    });
  }

  private async waitFor(component: Component, isDone: () => unknown): Promise<void> {
    let failure = '';
    for (const end = Date.now() + READY_TIMEOUT_MS; Date.now() < end; await sleep(POLL_MS, true)) {
      try {
        if (await isDone()) return;
      } catch (error) {
        if (error instanceof UserError) throw error;
        failure = ` (${messageOf(error)})`;
      }
    }
    const late = `${component} was not ready in ${READY_TIMEOUT_MS / 1000} s${failure}.`;
    throw new UserError(`${late} ${this.logTail(component)}`);
  }

  private logTail(component: Component): string {
    const log = readFileSync(this.logOf(component), 'utf8');
    // After a bad flag the log ends in pages of usage text, so look for the error above them.
    const refusal = log.match(/^(Error: |flag provided but not defined).*/gm)?.at(-1);
    return `Its log ends: ${(refusal ?? lastLines(log, 1)).slice(0, 500)}`;
  }

  private logOf(component: Component): string {
    return join(this.host.settings.logDirectory, `${component}.log`);
  }
}

const READYZ_TIMEOUT_MS = 5000;

/** Asks `/readyz`, which answers in plain text and needs no credentials. */
export function isApiReady(port: number, authority: string): Promise<boolean> {
  const request = { host: LOOPBACK, port, path: '/readyz', ca: authority };
  return new Promise((resolve, reject) => {
    get({ ...request, signal: AbortSignal.timeout(READYZ_TIMEOUT_MS) }, (response) => {
      response.on('error', reject).resume();
      resolve(response.statusCode === 200);
    }).on('error', reject);
  });
}
