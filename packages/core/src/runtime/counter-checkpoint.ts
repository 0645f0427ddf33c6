// The ConfigMap in which a leader tells the next one how far its meters have been counted.
import Type, { type Static } from 'typebox';
import { ConfigMap } from '../objects/built-in-kinds.js';
import { parseChecked } from '../objects/checked-json.js';
import type { ObjectName } from '../objects/object.js';
import type { ApiClient } from '../transport/api-client.js';

const KEY = 'checkpoint.json';
/** A ConfigMap holds 1 MiB. The largest amounts are kept. */
const MAX_AMOUNTS = 2000;

/** A stored format. */
const Checkpoint = Type.Object({
  version: Type.Literal(1),
  /** In milliseconds. All use before this time has been scraped, or is in `unexported`. */
  countedTo: Type.Number(),
  unexported: Type.Array(
    Type.Object({
      counter: Type.String(),
      labels: Type.Record(Type.String(), Type.String()),
      value: Type.Number({ minimum: 0 }),
    }),
  ),
});
export type Checkpoint = Omit<Static<typeof Checkpoint>, 'version'>;

export class CounterCheckpoint {
  /** Undefined while the ConfigMap must be read before it is written. */
  private known: { readonly stored: ConfigMap | undefined } | undefined;

  constructor(
    private readonly client: ApiClient,
    private readonly name: ObjectName,
    /** Differs for each term, so that a new leader's first write always changes the version. */
    private readonly writer: string,
  ) {}

  async read(): Promise<Checkpoint | undefined> {
    const stored = await this.client.get(ConfigMap, this.name);
    this.known = { stored };
    return parseChecked(Checkpoint, stored?.data?.[KEY]);
  }

  /** Fails if anyone else has written since the last read or write, as a former leader's would. */
  async write({ countedTo, unexported }: Checkpoint): Promise<void> {
    if (!this.known) await this.read();
    const before = this.known?.stored?.metadata;
    this.known = undefined;
    const largest = unexported.toSorted((a, b) => b.value - a.value).slice(0, MAX_AMOUNTS);
    const text = JSON.stringify({ version: 1, countedTo, unexported: largest });
    const data = { [KEY]: text, writer: this.writer };
    const stored = await (before
      ? this.client.patch(ConfigMap, this.name, {
          metadata: { resourceVersion: before.resourceVersion },
          data,
        })
      : this.client.create(ConfigMap, { metadata: this.name, data }));
    this.known = { stored };
  }
}
