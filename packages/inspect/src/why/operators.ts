import type { OperatorName } from '@headway-k8s/api';
import type { Operator } from '@headway-k8s/core';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import { trainingOperator } from '@headway-k8s/training-operator';

export const OPERATORS = {
  jobset: jobSetOperator,
  queue: queueOperator,
  ray: rayOperator,
  training: trainingOperator,
} satisfies Record<OperatorName, Operator>;

export const OPERATOR_NAMES = Object.keys(OPERATORS) as readonly OperatorName[];

export function isOperatorName(name: string): name is OperatorName {
  return Object.hasOwn(OPERATORS, name);
}
