import type { OperatorName } from '@headway-k8s/api';
import { timestamp, type ObjectName } from '@headway-k8s/core';
import { definitionOf, instanceOf, readSettings } from '@headway-k8s/core/internal';
import {
  OPERATOR_NAMES,
  OPERATORS,
  USUAL_NAMESPACE,
  withConnection,
  type ClusterOptions,
} from '@headway-k8s/inspect';
import { EVERY_RULE } from '../check/context.js';
import type { OutputOptions } from '../kubectl/options.js';
import { serialise } from '../terminal/output.js';
import { remarkUnseen, type Terminal } from '../terminal/terminal.js';
import { painterFor } from '../terminal/paint.js';
import { dashboardFindings } from './dashboards.js';
import { permissionFindings } from './permissions.js';
import { render } from './render.js';
import { exitCodeOf, type OperatorReport, type Report } from './report.js';
import { supportFindings } from './support.js';
import { unqueuedPodFindings } from './unqueued-pods.js';
import { upstreamFindings } from './upstream.js';
import { ownKindsOf, DoctorContext } from './context.js';
import { webhookFindings } from './webhooks.js';

export interface DoctorOptions extends ClusterOptions, OutputOptions {
  /** By default all four. */
  readonly operator?: OperatorName;
  /** The feature gates that the operator will run with. */
  readonly flags?: readonly string[];
  readonly serviceAccount?: Required<ObjectName>;
}

async function plan(name: OperatorName, { flags = [], namespace, serviceAccount }: DoctorOptions) {
  const definition = definitionOf(OPERATORS[name]);
  const given = await readSettings(definition, flags);
  const settings = { ...given, namespace: namespace ?? given.namespace };
  const home = serviceAccount?.namespace ?? USUAL_NAMESPACE;
  // Its controllers refuse what its webhooks would, whether or not it serves those.
  const strict = {
    ...settings,
    observeOnly: false,
    webhookAddress: { host: undefined, port: 0 },
    flags: { ...settings.flags, ...EVERY_RULE[name] },
  };
  return {
    name,
    instance: instanceOf(definition, settings, home),
    judge: instanceOf(definition, strict, home),
  };
}

async function examine(
  context: DoctorContext,
  { name, instance, judge }: Awaited<ReturnType<typeof plan>>,
  { serviceAccount }: DoctorOptions,
): Promise<OperatorReport> {
  const kinds = ownKindsOf(name);
  const [upstream, webhooks, { checked, findings }, unqueued, network, permissions] =
    await Promise.all([
      upstreamFindings(context, name, instance),
      webhookFindings(context, kinds, name === 'queue' ? [] : ownKindsOf('queue')),
      supportFindings(context, judge, kinds),
      name === 'queue' ? unqueuedPodFindings(context, instance) : [],
      name === 'ray' ? dashboardFindings(context, instance) : [],
      permissionFindings(context, instance, serviceAccount),
    ]);
  return {
    name,
    checked,
    findings: [...upstream, ...webhooks, ...findings, ...unqueued, ...network, ...permissions],
  };
}

/** `headway doctor`. Gives the exit code. */
export async function doctor(options: DoctorOptions, terminal: Terminal): Promise<number> {
  const { operator, output } = options;
  const { out } = terminal;
  const names = operator ? [operator] : OPERATOR_NAMES;
  const plans = await Promise.all(names.map((name) => plan(name, options)));
  return withConnection(options, async (connection) => {
    const context = new DoctorContext(connection);
    const operators = await Promise.all(plans.map((one) => examine(context, one, options)));
    const time = timestamp(connection.now());
    const unseen = [...context.unseen].sort();
    const report: Report = { format: 1, time, operators, unseen };
    out.write(output ? serialise(report, output) : render(report, painterFor(out)));
    remarkUnseen(terminal, unseen);
    return exitCodeOf(report);
  });
}
