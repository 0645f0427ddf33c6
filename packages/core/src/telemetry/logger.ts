import { styleText } from 'node:util';
import winston from 'winston';
import { oneLine } from '../input/user-error.js';

export const LOG_LEVELS = ['error', 'warn', 'info', 'debug'] as const;
export const LOG_FORMATS = ['json', 'text'] as const;

export type Logger = Record<
  (typeof LOG_LEVELS)[number],
  (message: string, fields?: object) => unknown
>;

export interface LoggerOptions {
  readonly level?: (typeof LOG_LEVELS)[number];
  /** By default, text on a terminal and JSON elsewhere. */
  readonly format?: (typeof LOG_FORMATS)[number];
  readonly stream?: NodeJS.WritableStream & { readonly isTTY?: boolean };
}

const COLOURS: Readonly<Record<string, 'red' | 'yellow'>> = { error: 'red', warn: 'yellow' };

function readable(coloured: boolean): winston.Logform.Format {
  return winston.format.printf(({ timestamp, level, message, ...fields }) => {
    const pairs = Object.entries(fields)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    const line = oneLine([timestamp, level.padEnd(5), message, ...pairs].join(' '));
    const colour = coloured && COLOURS[level];
    return colour ? styleText(colour, line) : line;
  });
}

export function createLogger(options: LoggerOptions = {}): Logger {
  const { level = 'info', stream = process.stderr } = options;
  const { format = stream.isTTY ? 'text' : 'json' } = options;
  const coloured = Boolean(stream.isTTY) && !process.env['NO_COLOR'];
  const logger = winston.createLogger({
    level,
    format: winston.format.combine(
      winston.format.timestamp(),
      format === 'json' ? winston.format.json() : readable(coloured),
    ),
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- winston types its transports as interfaces
    transports: [new winston.transports.Stream({ stream })],
  });
  // Check the level here, because Winston formats a line before it does so.
  const at = (name: keyof Logger): Logger['info'] =>
    logger.isLevelEnabled(name)
      ? (message, fields) => logger.log({ ...fields, level: name, message })
      : () => undefined;
  return { error: at('error'), warn: at('warn'), info: at('info'), debug: at('debug') };
}
