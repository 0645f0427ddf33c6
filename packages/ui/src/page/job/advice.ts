import type { Cause } from '@headway-k8s/inspect';
import { sentence } from '../text/format.js';

/** The words of a next step, without the command that ends it. */
export const adviceOf = ({ next, command }: Pick<Cause, 'next' | 'command'>): string =>
  command ? next.slice(0, -command.length).trimEnd() : sentence(next);
