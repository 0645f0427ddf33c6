import { X509Certificate } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import { nextRenewal, renew } from './renewal.js';
import { DAY_MS } from './x509.js';

const START = Date.parse('2030-01-01T00:00:00Z');
const HOSTS = ['hook.system.svc', '127.0.0.1'];
const NOTHING = { authority: { cert: '', key: '' }, leaf: { cert: '', key: '' } };
const parse = ({ cert }) => new X509Certificate(cert);
const vouches = (authority, leaf) =>
  parse(leaf).checkIssued(parse(authority)) && parse(leaf).verify(parse(authority).publicKey);

let first;
beforeAll(async () => (first = await renew(NOTHING, HOSTS, START)));

test('the first certificates serve every host, and are backdated an hour', () => {
  expect(vouches(first.authority, first.leaf)).toBe(true);
  expect(parse(first.leaf).subjectAltName).toBe('DNS:hook.system.svc, IP Address:127.0.0.1');
  expect(Date.parse(parse(first.leaf).validFrom)).toBe(START - 3_600_000);
});

test('the leaf is renewed 90 days before it expires, and not sooner', async () => {
  const due = nextRenewal(first);
  expect(due).toBe(START + 275 * DAY_MS);
  expect(await renew(first, HOSTS, due - 1)).toEqual(first);
  const renewed = await renew(first, HOSTS, due);
  expect([renewed.authority, nextRenewal(renewed)]).toEqual([first.authority, due + 275 * DAY_MS]);
});

test('across a renewal of the authority, old and new bundles both vouch for old and new leaves', async () => {
  const renewed = await renew(first, HOSTS, START + 3600 * DAY_MS);
  expect(renewed.authority.cert).not.toBe(first.authority.cert);
  expect([vouches(first.authority, renewed.leaf), vouches(renewed.authority, first.leaf)]).toEqual([
    true,
    true,
  ]);
});

test.each([
  ['a new host', () => first, [...HOSTS, 'other.system.svc']],
  [
    'a damaged leaf',
    () => ({ ...first, leaf: { ...first.leaf, key: first.authority.key } }),
    HOSTS,
  ],
  ['a lost authority', () => ({ ...first, authority: NOTHING.authority }), HOSTS],
])('%s gets a new leaf', async (_name, current, hosts) => {
  const { authority, leaf } = await renew(current(), hosts, START);
  expect([leaf.cert === first.leaf.cert, vouches(authority, leaf)]).toEqual([false, true]);
  expect(parse(leaf).checkHost(hosts.findLast((host) => host.endsWith('.svc')))).toBeDefined();
});
