// Ray's own words, which `headway why` reads from the status with its user's rights.
import type { RayService } from '@headway-k8s/api';
import { trueCondition } from '@headway-k8s/core';
import { abridged } from '../../dashboard/serve-replies.js';
import { CONFIG_REJECTED } from '../../dashboard/serve.source.js';

const MAX_FACTS = 3;
const MAX_LENGTH = 600;

const inOneLine = (text: string) => abridged(text.trim().replace(/\s+/g, ' '), MAX_LENGTH);

export function serveFacts({ status = {} }: RayService): string[] {
  const rejection = trueCondition(status.conditions, CONFIG_REJECTED)?.message;
  const messages = [status.pendingServiceStatus, status.activeServiceStatus].flatMap(
    ({ rayClusterName = '', applicationStatuses = {} } = {}) =>
      Object.entries(applicationStatuses)
        .filter(([, application]) => application.status !== 'RUNNING')
        .flatMap(([name, { message, serveDeploymentStatuses = {} }]) => [
          [`application ${name}`, message] as const,
          ...Object.entries(serveDeploymentStatuses).map(
            ([deployment, one]) => [`deployment ${deployment}`, one.message] as const,
          ),
        ])
        .flatMap(([what, message]) =>
          message ? `Ray says of ${what} on ${rayClusterName}: ${inOneLine(message)}` : [],
        ),
  );
  return [
    ...(rejection ? [`Ray says of the config: ${inOneLine(rejection)}`] : []),
    ...messages,
  ].slice(0, MAX_FACTS);
}
