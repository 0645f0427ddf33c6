// What the sources for Ray's job API and for its Serve API share.
import { stringifyJson, type OutsideCall } from '@headway-k8s/core';
import type { DashboardReply } from './replies.js';

export interface DashboardAddress {
  /** The dashboard: a URL, or a path on the API server. */
  readonly base: string;
  /** The RayCluster's UID. */
  readonly cluster: string;
  readonly token?: string;
}

export interface DashboardTiming {
  readonly intervalMs: number;
  readonly timeoutMs: number;
}

interface DashboardRequest {
  readonly path: string;
  readonly method: 'GET' | 'POST' | 'PUT';
  readonly body?: object;
  readonly longestReply: number;
}

/** A shorter token is not redacted, as it could match the reply's own syntax. */
const MIN_HIDDEN_LENGTH = 8;
const MAX_REMEMBERED = 50_000;

export async function callDashboard(
  call: OutsideCall,
  { base, token }: DashboardAddress,
  { path, method, body, longestReply }: DashboardRequest,
): Promise<DashboardReply> {
  const { status, text } = await call.request({
    url: `${base}${path}`,
    method,
    headers: {
      'Content-Type': 'application/json',
      // The API server's proxy keeps `Authorization` for itself.
      ...(token === undefined ? {} : { 'X-Ray-Authorization': `Bearer ${token}` }),
    },
    body: body && stringifyJson(body),
    longestReply,
  });
  // A log or a proxy's error may repeat the token, and both end up in a status.
  const canHide = token !== undefined && token.length >= MIN_HIDDEN_LENGTH;
  return { status, text: canHide ? text.replaceAll(token, '[token]') : text };
}

/** Sets a key in a bounded map. The key that was set longest ago is dropped first. */
export function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.delete(key);
  const [oldest = key] = map.keys();
  if (map.set(key, value).size > MAX_REMEMBERED) map.delete(oldest);
}
