// Why a cluster does not serve. Ray's messages stay in the status, as a container wrote them.
import { blocker, waiting, type Outcome, type WaitReason } from '@headway-k8s/core';
import { presumedOutcome } from '../../common/published-wait.js';
import { CONFIG_REJECTED, type ServeAnswer } from '../../dashboard/serve.source.js';
import { clusterTroubleOf } from '../../raycluster/owner/trouble.js';
import { isReady } from '../../raycluster/pods/pod-state.js';
import { asWait, isRoutine } from '../../raycluster/pods/waits.js';
import type { ServiceContext } from '../state/context.js';
import type { ServeCluster } from './observe.js';

const FAILED = ['DEPLOY_FAILED', 'UNHEALTHY'];
const UNDER_WAY = ['NOT_STARTED', 'DEPLOYING', 'DELETING'];

function applicationWait(
  { cluster, config }: ServeCluster,
  answer: ServeAnswer,
): Outcome | undefined {
  const where = `RayCluster ${cluster.metadata.name}`;
  if (answer.rejection !== undefined)
    return waiting(
      'FailedToUpdateServeApplications',
      `${where} rejects the Serve config. Ray's words are in the condition ${CONFIG_REJECTED}.`,
    );
  const all = Object.entries(answer.applications);
  const failed = all.find(([, { status = '' }]) => FAILED.includes(status));
  const [name, { status = '' } = {}] =
    failed ?? all.find(([, one]) => one.status !== 'RUNNING') ?? [];
  if (name !== undefined) {
    const which = config?.names.includes(name)
      ? `Serve application ${name}`
      : 'A Serve application';
    const state = [...FAILED, ...UNDER_WAY].includes(status) ? status : 'not RUNNING';
    return waiting(
      failed ? 'ServeApplicationFailed' : 'ServeApplicationNotReady',
      `${which} is ${state} on ${where}.`,
    );
  }
  if (!answer.hasConfig)
    return waiting('ServeApplicationNotReady', `${where} has yet to take the Serve config.`);
  return all.length === 0
    ? waiting('ServeApplicationNotReady', `${where} has no Serve application.`)
    : undefined;
}

/** Undefined if the cluster runs all its applications, and has an endpoint or `mayIdle`. */
export function serveWait(
  { service, view, settings }: ServiceContext,
  seen: ServeCluster,
  { mayIdle = false } = {},
): Outcome | undefined {
  const { cluster, pods, head, address, reading, endpoints } = seen;
  const about = (reason: WaitReason, text: string) =>
    waiting(reason, `RayCluster ${cluster.metadata.name} ${text}.`, {
      blockers: [blocker(cluster)],
    });
  const trouble = () => clusterTroubleOf(view, cluster, pods, settings.cluster);
  // Workers are not ready until Serve runs on them, so that explains nothing.
  const severeTrouble = () =>
    [trouble()].find((one) => one?.state === 'waiting' && !isRoutine(one));

  if (cluster.spec?.suspend) return about('RayClusterSuspended', 'is suspended');
  if (!head.pod || !isReady(head.pod))
    return trouble() ?? about('RayClusterNotReady', 'has no ready head');
  if (!address) return about('NoDashboardPort', `cannot be reached: ${head.fault ?? ''}`);
  if (!reading) return presumedOutcome(service);
  if (!reading.ok)
    return about('ServeUnreachable', `does not say how Serve is doing: ${reading.error}`);

  const wait = applicationWait(seen, reading.answer);
  if (asWait(wait)?.reason === 'ServeApplicationNotReady') return severeTrouble() ?? wait;
  if (wait || endpoints > 0 || mayIdle) return wait;
  return (
    severeTrouble() ??
    about('NoServeEndpoints', 'runs its applications, but no ready Pod takes requests')
  );
}
