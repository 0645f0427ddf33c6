interface Props {
  readonly whole: number;
  /** By class name, from the left. */
  readonly parts: Readonly<Record<string, number>>;
}

/** A picture of amounts that the text beside it gives too. */
export function Bar({ whole, parts }: Props) {
  return (
    <span className="bar" aria-hidden>
      {Object.entries(parts).map(
        ([name, amount]) =>
          amount > 0 && (
            <i key={name} className={name} style={{ width: `${(100 * amount) / whole}%` }} />
          ),
      )}
    </span>
  );
}

/** By class name, what each colour means. */
export function Legend({ of }: { readonly of: Readonly<Record<string, string>> }) {
  return (
    <ul className="legend" aria-hidden>
      {Object.entries(of).map(([name, meaning]) => (
        <li key={name}>
          <i className={name} />
          {meaning}
        </li>
      ))}
    </ul>
  );
}
