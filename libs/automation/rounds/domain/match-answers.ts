import { quote } from '#documents/domain/wording';
import type { Answer } from '#plugin/kind';
import { DriveFault, isOutcome, type Outcome } from '#plugin/outcome';

/** Puts a consumer's answers in the order of its inputs. A missing, repeated or unknown key blocks the drive. */
export function matchAnswers(
  inputs: readonly { deliveryKey: string }[],
  answers: readonly Answer[],
): Outcome[] {
  const isInOrder =
    answers.length === inputs.length &&
    answers.every((each, i) => each.deliveryKey === inputs[i]!.deliveryKey);
  const fault = (what: string, key: string) =>
    new DriveFault(
      'blocked',
      'invalid_answer',
      `The kind's round consumer ${what} ${quote(String(key))}. Correct it, then resume.`,
    );
  const malformed = answers.find(({ outcome }) => !isOutcome(outcome));
  if (malformed) throw fault('gave no valid outcome for', malformed.deliveryKey);
  if (isInOrder) return answers.map(({ outcome }) => outcome);
  const outcomes = new Map<string, Outcome | null>(inputs.map(({ deliveryKey }) => [deliveryKey, null]));
  for (const { deliveryKey, outcome } of answers) {
    if (!outcomes.has(deliveryKey)) throw fault('answered the unknown delivery key', deliveryKey);
    if (outcomes.get(deliveryKey)) throw fault('gave two answers for', deliveryKey);
    outcomes.set(deliveryKey, outcome);
  }
  return inputs.map(({ deliveryKey }) => {
    const outcome = outcomes.get(deliveryKey);
    if (!outcome) throw fault('gave no answer for', deliveryKey);
    return outcome;
  });
}
