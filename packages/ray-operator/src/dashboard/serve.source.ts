// The two calls to Ray's Serve API.
import type { RayService } from '@headway-k8s/api';
import { trueCondition, type Action, type Source } from '@headway-k8s/core';
import { ownWaitOf } from '../common/published-wait.js';
import {
  callDashboard,
  remember,
  type DashboardAddress,
  type DashboardTiming,
} from './call.source.js';
import { abridged, readServe, type ServeReport } from './serve-replies.js';

export interface ServeAddress extends DashboardAddress {
  readonly clusterName: string;
  /** The head's run of Ray, so that no answer is older than it. */
  readonly run: string | undefined;
  /** The digest of the Serve config that the cluster should have, if that is known. */
  readonly config: string | undefined;
}

export interface ServeAnswer extends ServeReport {
  /** Whether Ray had taken that config before it gave this answer. */
  readonly hasConfig: boolean;
  /** Ray's words, if it rejects that config. */
  readonly rejection?: string;
}

export interface ServeSource extends Source<ServeAnswer> {
  updateAction(address: ServeAddress, config: object): Action;
}

/** The condition of a RayService that holds a `rejection`. */
export const CONFIG_REJECTED = 'ServeConfigRejected';

const PATH = '/api/serve/applications/';
/** A reply describes every replica. */
const MAX_REPLY_LENGTH = 16 * 1024 * 1024;

/** The last answer, as a RayService's status records it under either operator. */
function recall(service: RayService, question: string) {
  if (ownWaitOf(service)?.reason === 'ServeUnreachable')
    return { ok: false, error: "the operator's last question failed" } as const;
  const { clusterName } = JSON.parse(question) as ServeAddress;
  const {
    activeServiceStatus: active,
    pendingServiceStatus: pending,
    conditions,
  } = service.status ?? {};
  const { applicationStatuses: applications = {} } =
    [active, pending].find((one) => one?.rayClusterName === clusterName) ?? {};
  const isNewest = clusterName === (pending?.rayClusterName || active?.rayClusterName);
  const rejection = isNewest ? trueCondition(conditions, CONFIG_REJECTED)?.message : undefined;
  return { ok: true, answer: { applications, hasConfig: !rejection, rejection } } as const;
}

/**
 * Ray does not say which config it has, so the source remembers what it sent. A new process sends
 * each config once more, which changes nothing in Ray.
 */
export function serveSource(timing: DashboardTiming): ServeSource {
  const sent = new Map<string, Pick<ServeAddress, 'config'> & Pick<ServeAnswer, 'rejection'>>();
  const source: ServeSource = {
    name: 'ray-serve',
    ...timing,
    recall,
    async ask(question, call) {
      const address = JSON.parse(question) as ServeAddress;
      const last = sent.get(address.cluster);
      const { config, rejection } = last?.config === address.config ? (last ?? {}) : {};
      const reply = await callDashboard(call, address, {
        path: `${PATH}?api_type=declarative`,
        method: 'GET',
        longestReply: MAX_REPLY_LENGTH,
      });
      const hasConfig = config === address.config && rejection === undefined;
      return { ...readServe(reply), hasConfig, rejection };
    },
    updateAction: (address, body) => ({
      description: `update the Serve applications of RayCluster ${address.clusterName}`,
      source,
      question: JSON.stringify(address),
      async run(call) {
        const { cluster, config } = address;
        // A call that times out may still replace the last config.
        if (sent.get(cluster)?.config !== config) sent.delete(cluster);
        const request = {
          path: PATH,
          method: 'PUT',
          body,
          longestReply: MAX_REPLY_LENGTH,
        } as const;
        const { status, text } = await callDashboard(call, address, request);
        const rejection = status === 400 ? abridged(text) : undefined;
        if (status === 200 || status === 400) remember(sent, cluster, { config, rejection });
        if (status !== 200) throw new Error(`it answers ${status}`);
      },
    }),
  };
  return source;
}
