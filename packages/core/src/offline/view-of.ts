import { crdMissing } from '../cache/installation.js';
import type { Read } from '../cache/live-reads.js';
import { withImplied, type Use } from '../decision/controller.js';
import type { Reading, Source } from '../decision/outside.js';
import type { Refusal } from '../decision/view.js';
import { apiVersionOf, kindId, resourceOf, type Kind } from '../objects/kind.js';
import type { KubeObject } from '../objects/object.js';
import { OfflineView, type RuntimeAnswers } from './offline-view.js';
import { isAskedFor } from './snapshot.js';

interface ViewOptions extends Pick<
  RuntimeAnswers,
  'failedWrite' | 'watchedSince' | 'rateLimitedUntil'
> {
  /** Milliseconds since the epoch. By default, the start of 2030. */
  readonly now?: number;
  /**
   * What the operator declares, with one entry for each kind, as from `usesOf`. If given, a watch's
   * selector hides the other objects, and a read of an undeclared kind throws.
   */
  readonly uses?: readonly Use[];
  /** The kinds whose CRD is absent. */
  readonly notInstalled?: readonly Kind[];
  /** Refused writes, by `Kind/name`. */
  readonly refusals?: Readonly<Record<string, Refusal | undefined>>;
  /** Answers `view.poll`. By default, no answer has come yet. `askedAt` defaults to `now`. */
  readonly poll?: (
    question: string,
    source: Source<unknown>,
  ) => Partial<Reading<unknown>> | undefined;
  /** By default, a run of `z`. */
  readonly random?: (length: number) => string;
}

const DEFAULT_NOW = Date.UTC(2030, 0);

/** A test's object may leave out its `apiVersion`. */
function isOfKind(kind: Kind, object: Partial<KubeObject>): boolean {
  const { apiVersion = apiVersionOf(kind) } = object;
  return object.kind === kind.kind && apiVersion === apiVersionOf(kind);
}

const metadataOnly = ({ apiVersion, kind, metadata }: KubeObject) => ({
  apiVersion,
  kind,
  metadata,
});

/**
 * A view of fixed objects, for a unit test of a decision. It is the view that `headway why` uses, so
 * namespaces, labels, fields and indexes select as they do in a cluster. Make one for each decision.
 *
 * @example
 * const view = viewOf([pod, node], { now, refusals: { 'Pod/worker-0': refusal } });
 * const decision = controller.decide(job, view);
 * expect([...view.timers]).toEqual([now + 60_000]);
 */
export function viewOf(
  objects: readonly KubeObject[] = [],
  options: ViewOptions = {},
): OfflineView {
  const { now = DEFAULT_NOW, notInstalled = [], refusals = {}, poll, random } = options;
  const uses = options.uses?.flatMap(withImplied);
  const snapshot = {
    peek(read: Read) {
      const { kind } = read;
      if (uses && !uses.some((use) => kindId(use.kind) === kindId(kind)))
        throw new Error(`${kindId(kind)} is read but is not declared in "uses"`);
      const found = objects.filter((object) => isOfKind(kind, object) && isAskedFor(read, object));
      return { found: kind.metadataOnly ? found.map(metadataOnly) : found };
    },
    notInstalled: (kind: Kind) =>
      notInstalled.map(resourceOf).includes(resourceOf(kind)) ? crdMissing(kind) : undefined,
  };
  return new OfflineView(
    { snapshot, uses: uses ?? [], now },
    {
      ...options,
      refusal: ({ kind }, { name }) => refusals[`${kind}/${name}`],
      random: random ?? ((length) => 'z'.repeat(length)),
      poll(source, question) {
        const reading = poll?.(question, source);
        return reading && ({ askedAt: now, ...reading } as Reading<unknown>);
      },
    },
  );
}
