// The fields of a kubeconfig that are read, under the names that it gives them.
import { dirname, resolve, sep } from 'node:path';
import Type, { type Static, type TProperties } from 'typebox';
import { readDocuments } from '../input/streams.js';
import { UserError } from '../input/user-error.js';
import { describeFieldErrors } from '../objects/field-errors.js';
import { withoutNulls } from '../objects/object.js';
import { schemaErrors } from '../objects/schema-errors.js';

const text = Type.String();
const texts = Type.Array(text);
const flag = Type.Boolean();
const some = <Properties extends TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties));

const Exec = some({
  apiVersion: text,
  command: text,
  args: texts,
  env: Type.Array(some({ name: text, value: text })),
  installHint: text,
  interactiveMode: Type.Enum(['Never', 'IfAvailable', 'Always', '']),
  provideClusterInfo: flag,
});
const OidcConfig = some({
  'id-token': text,
  'refresh-token': text,
  'client-id': text,
  'client-secret': text,
  'idp-issuer-url': text,
  // Unlike the other paths, kubectl takes this one as relative to the working directory.
  'idp-certificate-authority': text,
  'idp-certificate-authority-data': text,
});
const User = some({
  token: text,
  tokenFile: text,
  'token-file': text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  exec: Exec,
  'auth-provider': some({ name: text, config: OidcConfig }),
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': Type.Record(text, texts),
});
const Cluster = some({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: Type.Array(some({ name: text, extension: Type.Unknown() })),
});
const Context = some({ cluster: text, user: text, namespace: text });

const KubeconfigFile = some({
  'current-context': text,
  clusters: Type.Array(some({ name: text, cluster: Cluster })),
  contexts: Type.Array(some({ name: text, context: Context })),
  users: Type.Array(some({ name: text, user: User })),
});
export type KubeconfigFile = Static<typeof KubeconfigFile>;
export type Cluster = Static<typeof Cluster>;
export type User = Static<typeof User>;
export type Exec = Static<typeof Exec>;
export type OidcConfig = Static<typeof OidcConfig>;
export type OidcTokens = Pick<OidcConfig, 'id-token' | 'refresh-token'>;

/** A user's name, and the file that defines it. */
export interface UserEntry {
  readonly path: string;
  readonly name: string;
}

/** Reads one file, and resolves the paths in it, which are relative to the file. */
export async function readKubeconfigFile(path: string): Promise<KubeconfigFile> {
  const [document] = await readDocuments(path);
  const value = withoutNulls(document?.value ?? {});
  const errors = schemaErrors(KubeconfigFile, value);
  if (errors.length > 0)
    throw new UserError(`${path} is not a valid kubeconfig: ${describeFieldErrors(errors)}`);

  const file = value as KubeconfigFile;
  const absolute = (given?: string) => given && resolve(dirname(path), given);
  for (const { cluster = {} } of file.clusters ?? [])
    cluster['certificate-authority'] = absolute(cluster['certificate-authority']);
  for (const { user = {} } of file.users ?? []) {
    user.tokenFile = absolute(user.tokenFile ?? user['token-file']);
    user['client-certificate'] = absolute(user['client-certificate']);
    user['client-key'] = absolute(user['client-key']);
    const { exec } = user;
    if (exec && ['/', sep].some((separator) => exec.command?.includes(separator)))
      exec.command = absolute(exec.command);
  }
  return file;
}
