import type { ReplicaSpec, TrainingJob } from '@headway-k8s/api';
import { schemaErrors, widthErrors, withoutNulls, type FieldError } from '@headway-k8s/core';
import { shapeErrors, sizeLimitErrors } from '@headway-k8s/jobs';
import type { Framework } from './framework.js';
import { DefaultedJob, type ReplicaGroup } from './job.js';
import { replicaShape } from './template-shape.js';

type ReadJobResult =
  | { readonly job: DefaultedJob; readonly errors?: undefined }
  | { readonly job?: undefined; readonly errors: FieldError[] };

function groupOf(
  framework: Framework,
  spec: TrainingJob['spec'],
  type: string,
  path: string,
  written: ReplicaSpec,
): ReplicaGroup {
  const template = written.template as ReplicaGroup['template'];
  const { containers } = template.spec;
  const wanted = framework.container ?? framework.chosenContainer?.(spec, type, template);
  const main =
    containers.find(({ name }) => name === wanted) ??
    (framework.container ? undefined : containers[0]);
  const port = main?.ports?.find(({ name }) => name === framework.port?.name)?.containerPort;
  const { replicas = framework.jobKind.defaultReplicas(type), restartPolicy = '' } = written;
  return {
    type,
    path,
    written,
    template,
    main,
    replicas,
    restartPolicy: restartPolicy || (framework.restartPolicies?.[type] ?? framework.restartPolicy),
    port: port ?? framework.port?.number ?? 0,
  };
}

/**
 * Checks and defaults a job. Read its replicas only through this, as the API server may store their
 * templates unchecked.
 */
export function readJob(framework: Framework, stored: TrainingJob): ReadJobResult {
  const { kind, types, anyCase } = framework;
  const { replicasField } = framework.jobKind;
  const tooWide = widthErrors(stored.spec, 'spec');
  if (tooWide.length > 0) return { errors: tooWide };
  const spec = withoutNulls(stored.spec ?? {}) as Record<string, unknown>;
  const errors = schemaErrors(kind.schema, { spec });
  if (errors.length > 0) return { errors };

  const groups = new Map<string, ReplicaGroup>();
  for (const [key, written] of Object.entries(spec[replicasField] as Record<string, ReplicaSpec>)) {
    const field = `spec.${replicasField}.${key}`;
    const type = types.find(
      (known) => known === key || (anyCase && known.toLowerCase() === key.toLowerCase()),
    );
    const faults = shapeErrors(replicaShape, written, field);
    if (!type) errors.push({ field, message: `is not a replica type; use ${types.join(', ')}` });
    else if (groups.has(type)) errors.push({ field, message: `is a second ${type}` });
    else if (faults.length > 0) errors.push(...faults);
    else groups.set(type, groupOf(framework, spec, type, field, written));
  }

  const job = new DefaultedJob(
    framework,
    { ...stored, spec },
    types.flatMap((type) => groups.get(type) ?? []),
  );
  const replicas = job.groups.map((group) => ({
    count: group.replicas,
    // Some frameworks list every replica in every Pod's environment.
    content: () => [group.template, framework.env(job, { group, index: 0 }, {})],
  }));
  errors.push(...sizeLimitErrors(`spec.${replicasField}`, 'replicas', replicas));
  return errors.length > 0 ? { errors } : { job };
}
