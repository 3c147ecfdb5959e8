import colors from 'picocolors';

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
const onTerminal = process.stdout.isTTY && process.stderr.isTTY && TERM !== 'dumb';

export const paint = colors.createColors(
  !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : Boolean(onTerminal)),
);
