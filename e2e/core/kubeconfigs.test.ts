// Each kubeconfig goes to kubectl and to Headway, and a mock server must hear the same from both.
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, expect, test } from '@jest/globals';
import { connect } from '@headway-k8s/core/runtime';
import { parse } from 'yaml';
import { shippedOperator, useWorld } from '../harness/index.js';
import { run } from '../harness/run.js';
import { REMOTE, startMocks } from './kubeconfigs.fixture.js';
import { kubeconfigWith, runToEnd } from './programs.js';

const world = useWorld({ nodes: 0 });
const { ports, root, authority, client: alice, heard, close } = await startMocks();
const ownEnv = process.env;
afterEach(() => void (process.env = ownEnv));
afterAll(close);

const at = (scheme, port, login = '') => `${scheme}://${login}127.0.0.1:${port}`;
const server = at('https', ports.api);
const remote = `https://${REMOTE}:${ports.api}`;
const proxy = at('http', ports.proxy);
const socks = at('socks5', ports.socks);
const bearer = { authorization: 'Bearer secret' };
const certificate = { 'client-certificate-data': btoa(alice.cert), 'client-key': 'alice.key' };

const EXEC_API = 'client.authentication.k8s.io/v1';
const plugin = (script, more = {}) => ({
  exec: {
    apiVersion: EXEC_API,
    interactiveMode: 'IfAvailable',
    command: 'sh',
    args: ['-c', script],
    ...more,
  },
});
const printing = (status) =>
  `printf %s '${JSON.stringify({ apiVersion: EXEC_API, kind: 'ExecCredential', status })}'`;

/** A home with a kubeconfig in the usual place, and the variables to run with. */
function homeWith({ cluster = {}, user = { token: 'secret' }, env = () => ({}) }) {
  const HOME = mkdtempSync(join(world.cluster.stateDirectory, 'home-'));
  const folder = join(HOME, '.kube');
  mkdirSync(folder);
  const files = {
    config: JSON.stringify({
      'current-context': 'a',
      contexts: [{ name: 'a', context: { cluster: 'a', user: user ? 'a' : undefined } }],
      clusters: [{ name: 'a', cluster: { server, 'certificate-authority': 'ca.crt', ...cluster } }],
      users: user ? [{ name: 'a', user }] : null,
    }),
    later: JSON.stringify({ 'current-context': 'b', users: [{ name: 'a', user: { token: 'b' } }] }),
    'ca.crt': authority.cert,
    'root.crt': root.cert,
    'alice.key': alice.key,
    token: 'secret\n',
    login: `#!/bin/sh\n${printing({ token: 'secret' })}`,
  };
  for (const [name, text] of Object.entries(files))
    writeFileSync(join(folder, name), text, { mode: 0o700 });
  return { PATH: ownEnv.PATH, HOME, ...env(folder) };
}

const CLIENTS = {
  async kubectl(env) {
    const args = ['get', '--raw', '/api'];
    return JSON.parse(await run(world.cluster.kubectl, args, { env }));
  },
  async headway(env) {
    process.env = env;
    const client = await connect();
    return client.request('/api', { name: 'é' }).finally(() => client.close());
  },
};

const impersonation = {
  token: 'secret',
  as: 'zoë',
  'as-uid': '7',
  'as-groups': ['a', 'b, c'],
  'as-user-extra': { "example.com/a%'": ['x', 'y'] },
};
const impersonated = {
  ...bearer,
  'impersonate-user': 'zoë',
  'impersonate-uid': '7',
  'impersonate-group': 'a|b, c',
  "impersonate-extra-example.com%2fa%25'": 'x|y',
};
const inList =
  (...names) =>
  (folder) => ({ KUBECONFIG: names.map((name) => join(folder, name)).join(delimiter) });

