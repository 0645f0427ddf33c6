// From the command's arguments to objects that know where they are written.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import {
  decodeText,
  messageOf,
  readBytes,
  scanDocuments,
  type Position,
} from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { manifestFilesIn } from '../manifests/folder.js';
import { fieldIn, isMapping, unpack, type Typed } from '../manifests/unpack.js';
import { asError, type Finding } from './report.js';

export interface Entry {
  readonly file: string;
  readonly object: Typed;
  readonly positionOf: (field: string) => Position;
}

export interface Source {
  readonly file: string;
  readonly entries: readonly Entry[];
  /** About what could not be read as an object. */
  readonly findings: readonly Finding[];
  /** It was found in a folder, and is something else, such as a chart's values. */
  readonly isOther?: boolean;
}

const STANDARD_INPUT = '-';

const claimsToBeObject = (value: unknown) =>
  isMapping(value) && ('kind' in value || ('apiVersion' in value && 'metadata' in value));

function sourceOf(file: string, bytes: Uint8Array, { isInFolder = false } = {}): Source {
  const finding = (position: Position, field: string, message: string): Finding => ({
    file,
    ...position,
    ...asError({ field, message }),
  });
  const refused = (message: string): Source => ({
    file,
    entries: [],
    findings: [finding({ line: 1, column: 1 }, '', message)],
  });

  let text: string;
  try {
    text = decodeText(bytes);
  } catch {
    return refused('the file is not UTF-8 text; save it as UTF-8');
  }
  const documents = scanDocuments(text);
  if (isInFolder && !documents.some((one) => one.fault ?? claimsToBeObject(one.value))) {
    return { file, entries: [], findings: [], isOther: true };
  }
  if (documents.length === 0) return refused('the file holds no Kubernetes object');

  const entries: Entry[] = [];
  const findings: Finding[] = [];
  for (const document of documents) {
    if (document.fault) {
      const { message, ...position } = document.fault;
      findings.push(finding(position, '', message));
      continue;
    }
    for (const found of unpack(document.value)) {
      const positionOf = (field: string) => document.positionOf(fieldIn(found.path, field));
      if (found.error) {
        const { field, message } = found.error;
        findings.push(finding(positionOf(field), field, message));
      } else entries.push({ file, object: found.object, positionOf });
    }
  }
  return { file, entries, findings };
}

async function sourcesAt(path: string, input: NodeJS.ReadableStream): Promise<Source[]> {
  if (path === STANDARD_INPUT) return [sourceOf('(stdin)', await readBytes(input))];
  const isInFolder = (await stat(path)).isDirectory();
  const files = isInFolder ? await manifestFilesIn(path) : [path];
  if (files.length === 0) throw new Error('it holds no YAML or JSON file');
  const sources: Source[] = [];
  for (const file of files) {
    const bytes = await readBytes(createReadStream(file)).catch((error: unknown) => {
      throw isInFolder ? new Error(`${file}: ${messageOf(error)}`) : error;
    });
    sources.push(sourceOf(file, bytes, { isInFolder }));
  }
  return sources;
}

/** In order. A file that is named twice is read once. */
export async function readSources(
  paths: readonly string[],
  input: NodeJS.ReadableStream,
): Promise<Source[]> {
  const sources = new Map<string, Source>();
  for (const path of new Set(paths)) {
    const found = await sourcesAt(path, input).catch((error: unknown) => {
      throw new UserError(`cannot read ${path}: ${messageOf(error)}`);
    });
    for (const source of found) sources.set(resolve(source.file), source);
  }
  return [...sources.values()];
}
