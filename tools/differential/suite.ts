import type { Kind } from '@headway-k8s/core';
import { podScript } from '@headway-k8s/testing';
import { inNamespace, kindOf } from '../conformance/queue/objects.js';
import type { Suite as ConformanceSuite } from '../conformance/suite.js';
import type { World } from '../../e2e/harness/world.js';
import type { PeerOptions } from '../../e2e/peers/index.js';

export interface Stage {
  readonly world: World;
  /** The sample's own, with the same name on both sides. Its cluster-wide objects end in it. */
  readonly namespace: string;
  readSample(file: string): Promise<object[]>;
  /** Starts the operator again with more in its Configuration file. For a sample played `alone`. */
  reconfigure(configuration: object): Promise<void>;
  /** Adds to what is compared something that is no object. */
  note(subject: string, value: unknown): void;
}

/** Plays one file's documents, and yields the name of each moment at which to compare. */
export type Script = (stage: Stage, documents) => AsyncGenerator<string>;

/** `flags` are for our operator. Those `beside` it are ours on both sides. */
export interface Suite extends Omit<ConformanceSuite, 'plays'> {
  readonly peer: PeerOptions;
  /** Its own kinds. Those of Kubernetes that an operator may make are always compared. */
  readonly kinds: readonly Kind[];
  /** Annotations that those beside it write, and that vary from run to run. */
  readonly varying?: RegExp;
  /** By file name. */
  readonly scripts: Readonly<Record<string, Script>>;
  /** Why each of the other files cannot be compared. */
  readonly notCompared: Readonly<Record<string, string>>;
}

export const kindsOf = (apiVersion: string, ...kinds: string[]) =>
  kinds.map((kind) => kindOf({ apiVersion, kind }));

/** In order. Gives them as stored. */
export async function create({ world, namespace }: Stage, documents) {
  const stored = [];
  for (const document of documents) {
    const kind = kindOf(document);
    const placed = kind.namespaced ? inNamespace(document, namespace) : document;
    stored.push(await world.client.create(kind, placed));
  }
  return stored;
}

/** A simulated `sleep` would end by itself, at a different point on each side. */
export function runUntilTold(template) {
  const annotations = { ...template.metadata?.annotations, ...podScript({ runFor: 'forever' }) };
  template.metadata = { ...template.metadata, annotations };
}
