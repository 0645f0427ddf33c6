// Ray's Serve API. A head forgets its applications when it restarts.
import type { Stored } from '../model/objects.js';
import type { Answer } from '../model/server.js';
import type { World } from '../world.js';

/** No application runs on a cluster with this image. */
export const BROKEN_IMAGE = 'broken';
const DEPLOY_MS = 8000;

interface Deployed {
  readonly importPath: string | undefined;
  readonly at: number;
}

const runOf = ({ metadata, status }: Stored) =>
  `${metadata.uid} ${status?.containerStatuses?.[0]?.restartCount ?? 0}`;

export class Serve {
  /** The names of the clusters that have ever said that their application runs. */
  readonly haveServed = new Set<string | undefined>();
  private readonly deployed = new Map<string, Deployed>();

  constructor(private readonly world: World) {}

  importPathOf(head: Stored): string | undefined {
    return this.deployed.get(runOf(head))?.importPath;
  }

  answer(head: Stored, body: string | undefined): Answer {
    if (body) this.deploy(head, body);
    const status = this.statusOf(head);
    if (status === 'RUNNING') this.haveServed.add(head.metadata.labels?.['ray.io/cluster']);
    const details = {
      applications: status ? { model: { status } } : {},
      controller_info: { node_id: 'head' },
      proxies: { head: { status: 'HEALTHY' } },
    };
    return { status: 200, text: JSON.stringify(details) };
  }

  private deploy(head: Stored, body: string): void {
    const { applications } = JSON.parse(body) as { applications: { import_path: string }[] };
    const importPath = applications[0]?.import_path;
    if (importPath === this.importPathOf(head)) return;
    this.deployed.set(runOf(head), { importPath, at: this.world.time.elapsed });
    this.world.note(`Serve deploys ${importPath ?? ''} in ${head.metadata.name}`);
  }

  private statusOf(head: Stored): string | undefined {
    const { at } = this.deployed.get(runOf(head)) ?? {};
    if (at === undefined) return undefined;
    if (this.world.time.elapsed < at + DEPLOY_MS) return 'DEPLOYING';
    return head.spec?.containers?.[0]?.image === BROKEN_IMAGE ? 'DEPLOY_FAILED' : 'RUNNING';
  }
}
