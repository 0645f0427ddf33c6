const row = (...cells: string[]) => `| ${cells.join(' | ')} |`;
export const code = (text: string) => `\`${text}\``;

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => row(...cells)).join('\n');
}
