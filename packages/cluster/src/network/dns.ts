import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, isIPv4 } from 'node:net';
import dns, { type Answer, type Packet } from 'dns-packet';
import { BRIDGE_ADDRESS, CLUSTER_DOMAIN } from './addresses.js';
import { clusterIpOf, type Services } from './services.js';

const PORT = 53;
const NAME_ERROR = 3;
const MAX_DATAGRAM_BYTES = 512;
const MAX_ALIAS_CHAIN = 8;
const dashed = (address: string) => address.replaceAll('.', '-');

/** The records of a name, or undefined if it does not exist. A TTL of 0 prevents caching. */
export function lookUp(name: string, services: Services, depth = 0): Answer[] | undefined {
  const suffix = `.${CLUSTER_DOMAIN}`;
  const lower = name.toLowerCase().replace(/\.$/, '');
  if (!lower.endsWith(suffix) || depth > MAX_ALIAS_CHAIN) return undefined;
  const [zone, namespace, label = '', host, ...more] = lower
    .slice(0, -suffix.length)
    .split('.')
    .reverse();
  const records = (addresses: readonly string[]) =>
    addresses.length > 0
      ? addresses.map((data): Answer => ({ type: 'A', name, ttl: 0, data }))
      : undefined;

  if (zone === 'pod' && !host) return records([label.replaceAll('-', '.')].filter(isIPv4));
  const service = zone === 'svc' && more.length === 0 && services.get({ namespace, name: label });
  if (!service) return undefined;

  const alias = service.spec?.externalName;
  if (alias && !host) {
    return [
      { type: 'CNAME', name, ttl: 0, data: alias },
      ...(lookUp(alias, services, depth + 1) ?? []),
    ];
  }
  const clusterIP = clusterIpOf(service);
  if (clusterIP && !host) return records([clusterIP]);
  const endpoints = services
    .endpointsOf(service)
    .filter(({ address, hostname }) => !host || host === (hostname ?? dashed(address)));
  return records(endpoints.map(({ address }) => address));
}

function reply({ id, questions = [] }: Packet, services: Services): Packet & { flags: number } {
  const [question] = questions;
  const records = question && lookUp(question.name, services);
  const flags = dns.AUTHORITATIVE_ANSWER | dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE;
  return {
    id,
    questions,
    type: 'response',
    flags: flags | (records ? 0 : NAME_ERROR),
    answers: records?.filter(({ type }) => type === 'CNAME' || type === question?.type),
  };
}

/** Serves cluster DNS from the current Services, over UDP and, for long answers, TCP. */
export async function serveDns(services: Services): Promise<void> {
  const udp = createSocket('udp4', (message, { port, address }) => {
    try {
      const answer = reply(dns.decode(message), services);
      const fits = dns.encodingLength(answer) <= MAX_DATAGRAM_BYTES;
      const cut = { ...answer, answers: [], flags: answer.flags | dns.TRUNCATED_RESPONSE };
      udp.send(dns.encode(fits ? answer : cut), port, address, () => undefined);
    } catch {
      // Ignore a datagram that is not a DNS query.
    }
  }).bind(PORT, BRIDGE_ADDRESS);

  const tcp = createServer((socket) => {
    let pending = Buffer.alloc(0);
    socket.on('error', () => undefined);
    socket.on('data', (chunk) => {
      pending = Buffer.concat([pending, chunk]);
      while (pending.length >= 2 && pending.length >= 2 + pending.readUInt16BE()) {
        const end = 2 + pending.readUInt16BE();
        try {
          socket.write(dns.streamEncode(reply(dns.decode(pending.subarray(2, end)), services)));
        } catch {
          socket.destroy();
        }
        pending = pending.subarray(end);
      }
    });
  }).listen(PORT, BRIDGE_ADDRESS);

  await Promise.all([once(udp, 'listening'), once(tcp, 'listening')]);
}
