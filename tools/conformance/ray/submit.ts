import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { defineKind } from '@headway-k8s/core';
import { patiently as poll } from '../../../e2e/harness/patiently.js';
import type { World } from '../../../e2e/harness/world.js';

/** Batch schedulers are not installed, and cluster-wide rights would clash between samples. */
export const LEFT_OUT = ['Queue', 'ClusterRole', 'ClusterRoleBinding'];

/** All samples run at once, on whatever machine this is. */
const PATIENCE_MS = 300_000;
/** Fifty samples that ask any faster starve the operator. */
const PAUSE_MS = 2000;

export const patiently = (check) => poll(check, PATIENCE_MS, PAUSE_MS);

export const kindOf = (group: string, kind: string, plural = `${kind.toLowerCase()}s`) =>
  defineKind({ group, version: 'v1', kind, plural, namespaced: true });

/** Creates a sample in a new namespace, strictly, so that a field which the CRD lacks is refused. */
export async function submit(world: World, documents): Promise<string> {
  const { kubectl, kubeconfig } = world.cluster;
  const namespace = await world.namespace();
  const creation = promisify(execFile)(kubectl, [
    ...[`--kubeconfig=${kubeconfig}`, `--cache-dir=${world.cluster.stateDirectory}/kubectl`],
    ...['create', `--namespace=${namespace}`, '--validate=strict', '--filename=-'],
  ]);
  const kept = documents.filter(({ kind }) => !LEFT_OUT.includes(kind));
  creation.child.stdin.end(kept.map((document) => JSON.stringify(document)).join('\n'));
  await creation;
  return namespace;
}