// prettier-ignore
test.each([
  ['an intermediate CA', {}, bearer],
  ['tls-server-name', { cluster: { server: at('https', ports.misnamed), 'tls-server-name': 'localhost' } }, bearer],
  ['insecure-skip-tls-verify', { cluster: { 'certificate-authority': null, 'insecure-skip-tls-verify': true } }, bearer],
  ['disable-compression', { cluster: { 'disable-compression': true } }, { ...bearer, isPlain: true }],
  ['a token file', { user: { tokenFile: 'token' } }, bearer],
  ['a password', { user: { username: 'a', password: 'é' } }, { authorization: 'Basic YTrDqQ==' }],
  ['a client certificate', { user: certificate }, { certificate: 'alice' }],
  ['impersonation', { user: impersonation }, impersonated],
  ['a plugin beside the kubeconfig', { user: plugin('', { command: './login' }) }, bearer],
  ['a plugin that gives a certificate', { user: plugin(printing({ clientCertificateData: alice.cert, clientKeyData: alice.key })) }, { certificate: 'alice' }],
  ['a token and a plugin, which is not run', { user: { token: 'secret', ...plugin('exit 1') } }, bearer],
  ['a certificate and a plugin, which is not run', { user: { ...certificate, ...plugin('exit 1') } }, { certificate: 'alice' }],
  ['an OIDC token', { user: { 'auth-provider': { name: 'oidc', config: { 'idp-issuer-url': server, 'client-id': 'a', 'id-token': 'a.eyJleHAiOjk5OTk5OTk5OTl9.c' } } } }, { authorization: 'Bearer a.eyJleHAiOjk5OTk5OTk5OTl9.c' }],
  ['plain HTTP and no user', { cluster: { server: at('http', ports.plain) }, user: null }, {}],
  ['plain HTTP, which gets no token', { cluster: { server: at('http', ports.plain) } }, {}],
  ['an address with no scheme', { cluster: { server: `127.0.0.1:${ports.plain}`, 'certificate-authority': null }, user: null }, {}],
  ['a missing file in $KUBECONFIG', { env: inList('absent', 'config', 'later') }, bearer],
  ['~/.kube/config in a Pod', { env: () => ({ KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '1' }) }, bearer],
  ['proxy-url', { cluster: { 'proxy-url': at('http', ports.proxy, 'me:p%40ss@') } }, bearer, 'CONNECT me:p@ss@127.0.0.1'],
  ['a proxy that speaks TLS', { cluster: { server: remote, 'proxy-url': at('https', ports.secureProxy) } }, bearer, `CONNECT ${REMOTE}`],
  ['a client certificate through a proxy', { cluster: { 'proxy-url': proxy }, user: certificate }, { certificate: 'alice' }, 'CONNECT 127.0.0.1'],
  ['SOCKS to an IP', { cluster: { 'proxy-url': socks } }, bearer, 'SOCKS 127.0.0.1'],
  ['SOCKS to a name', { cluster: { server: remote, 'proxy-url': socks } }, bearer, `SOCKS ${REMOTE}`],
  ['HTTPS_PROXY', { cluster: { server: remote }, env: () => ({ HTTPS_PROXY: proxy, NO_PROXY: 'other.invalid' }) }, bearer, `CONNECT ${REMOTE}`],
  ['https_proxy with no scheme', { cluster: { server: remote }, env: () => ({ https_proxy: `127.0.0.1:${ports.proxy}` }) }, bearer, `CONNECT ${REMOTE}`],
  ['HTTP_PROXY', { cluster: { server: `http://${REMOTE}` }, env: () => ({ HTTP_PROXY: proxy }) }, {}, `FORWARD ${REMOTE}`],
  ['HTTPS_PROXY, which loopback passes by', { env: () => ({ HTTPS_PROXY: proxy }) }, bearer],
].map(([name, setUp, identity, route]) => ({ name, setUp, identity, route })))('$name', async ({ setUp, identity, route }) => {
  for (const [name, ask] of Object.entries(CLIENTS)) {
    Object.assign(heard, { proxied: [], connections: 0 });
    const answer = await ask(homeWith(setUp));
    expect([name, answer, [...new Set(heard.proxied)]]).toEqual([name, identity, route ? [route] : []]);
    expect(heard.connections).toBeLessThanOrEqual(1);
  }
});

