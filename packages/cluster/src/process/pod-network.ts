import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { lastLines, runProgram } from '../host.js';
import { ADDRESSES, BRIDGE_ADDRESS } from '../network/addresses.js';
import { TOOL_ENV } from './tools.js';

const BRIDGE = 'pods';
const { serviceRange } = ADDRESSES.process;

/** Runs `ip` commands in the network namespace of `pid`, or else in ours. */
async function ip(commands: readonly string[], pid?: number): Promise<void> {
  const options = { env: TOOL_ENV, input: `${commands.join('\n')}\n` };
  if (pid === undefined) await runProgram('ip', ['-batch', '-'], options);
  else await runProgram('nsenter', ['-t', String(pid), '-n', 'ip', '-batch', '-'], options);
}

/** Derives the MAC from the IP, so that no ARP entry goes stale when an IP is reused. */
function macOf(address: string): string {
  const bytes = address.split('.').map((part) => Number(part).toString(16).padStart(2, '0'));
  return ['02', '00', ...bytes].join(':');
}

/**
 * Creates the bridge. Neither it nor any Pod has a default route. Cluster IPs are local addresses
 * of this network namespace.
 */
export function createClusterNetwork(): Promise<void> {
  return ip([
    'link set lo up',
    `link add ${BRIDGE} address ${macOf(BRIDGE_ADDRESS)} type bridge`,
    `address add ${BRIDGE_ADDRESS}/16 dev ${BRIDGE}`,
    `link set ${BRIDGE} up`,
    `route add local ${serviceRange} dev lo`,
  ]);
}

export interface PodNetwork {
  /** The PID that holds the Pod's network, UTS and IPC namespaces, as a pause container does. */
  readonly pausePid: number;
  remove(): Promise<void>;
}

let links = 0;

export async function createPodNetwork(address: string, hostname: string): Promise<PodNetwork> {
  const hold = 'hostname "$1" && echo ready && exec cat >/dev/null';
  const pause = spawn(
    'unshare',
    ['--net', '--uts', '--ipc', '/bin/sh', '-c', hold, 'pod', hostname],
    {
      env: TOOL_ENV,
    },
  );
  const gone = new Promise((resolve) => pause.on('close', resolve).on('error', resolve));
  const remove = async () => {
    pause.kill('SIGKILL');
    await gone;
  };

  try {
    const stderr = text(pause.stderr);
    const isReady = await Promise.race([
      new Promise((resolve) => pause.stdout.once('data', () => resolve(true))),
      gone.then(() => false),
    ]);
    if (!isReady || !pause.pid) {
      throw new Error(`cannot make the Pod's namespaces: ${lastLines(await stderr, 2)}`);
    }

    const link = `pod${++links}`;
    await ip([
      `link add ${link} type veth peer name eth0 address ${macOf(address)} netns ${pause.pid}`,
      `link set ${link} master ${BRIDGE} up`,
    ]);
    await ip(
      [
        'link set lo up',
        `address add ${address}/16 dev eth0`,
        'link set eth0 up',
        `route add ${serviceRange} via ${BRIDGE_ADDRESS}`,
      ],
      pause.pid,
    );
    return { pausePid: pause.pid, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}
