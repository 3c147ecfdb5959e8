interface Waiter<In, Out> {
  item: In;
  resolve(result: Out): void;
  reject(error: unknown): void;
}

const MOST_ITEMS = 500;

/**
 * Serves many callers with one statement. What is asked while a batch is under way makes up the next, so a lone
 * caller waits for no timer, and no answer is older than its question.
 */
export class Batcher<In, Out> {
  readonly #waiting: Waiter<In, Out>[] = [];
  #isRunning = false;

  /** `run` answers in the order of its items. If it throws, the whole batch does. */
  constructor(
    private readonly run: (items: In[]) => Promise<Out[]>,
    private readonly bytesOf: (item: In) => number = () => 0,
    /** A batch takes no further item once it has this many. */
    private readonly mostBytes = 4_000_000,
  ) {}

  add(item: In): Promise<Out> {
    if (!this.#isRunning) setImmediate(() => void this.#drain());
    this.#isRunning = true;
    return new Promise((resolve, reject) => this.#waiting.push({ item, resolve, reject }));
  }

  async #drain(): Promise<void> {
    let count = 0;
    for (
      let bytes = 0;
      count < Math.min(MOST_ITEMS, this.#waiting.length) && bytes < this.mostBytes;
      count++
    ) {
      bytes += this.bytesOf(this.#waiting[count]!.item);
    }
    const batch = this.#waiting.splice(0, count);
    try {
      const results = await this.run(batch.map(({ item }) => item));
      batch.forEach((waiter, index) => waiter.resolve(results[index]!));
    } catch (error) {
      for (const waiter of batch) waiter.reject(error);
    }
    this.#isRunning = this.#waiting.length > 0;
    if (this.#isRunning) setImmediate(() => void this.#drain());
  }
}

/** A lookup that callers who ask the same thing at the same time share. If it is slow or fails, only they notice. */
export function shared<Args extends (string | undefined)[], Out>(lookUp: (...args: Args) => Promise<Out>) {
  const questions = new Map<string, { callers: number; batcher: Batcher<Args, Out> }>();
  const answerAll = (asked: Args[]) => lookUp(...asked[0]!).then((answer) => asked.map(() => answer));
  return async (...args: Args): Promise<Out> => {
    const key = JSON.stringify(args);
    const question = questions.getOrInsertComputed(key, () => ({
      callers: 0,
      batcher: new Batcher(answerAll),
    }));
    question.callers += 1;
    try {
      return await question.batcher.add(args);
    } finally {
      if (--question.callers === 0) questions.delete(key);
    }
  };
}
