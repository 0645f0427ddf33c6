// An API server and proxies on loopback, which note what they are sent.
import { generateKeyPairSync, webcrypto } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { createAuthority, issueCertificate } from '@headway-k8s/core/internal';

/** No name server knows it, so only a proxy can reach it. */
export const REMOTE = 'api.cluster.invalid';
const LOOPBACK = '127.0.0.1';

async function intermediateOf(root) {
  const x509 = await import('@peculiar/x509');
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  const own = await createAuthority({ commonName: 'intermediate', days: 1, key });
  const { subject, publicKey, extensions, notBefore, notAfter } = new x509.X509Certificate(
    own.cert,
  );
  const der = x509.PemConverter.decodeFirst(root.key);
  const signed = await x509.X509CertificateGenerator.create({
    subject,
    publicKey,
    extensions,
    notBefore,
    notAfter,
    issuer: new x509.X509Certificate(root.cert).subject,
    signingKey: await webcrypto.subtle.importKey('pkcs8', der, algorithm, false, ['sign']),
    signingAlgorithm: algorithm,
  });
  return { cert: signed.toString('pem'), key };
}

export async function startMocks() {
  const root = await createAuthority({ commonName: 'root', days: 1 });
  const authority = await intermediateOf(root);
  const issue = (commonName, hosts) => issueCertificate(authority, { commonName, hosts, days: 1 });
  const pair = await issue('server', [LOOPBACK, REMOTE]);
  const heard = { proxied: [], connections: 0 };
  const servers = [];
  const sockets = new Set();

  async function listen(server) {
    server.on('connection', (socket) => sockets.add(socket.on('error', () => undefined)));
    await once(server.listen(0, LOOPBACK), 'listening');
    servers.push(server);
    return server.address().port;
  }
  const join = (socket, port) => pipeline(socket, connect(port, LOOPBACK), socket, () => undefined);

  /** Answers with who the request says that it is from. */
  function echo({ headersDistinct, socket }, response) {
    const headers = Object.entries(headersDistinct)
      .filter(([name]) => /^(authorization|impersonate-)/.test(name))
      .map(([name, values]) => [name, Buffer.from(values.join('|'), 'latin1').toString()]);
    const certificate = socket.getPeerCertificate?.().subject?.CN;
    const isPlain = !headersDistinct['accept-encoding']?.includes('gzip') || undefined;
    response.end(JSON.stringify({ ...Object.fromEntries(headers), certificate, isPlain }));
  }

  const asProxy = (server) =>
    server
      .on('connect', ({ url, headers }, socket) => {
        const login = atob(headers['proxy-authorization']?.slice('Basic '.length) ?? '');
        if (login.startsWith('stranger')) return socket.end('HTTP/1.1 404 Not Found\r\n\r\n');
        heard.proxied.push(`CONNECT ${login && `${login}@`}${url.replace(/:\d+$/, '')}`);
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        join(socket, Number(url.split(':').at(-1)));
      })
      .on('request', (request, response) => {
        heard.proxied.push(`FORWARD ${new URL(request.url).hostname}`);
        echo(request, response);
      });

  const socks = createServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.of(5, 0));
    const [asked] = await once(socket, 'data');
    const isName = asked[3] === 3;
    heard.proxied.push(`SOCKS ${isName ? asked.subarray(5, -2) : asked.subarray(4, 8).join('.')}`);
    socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    join(socket, asked.readUInt16BE(asked.length - 2));
  });

  const api = https.createServer({ ...pair, requestCert: true, rejectUnauthorized: false }, echo);
  api.on('connection', () => heard.connections++);
  return {
    root,
    authority,
    heard,
    client: await issue('alice'),
    ports: {
      api: await listen(api),
      misnamed: await listen(https.createServer(await issue('other', ['localhost']), echo)),
      plain: await listen(http.createServer(echo)),
      proxy: await listen(asProxy(http.createServer())),
      secureProxy: await listen(asProxy(https.createServer(pair))),
      socks: await listen(socks),
    },
    close() {
      for (const server of servers) server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
