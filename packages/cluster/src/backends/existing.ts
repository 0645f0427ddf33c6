import { resolve } from 'node:path';
import { LOOPBACK } from '../network/ports.js';
import type { Provider } from './provider.js';
import { routeByAddress } from './routes.js';

export const existing: Provider = ({ kubeconfig = '', hostAddress = LOOPBACK }) =>
  Promise.resolve({ kubeconfig: resolve(kubeconfig), route: routeByAddress(hostAddress) });
