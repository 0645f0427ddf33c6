import type { PodMode } from '../cluster.js';
import { LOOPBACK } from './ports.js';

export const BRIDGE_ADDRESS = '10.244.0.1';
export const CLUSTER_DOMAIN = 'cluster.local';

export interface Addresses {
  readonly node: string;
  readonly serviceRange: string;
  /** The cluster IP of the `kubernetes` Service. */
  readonly apiService: string;
}

export const ADDRESSES: Readonly<Record<PodMode, Addresses>> = {
  process: { node: BRIDGE_ADDRESS, serviceRange: '10.96.0.0/16', apiService: '10.96.0.1' },
  // Simulated mode uses the host's network, so cluster IPs are loopback: no traffic may leave.
  simulated: { node: LOOPBACK, serviceRange: '127.96.0.0/16', apiService: '127.96.0.1' },
};

const FIRST_HOST = 2;
const HOSTS = 2 ** 16 - 1 - FIRST_HOST;

/** Allocates a /16 round-robin, so that a freed address is reused as late as possible. */
export class PodAddresses {
  private readonly taken = new Set<string>();
  private next = 0;

  constructor(private readonly network = '10.244') {}

  take(): string {
    if (this.taken.size === HOSTS) throw new Error('every Pod address is in use');
    for (;;) {
      const host = FIRST_HOST + (this.next++ % HOSTS);
      const address = `${this.network}.${host >> 8}.${host & 255}`;
      if (this.taken.has(address)) continue;
      this.taken.add(address);
      return address;
    }
  }

  free(address: string): void {
    this.taken.delete(address);
  }
}
