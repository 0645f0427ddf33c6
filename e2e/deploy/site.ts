import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  startLocalCluster,
  type LocalCluster,
  type LocalClusterOptions,
} from '@headway-k8s/cluster';
import { Namespace, Pod, Secret, ServiceAccount, hasEnded } from '@headway-k8s/core';
import { definitionOf } from '@headway-k8s/core/internal';
import { PACKAGINGS } from '@headway-k8s/deploy';
import { eventually } from '../harness/index.js';
import { chartPath, NAMESPACE, releaseOf, run } from './helm.js';
import { imageOf, ROOT } from './image.js';
import { RESTRICTED } from './jobs.fixture.js';

/** Under the tag `next`, each operator renames something that it puts on every Pod. */
export const RENAMED_IN_NEXT = {
  jobset: 'jobset.sigs.k8s.io/global-replicas',
  training: 'PYTHONUNBUFFERED',
  ray: 'RAY_CLUSTER_NAMESPACE',
  queue: 'kueue.x-k8s.io/cluster-queue-name',
};

/** The local node cannot make a root read-only, so Node itself refuses every write and child process. */
const permission = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission';
const READ_ONLY = { name: 'NODE_OPTIONS', value: `${permission} --allow-fs-read=* --no-warnings` };

/** A cluster whose Pods are processes, with the operators' images, and what its administrator types. */
export class Site {
  cluster!: LocalCluster;
  protected readonly scratch = mkdtempSync(join(tmpdir(), 'headway-site-'));

  constructor(private readonly helmProgram: string) {}

  async start({ images: more, ...options }: Partial<LocalClusterOptions> = {}) {
    const images = PACKAGINGS.flatMap(({ name, operator }) => {
      const next = imageOf(name, join(this.scratch, `${name}-next`));
      const bundle = join(next.root, 'app/operator.mjs');
      const renamed = RENAMED_IN_NEXT[name];
      writeFileSync(bundle, readFileSync(bundle, 'utf8').replaceAll(renamed, `${renamed}2`));
      return [
        [
          `${releaseOf(name)}:${definitionOf(operator).version}`,
          imageOf(name, join(this.scratch, name)),
        ],
        [`${releaseOf(name)}:next`, next],
      ];
    });
    this.cluster = await startLocalCluster({
      ...options,
      pods: 'process',
      images: { ...Object.fromEntries(images), ...more },
    });
    await this.addNamespace(NAMESPACE);
  }

  async stop() {
    await this.cluster?.stop();
    rmSync(this.scratch, { recursive: true });
  }

  async addNamespace(name: string, labels: Record<string, string> = RESTRICTED) {
    const { client } = this.cluster;
    await client.create(Namespace, { metadata: { name, labels } });
    await eventually(() => this.read(ServiceAccount, 'default', name));
  }

  async read(kind, name: string, namespace?: string) {
    const object = await this.cluster.client.get(kind, { name, namespace });
    if (!object) throw new Error(`there is no ${kind.kind} ${name}`);
    return object;
  }

  private get env() {
    const { kubeconfig, kubectl } = this.cluster;
    return {
      KUBECONFIG: kubeconfig,
      HOME: this.scratch,
      PATH: [dirname(kubectl), process.env.PATH, dirname(this.helmProgram)].join(':'),
    };
  }

  kubectl(args: string[], ...items: object[]) {
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    return run(this.cluster.kubectl, items.length > 0 ? [...args, '-f', '-'] : args, {
      input,
      env: this.env,
    });
  }

  helm(args: string[], input = '', namespace = NAMESPACE) {
    return run(this.helmProgram, [...args, `--namespace=${namespace}`], { input, env: this.env });
  }

  install(name: string, values = {}, more: string[] = [], release = releaseOf(name)) {
    const args = [
      'upgrade',
      '--install',
      release,
      chartPath(name),
      '--wait',
      '--timeout=150s',
      '--values=-',
    ];
    return this.helm([...args, ...more], JSON.stringify({ env: [READ_ONLY], ...values }));
  }

  /** Runs the shell blocks of a page of the docs, or of its sections with these headings. */
  follow(page: string, variables: object, headings?: string[]) {
    const text = readFileSync(join(ROOT, page), 'utf8');
    const sections = headings?.map((heading) => {
      const section = text.split(/^## /m).find((one) => one.startsWith(`${heading}\n`));
      if (!section) throw new Error(`${page} has no section "${heading}"`);
      return section;
    });
    const blocks = (sections?.join('') ?? text).matchAll(/^```sh\n(.*?)^```$/gms);
    const script = ['cd "$0"', ...[...blocks].map(([, block]) => block)].join('\n');
    return run('sh', ['-euc', script, ROOT], { env: { ...this.env, ...variables } });
  }

  async pods(namespace: string) {
    const { items } = await this.cluster.client.list(Pod, { namespace });
    return items.filter((pod) => !hasEnded(pod));
  }

  async secretText(name: string, namespace: string, key: string) {
    return Buffer.from((await this.read(Secret, name, namespace)).data[key], 'base64').toString();
  }

  /** Asks from inside the cluster's network, as a scraper that does not check certificates. */
  async scrape(host: string, token = '') {
    const script = `fetch(process.argv[1], { headers: { authorization: process.argv[2] } })
      .then(async (reply) => console.log(reply.status, await reply.text()))`;
    const program = this.cluster.spawn(
      process.execPath,
      ['-e', script, `https://${host}:8443/metrics`, `Bearer ${token}`],
      {
        env: { NODE_TLS_REJECT_UNAUTHORIZED: '0' },
      },
    );
    let output = '';
    program.stdout!.on('data', (chunk) => (output += chunk));
    await program.exited;
    return output;
  }
}
