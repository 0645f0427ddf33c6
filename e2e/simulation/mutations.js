// Known bugs, put back one at a time to show that the simulator's checks can fail.
export const MUTATIONS = [
  {
    name: 'An unready Pod that is called healthy',
    edits: [
      {
        file: 'core/src/features/pods/pod-trouble.ts',
        from: ': unreadyTrouble(view, pod))',
        to: ': undefined)',
      },
    ],
  },
  {
    name: 'A restart loop that nobody counts',
    edits: [
      {
        file: 'core/src/features/stalls/restart-loop.ts',
        from: 'const MIN_FAILURES = 3;',
        to: 'const MIN_FAILURES = Infinity;',
      },
    ],
  },
  {
    name: 'An old Warning that is blamed for a pull',
    edits: [
      {
        file: 'core/src/features/pods/starting-trouble.ts',
        from: 'pull?.seenAt ?? -Infinity',
        to: '-Infinity',
      },
    ],
  },
  {
    name: 'A main container that is found by position',
    edits: [
      {
        file: 'core/src/features/pods/job-controls.ts',
        from: 'controls.isMain ?? isDefault',
        to: '(name, { spec }) => name === spec.containers[0].name',
      },
    ],
  },
  {
    name: 'A failure that one state never looks for',
    edits: [
      {
        file: 'ray-operator/src/rayjob/lifecycle/machine.ts',
        from: '[LIVE,                 endsIf(results.submitterHasEnded)]',
        to: "[['Running'], endsIf(results.submitterHasEnded)]",
      },
      {
        file: 'ray-operator/src/rayjob/lifecycle/initializing.ts',
        from: 'submitter?.job ?? submitter?.exit',
        to: 'submitter?.job',
      },
    ],
  },
  {
    name: 'Queueing logic tied to one job type',
    edits: [
      {
        file: 'queue-operator/src/controllers/job/running.ts',
        from: 'if (!mayRun(current))',
        to: "if (context.job.kind === 'Job' && !mayRun(current))",
      },
    ],
  },
  {
    name: 'A write that drops fields',
    edits: [
      {
        file: 'queue-operator/src/controllers/job/start.ts',
        from: 'const started = draftOf(job);',
        to: "const started = JSON.parse(JSON.stringify(job), (key, value) => key === 'futureField' ? undefined : value);",
      },
    ],
  },
  {
    name: 'A timer nobody set',
    edits: [
      {
        file: 'core/src/decision/deadlines.ts',
        from: 'if (!elapsed(timer, ttl.finishedAt, ttl.seconds))',
        to: 'if (!elapsed({ reached: (time) => time <= timer.now() }, ttl.finishedAt, ttl.seconds))',
      },
    ],
  },
  {
    name: 'A dependency nobody watched',
    edits: [
      {
        file: 'core/src/runtime/tracked-view.ts',
        from: 'this.topics.add(topic);',
        to: "if (!topic.includes('podgroups')) this.topics.add(topic);",
      },
    ],
  },
  {
    name: 'A dropped resourceVersion check',
    edits: [
      {
        file: 'core/src/writer/send.ts',
        from: 'const resourceVersion = version ?? target.metadata.resourceVersion;',
        to: 'const resourceVersion = undefined;',
      },
    ],
  },
  {
    name: 'A decision that misses its own writes',
    edits: [
      {
        file: 'core/src/writer/send.ts',
        from: 'if (object) store.learn(object);',
        to: "if (object) void (write.verb === 'create' || store.learn(object));",
      },
    ],
  },
  {
    name: 'Pods that are never compared with their grant',
    edits: [
      {
        file: 'queue-operator/src/controllers/workload/evictions.ts',
        from: 'if (!excess) return [];',
        to: 'if (excess !== null) return [];',
      },
    ],
  },
  {
    name: "Quota that is freed while an ended job's Pods run",
    edits: [
      {
        file: 'queue-operator/src/controllers/job/ended.ts',
        from: 'const pods = podsOfJob(ended.job, scope, view);',
        to: 'const pods = [];',
      },
    ],
  },
  {
    name: 'Pods that are left to a manager that never acts',
    edits: [
      {
        file: 'queue-operator/src/integrations/job-pods.ts',
        from: 'otherManagerOf(jobKind, job) !== undefined',
        to: 'false',
      },
    ],
  },
  {
    name: 'An owner reference that is taken at its word',
    edits: [
      {
        file: 'queue-operator/src/controllers/job/unqueued.ts',
        from: 'if (!isDue || ',
        to: 'if (true || ',
      },
    ],
  },
];
