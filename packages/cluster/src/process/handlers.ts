import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Container } from '@headway-k8s/core';
import type { Probe } from '../node/probes.js';
import type { ContainerProcess } from './container-process.js';

type Hook = NonNullable<NonNullable<Container['lifecycle']>['preStop']>;

export interface Target {
  readonly container: Container;
  readonly podIP: string;
  readonly process: Pick<ContainerProcess, 'exec'>;
}

/** Runs the handler of a probe or a lifecycle hook, and throws if it fails. */
export async function runHandler(action: Probe & Hook, target: Target, signal: AbortSignal) {
  const { exec, httpGet, tcpSocket } = action;
  if (exec) {
    const { code, output } = await target.process.exec(exec.command ?? [], signal);
    if (code !== 0) throw new Error(output.trim());
  } else if (httpGet) {
    const status = await get(httpGet, target, signal);
    if (status < 200 || status >= 400)
      throw new Error(`HTTP probe failed with statuscode: ${status}`);
  } else if (tcpSocket) {
    const socket = connect(portOf(tcpSocket.port, target), tcpSocket.host || target.podIP);
    await once(socket, 'connect', { signal }).finally(() => socket.destroy());
  } else if (action.sleep) {
    await sleep(action.sleep.seconds * 1000, undefined, { signal });
  }
}

function get(action: NonNullable<Probe['httpGet']>, target: Target, signal: AbortSignal) {
  const { scheme, host, port, path = '/', httpHeaders = [] } = action;
  const options = {
    host: host || target.podIP,
    port: portOf(port, target),
    path: (path.startsWith('/') ? path : `/${path}`).replace(/[^!-~]+/g, encodeURI),
    headers: {
      'User-Agent': 'kube-probe/headway',
      ...Object.fromEntries(httpHeaders.map(({ name, value }) => [name, value])),
    },
    agent: false,
    // A kubelet does not verify a probed server either.
    rejectUnauthorized: false,
    signal,
  };
  return new Promise<number>((resolve, reject) => {
    (scheme === 'HTTPS' ? https : http)
      .get(options, (response) => {
        resolve(response.statusCode ?? 0);
        response.on('error', () => undefined).resume();
      })
      .on('error', reject);
  });
}

function portOf(port: number | string, { container }: Target): number {
  if (typeof port === 'number') return port;
  const named = container.ports?.find(({ name }) => name === port);
  if (!named) throw new Error(`the container has no port named "${port}"`);
  return named.containerPort;
}
