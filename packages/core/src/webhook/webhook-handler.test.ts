import { once } from 'node:events';
import { request } from 'node:http';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { afterEach, expect, test } from '@jest/globals';
import { serve } from '../http/server.js';
import { ConfigMap, Secret } from '../objects/built-in-kinds.js';
import { never, scriptedServer } from '../transport/scripted-server.fixture.js';
import { webhookHandler } from './webhook-handler.js';

const MIB = 1024 * 1024;
const VALIDATE = '/validate--v1-configmap';
const cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

async function until(isSo) {
  while (!isSo()) await setImmediate();
}

/** A webhook whose rule reads a Secret, which never comes, for an object named `slow`. */
async function startWebhook() {
  const { environment, clock, requests } = scriptedServer(never);
  const validate = ({ metadata }, { view }) => {
    if (metadata.name === 'slow') view.get(Secret, { namespace: 'default', name: 'a' });
    return [];
  };
  const handle = webhookHandler(
    {
      admission: [{ name: 'rule', kind: ConfigMap, validate }],
      conversions: [{ kind: ConfigMap, earlierVersion: 'v0', upgrade() {}, downgrade() {} }],
    },
    { of: () => undefined },
    { admissionSeconds: { observe() {} } },
    environment,
  );
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const address = { host: '127.0.0.1', port: probe.address().port };
  await once(probe.close(), 'close');
  const received = [];
  const server = await serve('webhooks', address, undefined, (path, incoming, ...more) => {
    received.push(incoming);
    return handle(path, incoming, ...more);
  });
  cleanUps.push(() => server.close());

  function open(path, headers = {}) {
    const call = request({ ...address, path, method: 'POST', headers, agent: false });
    call.setHeader('Connection', 'keep-alive');
    cleanUps.push(() => call.destroy());
    const reply = new Promise((resolve) => call.on('response', resolve).on('error', resolve));
    return { call, reply };
  }
  async function post(path, body) {
    const { call, reply } = open(path);
    call.end(body);
    const response = await reply;
    return { code: response.statusCode, body: await text(response) };
  }
  return { address, clock, requests, received, open, post };
}

const admission = (name, data?) =>
  JSON.stringify({ request: { uid: 'a', object: { metadata: { name }, data } } });
function conversion(count, data) {
  const objects = Array(count).fill({ apiVersion: 'v0', kind: 'ConfigMap', data });
  return JSON.stringify({ request: { uid: 'a', desiredAPIVersion: 'v1', objects } });
}

test('a long list is converted, and a longer one is refused', async () => {
  const { post } = await startWebhook();
  const { body } = await post('/convert', conversion(3000, '{['.repeat(1250)));
  expect(JSON.parse(body).response.convertedObjects).toHaveLength(3000);
  expect(await post('/convert', conversion(9, 'x'.repeat(MIB)))).toEqual({
    code: 400,
    body: 'the request is larger than 8388608 bytes',
  });
});

test('a conversion keeps the digits of a long integer', async () => {
  const { post } = await startWebhook();
  const share = '"weightedShare":9223372036854775806';
  const asked = conversion(1, { weightedShare: 0 }).replace('"weightedShare":0', share);
  expect((await post('/convert', asked)).body).toContain(share);
});

test('a body of empty maps, which takes twenty times its size once parsed, is refused', async () => {
  const { post } = await startWebhook();
  expect(await post(VALIDATE, admission('a', ['\\', '"', ...Array(300_000).fill({})]))).toEqual({
    code: 400,
    body: 'the request has more than 262144 maps and lists',
  });
});

test('senders that stall lose their bytes, oldest first, and a call is answered meanwhile', async () => {
  const { open, post, clock, received } = await startWebhook();
  const stalled = [];
  for (let index = 0; index < 12; index++) {
    const { call, reply } = open('/convert', { 'Content-Length': 8 * MIB });
    call.write(Buffer.alloc(7 * MIB, ' '));
    stalled.push(reply);
    await until(() => received[index]?.socket.bytesRead > 7 * MIB);
    await clock.advance(100);
  }
  expect((await post(VALIDATE, admission('a', 'x'.repeat(MIB)))).body).toContain('"allowed":true');
  for (const { statusCode, headers } of await Promise.all(stalled.slice(0, 3)))
    expect([statusCode, headers['retry-after']]).toEqual([429, '1']);
}, 20_000);

test('a caller that does not read its answer loses it', async () => {
  const { open, clock, received } = await startWebhook();
  const body = conversion(7, 'x'.repeat(1.1 * MIB));
  for (let index = 0; index < 10; index++) {
    const { call, reply } = open('/convert');
    call.end(body);
    (await reply).on('error', () => undefined);
    await clock.advance(100);
  }
  expect([received[0].socket.destroyed, received[9].socket.destroyed]).toEqual([true, false]);
}, 20_000);

test('a review that waits for the API server counts at its parsed size', async () => {
  const { post, clock, requests } = await startWebhook();
  const body = admission('slow', 'x'.repeat(5 * MIB));
  const first = post(VALIDATE, body);
  await until(() => requests.length === 1);
  await clock.advance(100);
  const second = post(VALIDATE, body);
  await until(() => requests.length === 2);
  await clock.advance(9000);
  expect([(await first).code, (await second).code]).toEqual([429, 500]);
}, 20_000);

test('past the limit on connections, the one that has been unused longest is closed', async () => {
  const { address, post } = await startWebhook();
  const sockets = [];
  cleanUps.push(() => sockets.forEach((socket) => socket.destroy()));
  for (let index = 0; index < 2048; index++) {
    sockets.push(connect(address).resume());
    await once(sockets[index], 'connect');
  }
  const closed = once(sockets[0], 'close');
  expect((await post(VALIDATE, admission('a'))).code).toBe(200);
  await closed;
  expect(sockets.filter(({ destroyed }) => destroyed)).toHaveLength(1);
}, 20_000);
