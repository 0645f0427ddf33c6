import { withConnection, type ClusterOptions, type Connection } from '@headway-k8s/inspect';
import { ExitCode } from '../terminal/exit-codes.js';
import type { OutputOptions } from '../kubectl/options.js';
import { serialise } from '../terminal/output.js';
import { isMapping } from '../manifests/unpack.js';
import { painterFor } from '../terminal/paint.js';
import { examine, type Examined } from './examine.js';
import { render } from './render.js';
import type { Finding, Report } from './report.js';
import { CheckContext, type Gates } from './context.js';
import { readSources, type Source } from './sources.js';

export interface CheckOptions extends ClusterOptions, OutputOptions {
  readonly featureGates?: Gates;
  readonly strict?: boolean;
}

const EXIT_CODES: Readonly<Record<Report['state'], number>> = {
  ok: ExitCode.ok,
  blocked: ExitCode.waiting,
  invalid: ExitCode.failed,
  unknown: ExitCode.unknown,
};

function findingsOf({ entry: { file, object, positionOf }, remarks = [] }: Examined): Finding[] {
  const { apiVersion, kind, metadata } = object;
  const { name, generateName } = isMapping(metadata) ? metadata : {};
  const written = [name, generateName].find((one) => typeof one === 'string');
  return remarks.map((remark) => ({
    file,
    ...positionOf(remark.field),
    ...remark,
    object: { apiVersion, kind, name: written },
  }));
}

function stateOf(findings: readonly Finding[], strict: boolean): Report['state'] {
  const has = (level: Finding['level']) => findings.some((one) => one.level === level);
  if (has('error') || (strict && has('warning'))) return 'invalid';
  return has('blocked') ? 'blocked' : has('unknown') ? 'unknown' : 'ok';
}

async function reportOn(
  sources: readonly Source[],
  { featureGates = {}, strict = false, namespace }: CheckOptions,
  connection?: Connection,
): Promise<Report> {
  const context = new CheckContext(featureGates, connection);
  const entries = sources.flatMap((source) => source.entries);
  const examined = await examine(entries, context, namespace);

  const places = new Map(sources.map(({ file }, index) => [file, index]));
  const placeOf = ({ file }: Finding) => places.get(file) ?? 0;
  const findings = [
    ...sources.flatMap((one) => one.findings),
    ...examined.flatMap(findingsOf),
  ].sort((a, b) => placeOf(a) - placeOf(b) || a.line - b.line || a.column - b.column);
  const passedOver = new Map<string, number>();
  for (const { entry } of examined.filter(({ remarks }) => !remarks)) {
    passedOver.set(entry.object.kind, (passedOver.get(entry.object.kind) ?? 0) + 1);
  }
  return {
    format: 1,
    state: stateOf(findings, strict),
    usedCluster: connection !== undefined,
    files: sources.length,
    checked: examined.filter(({ remarks }) => remarks).length,
    passedOver: Object.fromEntries(passedOver),
    otherFiles: sources.filter(({ isOther }) => isOther).map(({ file }) => file),
    findings,
    notes: context.notes,
  };
}

/** Gives the exit code. */
export async function check(
  paths: readonly string[],
  options: CheckOptions,
  out: NodeJS.WriteStream,
  input: NodeJS.ReadableStream = process.stdin,
): Promise<number> {
  const sources = await readSources(paths, input);
  // Only a flag brings in a cluster, so that the same command line gives the same answer anywhere.
  const usesCluster = options.kubeconfig ?? options.context ?? options.namespace;
  const report = await (usesCluster
    ? withConnection(options, (connection) => reportOn(sources, options, connection))
    : reportOn(sources, options));
  out.write(options.output ? serialise(report, options.output) : render(report, painterFor(out)));
  return EXIT_CODES[report.state];
}
