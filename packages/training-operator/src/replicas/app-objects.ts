// The children that upstream labels only with `app`, such as an MPIJob's ConfigMap.
import { createHash } from 'node:crypto';
import { controllerReference, create, isControlledBy, metadataOf } from '@headway-k8s/core';
import { patch, progressing, type Kind, type Write } from '@headway-k8s/core';
import type { Step } from '@headway-k8s/jobs';
import type { JobContext } from './context.js';

type OwnerContext = Pick<JobContext, 'object' | 'view'>;

/**
 * A hash of the content shows a change. Only metadata is cached, as many other objects have the
 * label `app`.
 */
const CONTENT_HASH = 'training.headway.dev/content-hash';

export function metadataFor({ object }: OwnerContext, name: string) {
  const { namespace, name: app } = object.metadata;
  return { name, namespace, labels: { app }, ownerReferences: [controllerReference(object)] };
}

export const missing = (write: Write): Step => ({ writes: [write], held: progressing });

export function reconcileObject(
  context: OwnerContext,
  kind: Kind,
  name: string,
  content: object,
): Step {
  const metadata = metadataFor(context, name);
  const hash = createHash('sha256').update(JSON.stringify(content)).digest('base64url');
  const current = context.view.get(metadataOf(kind), metadata);
  if (!current || !isControlledBy(current, context.object)) {
    return missing(
      create(kind, {
        metadata: { ...metadata, annotations: { [CONTENT_HASH]: hash } },
        ...content,
      }),
    );
  }
  if (current.metadata.annotations?.[CONTENT_HASH] === hash) return {};
  const update = patch(kind, current, (draft) => {
    draft.metadata.annotations = { ...draft.metadata.annotations, [CONTENT_HASH]: hash };
    Object.assign(draft, content);
  });
  return { writes: [update] };
}
