import { createReadStream, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

export interface Request {
  readonly user: string;
  readonly verb: string;
  /** With its subresource, as in `jobs/status`. */
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly code: number;
}

/** A write with its body, which is ready to be sent again. */
export interface RecordedWrite {
  readonly verb: 'create' | 'patch' | 'apply';
  readonly path: string;
  readonly body: string;
  readonly name: string;
  /** Set if an operator sent it. */
  readonly account?: { readonly namespace: string; readonly name: string };
}

/** Every write in this namespace is logged whole. */
export const RECORDED_NAMESPACE = 'recorded-namespace';

const POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived', 'ResponseStarted'],
  rules: [
    { level: 'RequestResponse', namespaces: [RECORDED_NAMESPACE], verbs: ['create', 'patch'] },
    // Only operators run under ServiceAccounts here.
    { level: 'Metadata', userGroups: ['system:serviceaccounts'] },
  ],
};

export const isWrite = ({ verb }: Request) => !['get', 'list', 'watch'].includes(verb);

/** How often each sort of request occurs, as in `{ 'create pods': 4, 'patch jobs (409)': 1 }`. */
export function tally(requests: readonly Request[]) {
  const counts: Record<string, number> = {};
  for (const { verb, resource, code } of requests) {
    const sort = `${verb} ${resource}${code < 300 ? '' : ` (${code})`}`;
    counts[sort] = (counts[sort] ?? 0) + 1;
  }
  return counts;
}

function recordedWriteOf({ user, verb, requestURI, requestObject, responseObject }): RecordedWrite {
  const { name } = responseObject.metadata;
  const metadata = { ...requestObject.metadata, name, resourceVersion: undefined };
  const [, namespace, account] = /^system:serviceaccount:(.*):(.*)/.exec(user.username) ?? [];
  return {
    verb: requestURI.includes('force=true') ? 'apply' : verb,
    path: requestURI,
    body: JSON.stringify({ ...requestObject, metadata }),
    name,
    account: account ? { namespace, name: account } : undefined,
  };
}

/** The API server's record of what the operators ask. */
export class AuditLog {
  private readonly folder = mkdtempSync(join(tmpdir(), 'headway-audit-'));
  private readonly file = join(this.folder, 'log');
  private readUpTo = 0;
  /** Callers take turns. */
  private reading = Promise.resolve([]);
  readonly flags: string[];

  constructor() {
    const policy = join(this.folder, 'policy.json');
    writeFileSync(policy, JSON.stringify(POLICY));
    this.flags = [
      `--audit-policy-file=${policy}`,
      `--audit-log-path=${this.file}`,
      '--audit-log-maxsize=100000',
    ];
  }

  /** What has been answered since the last call, but for watches and Lease renewals. */
  take(): Promise<Request[]> {
    return (this.reading = this.reading.then(() => this.readOn()));
  }

  /** The writes in `RECORDED_NAMESPACE` that were stored, in their order, but for Kubernetes' own. */
  async recorded(): Promise<RecordedWrite[]> {
    return (await readFile(this.file, 'utf8'))
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((one) => one.requestObject && one.responseStatus.code < 300)
      .filter(({ userAgent }) => !userAgent?.startsWith('kube-'))
      .map((one) => ({ ...one, version: Number(one.responseObject.metadata.resourceVersion) }))
      .sort((a, b) => a.version - b.version)
      .map(recordedWriteOf);
  }

  private async readOn() {
    const tail = await text(createReadStream(this.file, { start: this.readUpTo }));
    const whole = tail.slice(0, tail.lastIndexOf('\n') + 1);
    this.readUpTo += Buffer.byteLength(whole);
    return whole
      .split('\n')
      .slice(0, -1)
      .map((line) => {
        const { user, verb, objectRef = {}, requestURI, responseStatus } = JSON.parse(line);
        const { resource = requestURI, subresource, namespace, name } = objectRef;
        return {
          user: user.username,
          verb,
          resource: subresource ? `${resource}/${subresource}` : resource,
          namespace,
          name,
          code: responseStatus.code,
        };
      })
      .filter(({ verb, resource }) => verb !== 'watch' && resource !== 'leases');
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
