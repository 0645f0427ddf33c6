import { appendFileSync, existsSync, readFileSync } from 'node:fs';

const rounded = (_: string, value: unknown) =>
  typeof value === 'number' ? Number(value.toPrecision(3)) : value;

/** Results, one on each line of a file if there is one, so that an interrupted run can go on. */
export class ResultFile<Result extends object> {
  readonly all: Result[];

  constructor(private readonly path: string | undefined) {
    const lines = path && existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
    this.all = lines.filter((line) => line.trim()).map((line) => JSON.parse(line) as Result);
  }

  resultsOf(trial: Partial<Result>): Result[] {
    const keys = Object.keys(trial) as (keyof Result)[];
    return this.all.filter((result) => keys.every((key) => result[key] === trial[key]));
  }

  add(result: Result): void {
    this.all.push(result);
    if (this.path) appendFileSync(this.path, `${JSON.stringify(result)}\n`);
    console.error(JSON.stringify(result, rounded));
  }
}
