/** The hidden command that runs one operator: `headway operator <name> <its flags>`. */
export const OPERATOR_COMMAND = 'operator';
