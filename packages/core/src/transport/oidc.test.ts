import { once } from 'node:events';
import * as fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, beforeEach, expect, jest, test } from '@jest/globals';
import { VirtualClock } from '../time/virtual-clock.fixture.js';
import { createAuthority, issueCertificate } from '../webhook/x509.js';
import { Credentials } from './credentials.js';
import { loadKubeconfig } from './kubeconfig.js';

const DISCOVERY = '/.well-known/openid-configuration';
const environment = { ...process.env };
let authority, server, issuer, folder, path, clock, grants, current, replies, warn;

const jwt = (seconds, name = 'old') => {
  const claims = { exp: new VirtualClock().now() / 1000 + seconds };
  return `${name}.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.secret`;
};
const issued = (count) => jwt(count * 3600, `id${count}`);

/** An issuer that takes each refresh token once. */
function grant({ form }) {
  if (form.refresh_token !== `secret-${current}`) return [400, { error: 'invalid_grant' }];
  return [200, { id_token: issued(++current), refresh_token: `secret-${current}` }];
}

async function serve(request, response) {
  const { origin, pathname } = new URL(request.url, issuer);
  const form = Object.fromEntries(new URLSearchParams(await text(request)));
  const call = { origin, form, authorization: request.headers.authorization };
  if (pathname === '/token') grants.push(call);
  const [status, body, headers] = (await replies[pathname]?.(call)) ?? [404, {}];
  response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
}

beforeAll(async () => {
  authority = await createAuthority({ commonName: 'issuer', days: 1 });
  const pair = await issueCertificate(authority, {
    commonName: 'a',
    days: 1,
    hosts: ['127.0.0.1'],
  });
  server = https.createServer(pair, serve).listen(0, '127.0.0.1');
  await once(server, 'listening');
  issuer = `https://127.0.0.1:${server.address().port}`;
});
afterAll(() => void server.close().closeAllConnections());
beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'headway-oidc-'));
  path = join(folder, 'config');
  clock = new VirtualClock();
  grants = [];
  current = 0;
  replies = {
    [DISCOVERY]: ({ origin }) => [200, { token_endpoint: `${origin}/token` }],
    '/token': grant,
  };
  warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
});
afterEach(() => {
  warn.mockRestore();
  process.env = { ...environment };
  fs.rmSync(folder, { recursive: true });
});

const CONTEXT = `current-context: c
contexts: [{name: c, context: {cluster: c, user: me}}]
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]
`;
const configOf = (more) => ({
  'idp-issuer-url': `${issuer}/`,
  'idp-certificate-authority-data': btoa(authority.cert),
  'client-id': 'app',
  'id-token': jwt(-1),
  'refresh-token': 'secret-0',
  ...more,
});
const usersOf = (more) => [
  { name: 'me', user: { 'auth-provider': { name: 'oidc', config: configOf(more) } } },
];
const write = (more) =>
  fs.writeFileSync(path, `${CONTEXT}users: ${JSON.stringify(usersOf(more))}\n`);
const read = (file = path) => fs.readFileSync(file, 'utf8');

async function open(choice = { kubeconfig: path }) {
  return new Credentials(await loadKubeconfig(choice), () => loadKubeconfig(choice), clock);
}
const tokenOf = async (credentials) =>
  (await (await credentials).get()).headers.Authorization?.replace('Bearer ', '');

test('a token is used until 10 s before it expires, and then renewed once for all', async () => {
  write({ 'id-token': jwt(20), 'client-id': 'my app', 'client-secret': 'a:b&ü' });
  const clients = [await open(), await open()];
  expect([await tokenOf(clients[0]), grants]).toEqual([jwt(20), []]);
  await clock.advance(10_000);
  expect(await Promise.all([...clients, ...clients].map(tokenOf))).toEqual(
    Array(4).fill(issued(1)),
  );
  expect(grants).toEqual([
    {
      origin: issuer,
      form: { grant_type: 'refresh_token', refresh_token: 'secret-0' },
      authorization: `Basic ${btoa('my+app:a%3Ab%26%C3%BC')}`,
    },
  ]);
  await clock.advance(3_600_000);
  expect(await tokenOf(clients[1])).toBe(issued(2));
});

test('an issuer may redirect, want the secret in the form, and keep its refresh token', async () => {
  fs.writeFileSync(join(folder, 'ca'), authority.cert);
  write({
    'client-secret': 'a&b',
    'idp-certificate-authority-data': undefined,
    'idp-certificate-authority': join(folder, 'ca'),
  });
  const before = read();
  replies = {
    [DISCOVERY]: () => [302, '', { Location: '/moved' }],
    '/moved': replies[DISCOVERY],
    '/token': ({ authorization }) => (authorization ? [401, {}] : [200, { id_token: issued(1) }]),
  };
  expect(await tokenOf(open())).toBe(issued(1));
  expect(grants[1].form).toMatchObject({ client_id: 'app', client_secret: 'a&b' });
  expect(read()).toBe(before.replace(`"${jwt(-1)}`, ` "${issued(1)}`));
});

