// The client library takes a kubeconfig's fields on trust, whatever their types.
import Type, { type Static, type TProperties } from 'typebox';
import { describeFieldErrors } from '../objects/field-errors.js';
import { withoutNulls } from '../objects/object.js';
import { schemaErrors } from '../objects/schema-errors.js';

const text = Type.String();
const some = <Properties extends TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties));

const Exec = some({
  apiVersion: text,
  command: text,
  args: Type.Array(text),
  env: Type.Array(some({ name: text, value: text })),
});
const User = some({
  token: text,
  tokenFile: text,
  'token-file': text,
  'client-certificate': text,
  'client-key': text,
  exec: Exec,
});
const Cluster = some({ server: text, 'certificate-authority': text, 'proxy-url': text });
const Context = some({ cluster: text, user: text, namespace: text });

const KubeconfigFile = some({
  'current-context': text,
  clusters: Type.Array(some({ name: text, cluster: Cluster })),
  contexts: Type.Array(some({ name: text, context: Context })),
  users: Type.Array(some({ name: text, user: User })),
});
export type KubeconfigFile = Static<typeof KubeconfigFile>;

export function checkedKubeconfig(value: unknown): KubeconfigFile {
  const file = withoutNulls(value);
  const errors = schemaErrors(KubeconfigFile, file);
  if (errors.length > 0) throw new Error(describeFieldErrors(errors));
  return file as KubeconfigFile;
}
