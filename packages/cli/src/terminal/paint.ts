import { styleText } from 'node:util';
import { printable } from './text.js';

const STYLES = {
  good: 'green',
  waiting: 'yellow',
  bad: 'red',
  faint: 'dim',
  strong: 'bold',
} as const;

export type Style = keyof typeof STYLES | 'plain';

/** Makes text printable, then colours it. */
export type Paint = (style: Style, text: string) => string;

export const plainly: Paint = (_style, text) => printable(text);

/** Colour is for a terminal that has it, unless `NO_COLOR` is set. */
export function painterFor(stream: NodeJS.WriteStream): Paint {
  if (!stream.isTTY || !stream.hasColors()) return plainly;
  return (style, text) =>
    style === 'plain'
      ? printable(text)
      : styleText(STYLES[style], printable(text), { validateStream: false });
}
