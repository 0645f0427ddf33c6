import type { ApiWrite } from '../decision/plan.js';
import { isDeleting, keyOf, type ObjectName } from '../objects/object.js';
import { targetId } from './refusals.js';

/** The name of the object that a write is for. With `generateName`, the prefix stands in for it. */
export function nameWritten(write: ApiWrite): ObjectName {
  const { name, generateName, namespace } =
    write.verb === 'create' ? write.manifest.metadata : write.target.metadata;
  return {
    name: name ?? generateName ?? '',
    namespace: write.kind.namespaced ? namespace : undefined,
  };
}

export function targetOf(write: ApiWrite): string {
  return targetId(write.kind, nameWritten(write));
}

/**
 * Describes a write, as in "update the status of Job default/a". The text is the same for each
 * retry.
 */
export function describeWrite(write: ApiWrite): string {
  const ofStatus = write.verb === 'applyStatus' || (write.verb === 'patch' && write.subresource);
  const verb = ofStatus ? 'update the status of' : write.verb === 'patch' ? 'update' : write.verb;
  return `${verb} ${write.kind.kind} ${keyOf(nameWritten(write))}`;
}

const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/** A write's content without its timestamps, for recognising the same write in a later pass. */
export function contentOf(write: ApiWrite): string {
  const { target, kind, announce, rateLimit, ...content } = { target: undefined, ...write };
  return JSON.stringify([target?.metadata.uid, content]).replace(TIMESTAMP, '');
}

export function changesNothing(write: ApiWrite): boolean {
  if (write.verb === 'delete') return !write.force && isDeleting(write.target);
  return write.verb === 'patch' && !write.patch;
}
