import type { Json } from '#expression/json';
import type { DataView } from '#models/data-view';
import { failureOf } from '#models/methods';
import { type Outcome, refused } from '#plugin/outcome';
import type { Step } from '../graph/domain/graph.js';
import { MOST_ITERATIONS } from '../graph/domain/workflow.js';
import type { StepScope } from './domain/scope.js';

/** The items of a `forEach`, or why it has none. */
export async function expand({ forEach }: Step, scope: StepScope, view: DataView): Promise<Json[] | Outcome> {
  try {
    const items = await view.evaluate(forEach!.list, scope);
    if (!Array.isArray(items)) return refused('expression_failed', 'forEach.in: must give a list');
    if (items.length <= MOST_ITERATIONS) return items;
    return refused(
      'too_many_iterations',
      `forEach.in: gave ${items.length} items, and the limit is ${MOST_ITERATIONS}`,
    );
  } catch (error) {
    return failureOf(error);
  }
}