// prettier-ignore
test.each([
  ['a CA that did not sign the certificate', { cluster: { 'certificate-authority': 'root.crt' } }, 'issuer certificate'],
  ['a CA that is no certificate', { cluster: { 'certificate-authority': 'token' } }, 'certificate-authority holds no certificate'],
  ["another host's certificate, through SOCKS", { cluster: { server: at('https', ports.misnamed), 'proxy-url': socks } }, 'does not match'],
  ["another host's certificate, through a proxy", { cluster: { server: at('https', ports.misnamed), 'proxy-url': proxy } }, 'does not match'],
  ['a proxy that says no', { cluster: { 'proxy-url': at('http', ports.proxy, 'stranger:a@') } }, /the proxy at 127.0.0.1:\d+ answers 404/],
  ['a proxy of an unknown kind', { cluster: { 'proxy-url': at('ftp', ports.proxy) } }, 'proxy-url must be'],
  ['groups with no user to impersonate', { user: { token: 'secret', 'as-groups': ['a'] } }, 'as-groups'],
  ['a plugin that fails', { user: plugin('exit 3') }, 'sh exited with 3'],
  ['a plugin that prints no credential', { user: plugin('echo hello') }, 'sh printed no ExecCredential'],
  ['a missing plugin', { user: plugin('', { command: 'absent', installHint: 'Ask the admin.' }) }, /absent.*Ask the admin/],
  ['a plugin that needs a terminal', { user: plugin(printing({ token: 'a' }), { interactiveMode: 'Always' }) }, 'needs a terminal'],
  ['the gcp auth-provider', { user: { 'auth-provider': { name: 'gcp' } } }, 'auth-provider "gcp"'],
])('%s is refused', async (_name, setUp, words) => {
  await expect(CLIENTS.kubectl(homeWith(setUp))).rejects.toThrow();
  await expect(CLIENTS.headway(homeWith(setUp))).rejects.toThrow(words);
});

test('the API server takes us for the user that is impersonated', async () => {
  const { user } = parse(readFileSync(world.cluster.kubeconfig, 'utf8')).users[0];
  const kubeconfig = kubeconfigWith(world, {
    user: { ...impersonation, token: undefined, ...user },
  });
  const client = await connect({ kubeconfig });
  const review = await client.request('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
  client.close();
  expect(review.status.userInfo).toEqual({
    username: 'zoë',
    uid: '7',
    groups: ['a', 'b, c', 'system:authenticated'],
    extra: impersonation['as-user-extra'],
  });
});

test("a plugin's words reach the terminal", async () => {
  const user = plugin('echo Open this page. >&2; exit 1');
  const { stderr } = await runToEnd(shippedOperator('jobset').script, [], homeWith({ user }));
  expect(stderr).toMatch(/^Open this page.\n.*cannot get credentials: sh exited with 1\n$/);
});

test('a plugin is told of the cluster as kubectl tells it', async () => {
  const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
  const info = `$(printf %s "$KUBERNETES_EXEC_INFO" | base64 | tr -d '\\n')`;
  const script = `info=${info}; ${printing({ token: "'$info'" })}`;
  const setUp = {
    cluster: { extensions, 'proxy-url': proxy, 'tls-server-name': REMOTE },
    user: plugin(script, { provideClusterInfo: true, interactiveMode: 'Never' }),
  };
  const told = async (ask) => JSON.parse(atob((await ask(homeWith(setUp))).authorization.slice(7)));
  const expected = await told(CLIENTS.kubectl);
  expect(expected.spec.cluster.config).toEqual({ audience: 'a' });
  expect(await told(CLIENTS.headway)).toEqual(expected);
});