test('the issuer is reached through the proxy that the environment names', async () => {
  const proxy = http.createServer(serve).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  process.env = { HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}` };
  write({ 'idp-issuer-url': 'http://issuer.invalid' });
  const token = await tokenOf(open()).finally(() => proxy.close().closeAllConnections());
  expect([token, grants[0]?.origin]).toEqual([issued(1), 'http://issuer.invalid']);
});

test.each([
  ['plain', `id-token: ${jwt(-1)} # mine\n      `, `id-token: "${issued(1)}" # mine\n      `],
  ['folded', `id-token: >-\n        ${jwt(-1)}\n      `, `id-token: "${issued(1)}"\n      `],
  ['empty', 'id-token: # mine\n      ', `id-token: "${issued(1)}" # mine\n      `],
  ['missing', '', `"id-token": "${issued(1)}"\n      `],
])('only the tokens change in the file that holds the user: %s', async (_, before, after) => {
  const users = (idToken, refreshToken) => `# Mine.
unknown:   [0644, 9007199254740993, yes]
users:
- name: other
  user: {auth-provider: {name: oidc, config: {refresh-token: secret-0}}}
- name: shared
  user: &login
   auth-provider:
    name: oidc
    config:
      idp-issuer-url: ${issuer}
      idp-certificate-authority-data: ${btoa(authority.cert)}
      ${idToken}refresh-token: ${refreshToken}
      client-id: app
- {name: me, user: *login}
`;
  const real = join(folder, 'real');
  const link = join(folder, 'link');
  fs.writeFileSync(path, CONTEXT);
  fs.writeFileSync(real, users(before, 'secret-0'));
  fs.chmodSync(real, 0o660);
  fs.symlinkSync(real, link);
  process.env.KUBECONFIG = [path, link].join(delimiter);
  expect(await tokenOf(open({}))).toBe(issued(1));
  expect([read(), read(real)]).toEqual([CONTEXT, users(after, '"secret-1"')]);
  expect([fs.readlinkSync(link), fs.statSync(real).mode & 0o777]).toEqual([real, 0o660]);
  expect(fs.readdirSync(folder).sort()).toEqual(['config', 'link', 'real']);
});

test('JSON stays JSON, a hard link stays one, and a lock that was left is left', async () => {
  write({ 'id-token': undefined });
  fs.linkSync(path, join(folder, 'twin'));
  fs.writeFileSync(`${path}.lock`, '');
  await tokenOf(open());
  expect(JSON.parse(read(join(folder, 'twin')).split('users:')[1])).toEqual(
    usersOf({ 'id-token': issued(1), 'refresh-token': 'secret-1' }),
  );
  expect(fs.existsSync(`${path}.lock`)).toBe(true);
}, 30_000);

test('the tokens of a read-only file are kept in memory, past a 401 too', async () => {
  write();
  fs.chmodSync(path, 0o400);
  const before = read();
  const credentials = await open();
  expect(await tokenOf(credentials)).toBe(issued(1));
  credentials.reject(credentials.get());
  await clock.advance(3_600_000);
  expect([await tokenOf(credentials), read()]).toEqual([issued(2), before]);
  expect(warn.mock.calls).toEqual([[expect.stringContaining(`${path}: it is read-only`)]]);
});

test('the tokens that kubectl has stored since are the ones that count', async () => {
  write();
  const credentials = await open();
  await tokenOf(credentials);
  write({ 'refresh-token': `secret-${(current = 5)}` });
  await clock.advance(3_600_000);
  expect(await tokenOf(credentials)).toBe(issued(6));
});

test('a login that is stored during a renewal is not overwritten', async () => {
  write();
  replies['/token'] = (call) => (write({ 'refresh-token': 'newer' }), grant(call));
  expect(await tokenOf(open())).toBe(issued(1));
  expect(read()).toContain('"newer"');
});

test('a refresh token that comes with no id_token is still stored', async () => {
  write();
  replies['/token'] = () => [200, { refresh_token: 'secret-1' }];
  await expect(tokenOf(open())).rejects.toThrow('sent no id_token');
  expect(read()).toContain('"secret-1"');
});

test('a silent issuer is given up on, and asked again', async () => {
  write();
  const asked = new Promise((resolve) => {
    replies['/token'] = () => new Promise(() => resolve());
  });
  const credentials = await open();
  const outcome = tokenOf(credentials).catch((error) => error.message);
  await Promise.race([asked, outcome]);
  await clock.advance(30_000);
  expect(await outcome).toContain('no answer within 30 s');
  replies['/token'] = grant;
  expect(await tokenOf(credentials)).toBe(issued(1));
});

test.each(
  [
    ['no refresh-token', { 'refresh-token': undefined }],
    ['no client-id', { 'client-id': undefined }],
    ['idp-issuer-url is not an http or https URL', { 'idp-issuer-url': 'issuer' }],
    ['not a valid JWT', { 'id-token': 'secret' }],
    [
      'idp-certificate-authority holds no certificate',
      { 'idp-certificate-authority-data': 'AAAA' },
    ],
    ['openid-configuration: unable to', { 'idp-certificate-authority-data': undefined }],
    ['answers 400 (invalid_grant); log in again', { 'refresh-token': 'secret-spent' }],
    [
      'answers 500',
      {},
      { '/token': () => [500, { error: 'secret-0', error_description: 'secret-0' }] },
    ],
    ['sent no id_token', {}, { '/token': () => [200, 'secret-1'] }],
    ['openid-configuration answers 404', {}, { [DISCOVERY]: undefined }],
    ['answers 302', {}, { [DISCOVERY]: () => [302, '', { Location: DISCOVERY }] }],
    ['token_endpoint is not', {}, { [DISCOVERY]: () => [200, '<html>'] }],
  ].map(([words, config, changed]) => [words, config, changed]),
)('a failure says "%s", shows no token and changes nothing', async (words, config, changed) => {
  write(config);
  Object.assign(replies, changed);
  const before = read();
  const message = await tokenOf(open()).catch((error) => error.message);
  expect(message).toContain(words);
  expect(message).toContain('user "me"');
  expect(message).not.toContain('secret');
  expect(read()).toBe(before);
});
