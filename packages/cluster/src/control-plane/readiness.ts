import { get } from 'node:https';
import { LOOPBACK } from '../network/ports.js';

const TIMEOUT_MS = 5000;

/** Asks `/readyz`, which answers in plain text and needs no credentials. */
export function isApiReady(port: number, authority: string): Promise<boolean> {
  const request = { host: LOOPBACK, port, path: '/readyz', ca: authority };
  return new Promise((resolve, reject) => {
    get({ ...request, signal: AbortSignal.timeout(TIMEOUT_MS) }, (response) => {
      response.on('error', reject).resume();
      resolve(response.statusCode === 200);
    }).on('error', reject);
  });
}
