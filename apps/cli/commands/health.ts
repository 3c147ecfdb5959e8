import { connect } from '../server.js';
import { type OutputOptions, print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { healthView } from '../views/issues.js';

export async function health({ json }: OutputOptions): Promise<void> {
  const answer = await during('Checking', () => connect().health());
  if (json) printJson(answer);
  else print(healthView(answer).join('\n'));
  if (!answer.healthy) process.exitCode = 1;
}
