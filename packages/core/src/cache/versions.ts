/** Versions of one kind are decimals of any length, too long for a `number`. */
export function isNewer(version: string, than: string): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}
