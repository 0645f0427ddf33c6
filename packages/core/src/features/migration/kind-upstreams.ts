import { kindId, type Kind } from '../../objects/kind.js';
import type { Environment } from '../../transport/environment.js';
import { UpstreamOperatorWatch } from './upstream-operator-watch.js';
import type { UpstreamScope } from './upstream-rights.js';

export interface KindUpstreamScope extends UpstreamScope {
  readonly kinds: readonly Kind[];
}

/** Leaves out the controllers or admission rules of some kinds. */
export function exceptKinds<T extends { readonly kind: Kind }>(
  all: readonly T[],
  kinds: readonly Kind[],
): T[] {
  return all.filter(({ kind }) => !kinds.some((one) => kindId(one) === kindId(kind)));
}

/** Tracks the kinds that are left to an upstream operator of their own, since it has Pods. */
export class KindUpstreams {
  /** A new array after each change. */
  kinds: readonly Kind[] = [];
  private readonly watches: UpstreamOperatorWatch[];
  private readonly reasons = new Map<KindUpstreamScope, string | undefined>();

  constructor(
    scopes: readonly KindUpstreamScope[],
    private readonly environment: Environment,
    private readonly onChange: () => void,
  ) {
    this.watches = scopes.map((scope) => {
      const watch: UpstreamOperatorWatch = new UpstreamOperatorWatch(scope, environment, () =>
        this.update(scope, watch.standbyReason),
      );
      return watch;
    });
  }

  async start(): Promise<void> {
    await Promise.all(this.watches.map((watch) => watch.start()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.watches.map((watch) => watch.stop()));
  }

  private update(scope: KindUpstreamScope, is: string | undefined): void {
    const was = this.reasons.get(scope);
    if (was === is) return;
    this.reasons.set(scope, is);
    const { logger } = this.environment;
    const { name, kind } = scope.upstream;
    if (is) logger.warn(`leaving each ${kind.kind} of ${kind.version} alone: ${is}`);
    else logger.info(`${name} is out of the way`);
    if (was && is) return;
    this.kinds = [...this.reasons].flatMap(([{ kinds }, reason]) => (reason ? kinds : []));
    this.onChange();
  }
}
