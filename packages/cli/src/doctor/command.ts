import type { OperatorName } from '@headway-k8s/api';
import { isDnsLabel, type ObjectName } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import { OPERATOR_NAMES } from '@headway-k8s/inspect';
import { Argument, InvalidArgumentError, type Command } from 'commander';
import { outputOption, withClusterOptions } from '../kubectl/options.js';
import { inTerminal } from '../terminal/terminal.js';
import { doctor, type DoctorOptions } from './doctor.js';

function serviceAccount(text: string): Required<ObjectName> {
  const [namespace = '', name = '', ...rest] = text.split(':');
  const isValid = rest.length === 0 && [namespace, ...name.split('.')].every(isDnsLabel);
  if (isValid) return { namespace, name };
  throw new InvalidArgumentError('It must be namespace:name.');
}

export function addDoctorCommand(headway: Command): void {
  withClusterOptions(headway.command('doctor'), 'for an operator of one namespace; default: all')
    .description("say what stands in the way of replacing upstream's operators; changes nothing")
    .addArgument(new Argument('[operator]', 'default: all four').choices(OPERATOR_NAMES))
    .argument('[flags...]', 'after --, the flags that this operator will run with')
    .option(
      '--service-account <namespace:name>',
      'check its rights to run the operator, in place of yours to install it',
      serviceAccount,
    )
    .addOption(outputOption())
    .action((operator: OperatorName | undefined, flags: string[], options: DoctorOptions) => {
      if (options.serviceAccount && !operator)
        throw new UserError('--service-account needs the name of the operator that it is to run');
      return inTerminal((terminal) => doctor({ ...options, operator, flags }, terminal));
    });
}
