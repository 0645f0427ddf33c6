export const OPERATOR_NAMES = ['jobset', 'training', 'ray', 'queue'] as const;
