import { watchKind, type KindWatch } from '../cache/watch-kind.js';
import type { AggregatedApi } from '../decision/aggregated-api.js';
import type { Role } from '../leader/election.js';
import type { Server } from '../http/server.js';
import { messageOf } from '../input/user-error.js';
import { CustomResourceDefinition, Secret } from '../objects/built-in-kinds.js';
import type { Kind } from '../objects/kind.js';
import { mergePatch } from '../objects/merge-patch.js';
import type { KubeObject, ObjectName } from '../objects/object.js';
import { WorkQueue } from '../queue/work-queue.js';
import { hasCode } from '../transport/api-error.js';
import type { Environment } from '../transport/environment.js';
import { APIService, apiServiceName, giveBack, newApiService, takeOver } from './api-services.js';
import { conversionFor, hostOf, type ClientConfig } from './conversion-target.js';
import { CONFIGURATIONS, type Configuration } from './entries.js';
import { configurationPatch, entriesToWrite, type Registration } from './registration.js';
import { nextRenewal, renew, type Certificates } from './renewal.js';

interface KeeperOptions {
  /** The name of both webhook configurations. */
  readonly name: string;
  /** Undefined if the certificates come from elsewhere: then `trust` gives their authority. */
  readonly secret: ObjectName | undefined;
  /** A Service to name in the certificate, besides those that the configurations name. */
  readonly service: ClientConfig['service'];
  /** Set if the operator writes its own entries. */
  readonly registration?: Registration;
  /** The CRDs whose versions this operator converts between. */
  readonly crds: readonly string[];
  readonly apis?: {
    readonly served: readonly AggregatedApi[];
    readonly role: () => Role | undefined;
    readonly isUpstreamRunning: () => boolean;
  };
  readonly server: Pick<Server, 'useCertificate'>;
}

const KEY = 'certificates';
const HTTPS_PORT = 443;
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
  private readonly secrets: KindWatch<Secret> | undefined;
  private readonly configurations: ReadonlyMap<Kind<Configuration>, KindWatch<Configuration>>;
  private readonly crds: readonly KindWatch<CustomResourceDefinition>[];
  private readonly apiServices: ReadonlyMap<AggregatedApi, KindWatch<APIService>>;
  private authority = '';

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
    const wake = (): void => this.wake();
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
    this.secrets = options.secret && watch(Secret, options.secret);
    this.crds = options.crds.map((name) => watch(CustomResourceDefinition, { name }));
    this.apiServices = new Map(
      options.apis?.served.map((api) => [api, watch(APIService, { name: apiServiceName(api) })]),
    );
    this.configurations = new Map(
      CONFIGURATIONS.map((kind) => [kind, watch(kind, { name: options.name })]),
    );
  }

  wake(): void {
    this.queue.add(KEY);
  }

  trust(authority: string): void {
    if (authority !== this.authority) this.wake();
    this.authority = authority;
  }

  async stop(): Promise<void> {
    await Promise.all([
      this.queue.stop({ abort: true }),
      ...this.watches.map((watch) => watch.stop()),
    ]);
  }

  private get watches(): KindWatch<unknown>[] {
    return [
      this.secrets ?? [],
      ...this.configurations.values(),
      ...this.crds,
      ...this.apiServices.values(),
    ].flat();
  }

  private async reconcile(): Promise<void> {
    if (this.watches.some(({ availability }) => availability.state !== 'ready')) return;
    const { secret, service, server, name, registration } = this.options;
    const role = registration?.role();
    const installed = [...this.configurations].flatMap(([kind, watch]) =>
      watch.list().map((object) => ({ kind, object })),
    );
    const named = installed
      .flatMap(({ object }) => object.webhooks ?? [])
      .map(({ clientConfig }) => clientConfig);
    const targets = registration ? [{ service }] : named;
    const hosts = new Set([...targets, ...(service ? [{ service }] : [])].map(hostOf));

    if (secret && hosts.size > 0) {
      const certificates = await this.keepSecret(secret, [...hosts]);
      server.useCertificate(certificates.leaf);
      this.authority = certificates.authority.cert;
      this.queue.addAt(KEY, nextRenewal(certificates));
    }
    if (hosts.size > 0) {
      if (!this.authority) return;
      const caBundle = encode(this.authority);
      await Promise.all([
        ...installed.map(async ({ kind, object }) => {
          const wanted = entriesToWrite(registration?.entriesOf(kind), object, role);
          const patch = configurationPatch(object, wanted, caBundle);
          if (patch) await this.environment.client.patch(kind, object.metadata, patch);
        }),
        ...targets.slice(0, 1).map((target) => this.keepConversions(target, caBundle)),
        this.keepApiServices(targets[0], installed.at(-1)?.object, caBundle),
      ]);
    }
    // Once ready, stay ready. Otherwise every replica would leave the Service at once.
    const isRegistered = role !== undefined && installed.length === this.configurations.size;
    this.notReady &&=
      registration && !isRegistered
        ? `the webhook configurations named ${name} are missing, or have no entries yet`
        : undefined;
  }

  private async keepSecret(name: ObjectName, hosts: readonly string[]): Promise<Certificates> {
    const { client, clock } = this.environment;
    const secret = this.secrets?.get(name);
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

  /** The webhook configuration owns each APIService, so that uninstalling the operator removes them. */
  private async keepApiServices(
    webhooks: ClientConfig | undefined,
    owner: KubeObject | undefined,
    caBundle: string,
  ): Promise<void> {
    const { client } = this.environment;
    const { apis, service } = this.options;
    if (!apis || !service || !owner) return;
    const port = webhooks?.url ? Number(new URL(webhooks.url).port) : webhooks?.service?.port;
    const target = { service: { ...service, port: port || HTTPS_PORT }, caBundle, owner };
    for (const [api, watch] of this.apiServices) {
      const [stored] = watch.list();
      const isLeader = apis.role() === 'leader';
      if (!stored) {
        const preference = apis.served.length - apis.served.indexOf(api);
        if (isLeader)
          await client.apply(APIService, newApiService(api, preference, target), {
            manager: 'headway',
          });
        continue;
      }
      const change = isLeader
        ? takeOver(stored, target)
        : apis.isUpstreamRunning() && giveBack(stored, target);
      if (change === 'delete') await client.delete(APIService, stored.metadata);
      else if (change) await client.patch(APIService, stored.metadata, change);
    }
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
}
