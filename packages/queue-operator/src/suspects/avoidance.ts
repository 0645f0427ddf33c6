// Keeps new Pods off a suspect Node with a taint, which both Kubernetes' scheduler and topology heed.
import { NodeHistory } from '@headway-k8s/api';
import { byName, indexBy, isDeleting, Node, patch, patchStatus, timeOf } from '@headway-k8s/core';
import type { Controller, Kind, Use, View, Write } from '@headway-k8s/core';
import { Finalizer } from '@headway-k8s/jobs';
import type { SuspectSettings } from '../config/settings.js';
import { hasGpus, type Census } from './census.js';

export const SUSPECT_TAINT = 'headway.dev/suspect';

/** Keeps a history until its Node's taint is lifted. */
const LIFTS_TAINT = new Finalizer('headway.dev/lift-taint');

/** A Node that is read live for its patch, so that the cache can go on holding only a part of each. */
const WholeNode: Kind<Node> = { ...Node, subset: 'whole' };

export const TAINT_USE: Use = { kind: WholeNode, verbs: ['patch'] };

export type InFlightWrites = Parameters<Controller['decide']>[2];

const avoidedHistories = indexBy(NodeHistory, ({ status }) => (status?.avoided ? [''] : []));

export const isTainted = (node: Node | undefined): boolean =>
  node?.spec?.taints?.some(({ key }) => key === SUSPECT_TAINT) ?? false;

function setTaint(name: string, isWanted: boolean, view: View): Write[] {
  const node = view.get(WholeNode, { name });
  if (!node || isTainted(node) === isWanted) return [];
  const others = node.spec?.taints?.filter(({ key }) => key !== SUSPECT_TAINT) ?? [];
  const taints = isWanted ? [...others, { key: SUSPECT_TAINT, effect: 'NoSchedule' }] : others;
  return [patch(WholeNode, node, (draft) => Object.assign((draft.spec ??= {}), { taints }))];
}

const setAvoided = (history: NodeHistory, avoided: true | undefined) =>
  patchStatus(NodeHistory, history, { avoided });

const takesPlace = (write: Write) =>
  write.verb === 'patch' && (write.patch as NodeHistory | undefined)?.status?.avoided === true;

const suspectFirst = (a: NodeHistory, b: NodeHistory) =>
  timeOf(a.status?.suspect?.since) - timeOf(b.status?.suspect?.since) || byName(a, b);

/** Whether a Node is within the share, of all Nodes and of those like it. If the share shrinks, the latest suspects go. */
function hasPlace(
  history: NodeHistory,
  node: Node,
  { census, settings, view, inFlightWrites }: AvoidanceContext,
): boolean {
  const sent = (inFlightWrites?.(takesPlace) ?? []).flatMap((write) =>
    write.verb === 'patch' ? [write.target] : [],
  );
  const stored = [...view.bucket(avoidedHistories, '')];
  const ahead = history.status?.avoided
    ? stored.filter((other) => suspectFirst(other, history) < 0)
    : [...stored, ...sent].filter(({ metadata }) => metadata.name !== node.metadata.name);
  const alike = ahead.filter(({ metadata: { name } }) => {
    const other = view.get(Node, { name });
    return other && hasGpus(other) === hasGpus(node);
  });
  const shareOf = (nodes: number) => (nodes * settings.maxAvoidedPercent) / 100;
  return (
    ahead.length + 1 <= shareOf(census.all(view)) && alike.length < shareOf(census.like(node, view))
  );
}

export interface AvoidanceContext {
  readonly census: Census;
  readonly settings: SuspectSettings;
  readonly view: View;
  readonly inFlightWrites: InFlightWrites;
}

/**
 * The next step towards avoiding a suspect, or away from that. A Node holds its place in the share
 * from before it is tainted until after, so the taints never exceed the share.
 */
export function avoidanceStep(
  history: NodeHistory,
  node: Node | undefined,
  context: AvoidanceContext,
): Write[] {
  const { settings, view } = context;
  const { name } = history.metadata;
  const { suspect, avoided } = history.status ?? {};
  if (
    settings.avoids &&
    suspect &&
    node &&
    !isDeleting(history) &&
    hasPlace(history, node, context)
  ) {
    if (!avoided) return [setAvoided(history, true)];
    if (!LIFTS_TAINT.isOn(history)) return LIFTS_TAINT.add(NodeHistory, history);
    return isTainted(node) ? [] : setTaint(name, true, view);
  }
  // The cache may not show a new taint yet.
  const mayBeTainted = isTainted(node) || LIFTS_TAINT.isOn(history);
  const lifting = settings.avoids && mayBeTainted ? setTaint(name, false, view) : [];
  if (lifting.length > 0) return lifting;
  return avoided ? [setAvoided(history, undefined)] : LIFTS_TAINT.remove(NodeHistory, history);
}
