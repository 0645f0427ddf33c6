// The floor of a drain: one job's writes are recorded, and are then sent again for every job with no
// operator and no webhook running. What is left is the cost of the API server and of the harness.
import { connect, type ApiClient } from '@headway-k8s/core/runtime';
import { eventually } from '@headway-k8s/testing';
import type { Arena } from '../arena/arena.js';
import { RECORDED_NAMESPACE, type RecordedWrite } from '../arena/audit-log.js';
import { playOf, type OperatorName } from '../jobs/index.js';
import { inParallel, named } from '../jobs/play.js';

/** Changes that come together share a write, so the job with the fewest writes is replayed. */
const RECORDED_JOBS = named('recorded-job', 64).map((job) => `${job}-x`);
const JOBS_AT_ONCE = 32;

const CONTENT_TYPES = {
  create: 'application/json',
  patch: 'application/merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

async function record(arena: Arena, operator: OperatorName) {
  const play = await playOf(arena, operator, RECORDED_NAMESPACE);
  await Promise.all(RECORDED_JOBS.map((job) => eventually(() => play.submit(job))));
  await play.milestones.lastOf(RECORDED_JOBS, 'finished');
  await arena.quiet();
  const writes = await arena.audit.recorded();
  return RECORDED_JOBS.map((job) => ({
    job,
    writes: writes.filter(({ name }) => name.includes(job)),
  })).reduce((a, b) => (a.writes.length <= b.writes.length ? a : b));
}

async function send(client: ApiClient, { verb, path, body }: RecordedWrite) {
  const { status, body: reply } = await client.send({
    method: verb === 'create' ? 'POST' : 'PATCH',
    path,
    headers: { 'Content-Type': CONTENT_TYPES[verb] },
    body,
    signal: new AbortController().signal,
  });
  let text = '';
  for await (const chunk of reply) text += chunk;
  if (status >= 300) throw new Error(`a replayed write to ${path} failed: ${text}`);
}

/** Gives a function that sends these jobs' writes, and gives the time at which it was done. */
export async function replaying(arena: Arena, operator: OperatorName, namespace: string) {
  const { job: recordedJob, writes } = await record(arena, operator);
  await Promise.all(arena.contenders.splice(0).map((contender) => contender.stop()));
  await arena.removeWebhooks();
  const account = writes.find((write) => write.account)?.account;
  const asOperator = await connect({
    kubeconfig: await arena.world.cluster.kubeconfigFor(account),
  });
  arena.onClose(() => asOperator.close());
  await arena.audit.take();

  async function replay(job: string) {
    const renamed = (text: string) =>
      text.replaceAll(recordedJob, job).replaceAll(RECORDED_NAMESPACE, namespace);
    for (const write of writes) {
      const client = write.account ? asOperator : arena.client;
      await send(client, { ...write, path: renamed(write.path), body: renamed(write.body) });
    }
  }
  return async (jobs: readonly string[]) => {
    await inParallel(jobs, replay, JOBS_AT_ONCE);
    return performance.now();
  };
}
