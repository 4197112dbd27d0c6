export interface CallLimits {
  usual: number;
  byEndpoint: Record<string, number>;
}

interface Queue {
  open: number;
  waiting: Set<() => void>;
}

/** Limits one worker's concurrent calls to each endpoint. Calls get their turn in the order in which they came. */
export class Slots {
  readonly queues = new Map<string, Queue>();

  constructor(private readonly limits: CallLimits) {}

  /** Waits for a slot, unless one of the signals fires first. Returns the function that gives it back. */
  async take(endpoint: string, signals: AbortSignal[]): Promise<() => void> {
    for (const signal of signals) signal.throwIfAborted();
    const queue = this.queues.get(endpoint) ?? { open: 0, waiting: new Set() };
    this.queues.set(endpoint, queue);
    if (queue.open < (this.limits.byEndpoint[endpoint] ?? this.limits.usual)) queue.open++;
    else await waitInQueue(queue, signals);
    return () => {
      const [next] = queue.waiting;
      if (next) next();
      else queue.open--;
    };
  }
}

function waitInQueue({ waiting }: Queue, signals: AbortSignal[]): Promise<void> {
  return new Promise((resolve, reject) => {
    const leave = () => {
      waiting.delete(leave);
      for (const signal of signals) signal.removeEventListener('abort', leave);
      const fired = signals.find(({ aborted }) => aborted);
      if (fired) reject(fired.reason);
      else resolve();
    };
    waiting.add(leave);
    for (const signal of signals) signal.addEventListener('abort', leave);
  });
}
