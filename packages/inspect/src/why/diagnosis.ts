import type { Kind, KubeObject, ObjectName } from '@headway-k8s/core';
import { Snapshot, type ReadResult } from '@headway-k8s/core/internal';
import { commandOn, type CommandLine, type Connection } from '../cluster/connection.js';
import { isForbidden } from '../cluster/reader.js';
import type { PodSource } from '../objects/pods.js';
import type { Ref } from '../cluster/ref.js';

/** One run of `why`: a snapshot, and all that could not be seen or should be said on the way. */
export class Diagnosis implements PodSource {
  readonly snapshot: Snapshot;
  readonly now: number;
  readonly warnings = new Set<string>();
  readonly unseen = new Set<string>();
  /** Set once something needed could not be read. Finding no cause then gives the state `unknown`. */
  isPartial = false;
  /** Set if a decision needed what no role in one namespace allows. */
  isConfined = false;

  constructor(readonly connection: Connection) {
    this.snapshot = new Snapshot(connection.client, connection.discovery.notInstalled);
    this.now = connection.now();
  }

  get discovery() {
    return this.connection.discovery;
  }

  /** Undefined if it is missing, or unseen. */
  async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> {
    return this.noted(await this.snapshot.get(kind, name))?.[0];
  }

  async list<T extends KubeObject>(
    kind: Kind<T>,
    query: Parameters<Snapshot['list']>[1],
  ): Promise<readonly T[]> {
    const found = this.noted(await this.snapshot.list(kind, query));
    this.isPartial ||= !found;
    return found ?? [];
  }

  async find(ref: Ref): Promise<KubeObject | undefined> {
    const kind = this.discovery.kindOf(ref);
    return kind && this.get(kind, ref);
  }

  /** What was found, or undefined if it could not be read. */
  noted<T>({ found, unseen }: ReadResult<T>): readonly T[] | undefined {
    if (unseen) this.unseen.add(unseen);
    return found;
  }

  /** Whether a read was refused that a user of this one namespace is not meant to have. */
  readonly isBeyondNamespace = (unseen: string): boolean =>
    isForbidden(unseen) && !unseen.includes(` in ${this.connection.namespace}: `);

  /** Notes that a decision could not be made for want of these reads. */
  noteUndecided(unseen: readonly string[]): void {
    if (unseen.length > 0 && unseen.every(this.isBeyondNamespace)) this.isConfined = true;
    else this.isPartial = true;
  }

  note(unseen: readonly (string | undefined)[]): void {
    for (const what of unseen) if (what) this.unseen.add(what);
  }

  command(program: 'kubectl' | 'headway', verb: string, ref: Ref, ...more: string[]): CommandLine {
    return commandOn(this.connection, program, verb, ref, ...more);
  }
}
