import { watchKind, type KindWatch } from '../cache/watch-kind.js';
import type { Server } from '../http/server.js';
import { messageOf } from '../input/user-error.js';
import {
  CustomResourceDefinition,
  MutatingWebhookConfiguration,
  Secret,
  ValidatingWebhookConfiguration,
} from '../objects/built-in-kinds.js';
import type { Kind } from '../objects/kind.js';
import { mergePatch } from '../objects/merge-patch.js';
import type { KubeObject, ObjectName } from '../objects/object.js';
import { WorkQueue } from '../queue/work-queue.js';
import type { Environment } from '../runtime/environment.js';
import { hasCode } from '../transport/api-error.js';
import { conversionFor, hostOf, type ClientConfig } from './conversion-target.js';
import { nextRenewal, renew, type Certificates } from './renewal.js';

type Configuration = ValidatingWebhookConfiguration;

export interface KeeperOptions {
  /** Of both webhook configurations. */
  readonly name: string;
  readonly secret: ObjectName;
  /** A Service to serve under, besides those that the configurations name. */
  readonly service?: string;
  /** The CRDs whose versions this operator converts between. */
  readonly crds: readonly string[];
  readonly server: Pick<Server, 'useCertificate'>;
}

const KEY = 'certificates';
const encode = (pem: string): string => Buffer.from(pem).toString('base64');

function certificatesIn(secret: Secret | undefined): Certificates {
  const pem = (name: string): string =>
    Buffer.from(secret?.data?.[name] ?? '', 'base64').toString();
  return {
    authority: { cert: pem('ca.crt'), key: pem('ca.key') },
    leaf: { cert: pem('tls.crt'), key: pem('tls.key') },
  };
}

/**
 * Keeps a Secret, the `caBundle` of webhooks and CRDs, and this process's certificate in step.
 * Every replica runs one; their writes are conditional, so they agree without a leader.
 */
export class CertificateKeeper {
  /** Why the webhooks cannot be called yet. */
  notReady: string | undefined = 'the webhook certificate has not been loaded yet';
  private readonly queue: WorkQueue;
  private readonly secrets: KindWatch<Secret>;
  private readonly configurations: ReadonlyMap<Kind<Configuration>, KindWatch<Configuration>>;
  private readonly crds: readonly KindWatch<CustomResourceDefinition>[];

  constructor(
    private readonly environment: Environment,
    private readonly options: KeeperOptions,
  ) {
    const { client, clock, logger } = environment;
    this.queue = new WorkQueue({
      clock,
      handle: () => this.reconcile(),
      onError: (_key, error) => {
        // A conflict is another replica doing the same work.
        if (!hasCode(error, 409))
          logger.warn(`cannot keep the webhook certificate: ${messageOf(error)}`);
      },
    });
    const wake = (): void => this.queue.add(KEY);
    const watch = <T extends KubeObject>(
      kind: Kind<T>,
      { name, namespace }: ObjectName,
    ): KindWatch<T> =>
      watchKind(client, kind, {
        clock,
        namespace,
        fields: { 'metadata.name': name },
        onChange: wake,
        onAvailability: wake,
      });
    this.secrets = watch(Secret, options.secret);
    this.crds = options.crds.map((name) => watch(CustomResourceDefinition, { name }));
    const kinds: Kind<Configuration>[] = [
      MutatingWebhookConfiguration,
      ValidatingWebhookConfiguration,
    ];
    this.configurations = new Map(kinds.map((kind) => [kind, watch(kind, { name: options.name })]));
  }

  async stop(): Promise<void> {
    await Promise.all([
      this.queue.stop({ abort: true }),
      ...this.watches.map((watch) => watch.stop()),
    ]);
  }

  private get watches(): KindWatch<unknown>[] {
    return [this.secrets, ...this.configurations.values(), ...this.crds];
  }

  private async reconcile(): Promise<void> {
    if (this.watches.some(({ availability }) => availability.state !== 'ready')) return;
    const { secret, service, server } = this.options;
    const installed = [...this.configurations].flatMap(([kind, watch]) =>
      watch.list().map((object) => ({ kind, object })),
    );
    const targets = installed
      .flatMap(({ object }) => object.webhooks ?? [])
      .map(({ clientConfig }) => clientConfig);
    const hosts = new Set(targets.map(hostOf));
    if (service) hosts.add(`${service}.${secret.namespace ?? ''}.svc`);

    if (hosts.size > 0) {
      const certificates = await this.keepSecret([...hosts]);
      server.useCertificate(certificates.leaf);
      const caBundle = encode(certificates.authority.cert);
      await Promise.all([
        ...installed.map(({ kind, object }) => this.keepBundle(kind, object, caBundle)),
        ...targets.slice(0, 1).map((target) => this.keepConversions(target, caBundle)),
      ]);
      this.queue.addAt(KEY, nextRenewal(certificates));
    }
    this.notReady = undefined;
  }

  private async keepSecret(hosts: readonly string[]): Promise<Certificates> {
    const { client, clock } = this.environment;
    const name = this.options.secret;
    const secret = this.secrets.get(name);
    const current = certificatesIn(secret);
    const { authority, leaf } = await renew(current, hosts, clock.now());
    if (authority === current.authority && leaf === current.leaf) return current;

    const data = {
      'ca.crt': encode(authority.cert),
      'ca.key': encode(authority.key),
      'tls.crt': encode(leaf.cert),
      'tls.key': encode(leaf.key),
    };
    if (secret)
      await client.patch(Secret, name, {
        metadata: { resourceVersion: secret.metadata.resourceVersion },
        data,
      });
    else await client.create(Secret, { metadata: name, data });
    return { authority, leaf };
  }

  private async keepConversions(target: ClientConfig, caBundle: string): Promise<void> {
    const { client, logger } = this.environment;
    for (const crd of this.crds.flatMap((watch) => watch.list())) {
      const { name, resourceVersion } = crd.metadata;
      const wanted = conversionFor(crd, target, caBundle);
      if (!wanted) logger.warn(`CRD ${name} has its versions converted by another server`);
      const conversion = wanted && mergePatch(crd.spec.conversion ?? {}, wanted);
      if (conversion)
        await client.patch(
          CustomResourceDefinition,
          { name },
          { metadata: { resourceVersion }, spec: { conversion } },
        );
    }
  }

  private async keepBundle(
    kind: Kind<Configuration>,
    { metadata, webhooks = [] }: Configuration,
    caBundle: string,
  ): Promise<void> {
    if (webhooks.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) return;
    await this.environment.client.patch(kind, metadata, {
      metadata: { resourceVersion: metadata.resourceVersion },
      webhooks: webhooks.map((webhook) => ({
        ...webhook,
        clientConfig: { ...webhook.clientConfig, caBundle },
      })),
    });
  }
}
