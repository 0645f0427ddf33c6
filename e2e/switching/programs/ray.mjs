// As much of Ray as the operators use. A job's entrypoint is its name, and the test meets it at /desk.
/* global fetch */
import { appendFileSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const args = process.argv.slice(2);
const after = (flag) => args[args.indexOf(flag) + 1];

function serveDashboard() {
  const jobs = new Map();
  createServer(async (request, reply) => {
    const [id, action] = request.url.split('/').slice(3);
    const answer = (body) => reply.end(JSON.stringify(body));
    if (request.method === 'POST' && !id) {
      const { submission_id, entrypoint } = await json(request);
      appendFileSync('/desk/submissions', `${entrypoint}\n`);
      jobs.set(submission_id, {
        submission_id,
        entrypoint,
        status: 'RUNNING',
        start_time: Date.now(),
      });
      return answer({ submission_id, job_id: submission_id });
    }
    const job = jobs.get(id);
    if (!job) return reply.writeHead(404).end(`Job ${id} does not exist`);
    const end =
      action === 'stop' ? 'STOPPED' : existsSync(`/desk/${job.entrypoint}`) && 'SUCCEEDED';
    if (end && !job.end_time) Object.assign(job, { status: end, end_time: Date.now() });
    answer(action === 'stop' ? { stopped: true } : job);
  }).listen(8265);
}

async function ask(path, body) {
  for (; ; await sleep(1000)) {
    const options = body && { method: 'POST', body: JSON.stringify(body) };
    const reply = await fetch(`${after('--address')}/api/jobs/${path}`, options).catch(() => {});
    if (reply) return reply.ok ? reply.json() : process.exit(1);
  }
}

async function follow(id) {
  while ((await ask(id)).status === 'RUNNING') await sleep(2000);
}

if (args[0] === 'start') serveDashboard();
else if (args[1] === 'status') console.log(`Status for job is ${(await ask(args.at(-1))).status}`);
else if (args[1] === 'logs') await follow(args.at(-1));
else {
  await ask('', { submission_id: after('--submission-id'), entrypoint: after('--') });
  if (!args.includes('--no-wait')) await follow(after('--submission-id'));
}
