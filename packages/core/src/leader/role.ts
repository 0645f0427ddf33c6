/** A replica is `yielding` while it stands by for upstream's operator, and once it is stopping. */
export type Role = 'leader' | 'standby' | 'yielding';
