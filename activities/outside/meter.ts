import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { messages } from '../../core/meter/messages.js';
import { errorBody, MAX_REQUEST_BYTES, readRequest, WIRES } from '../../core/meter/request.js';
import { quoted, Refusal } from '../../core/meter/wire.js';
import { messageOf, RetryLaterError, WrongWorkerError } from '../../core/system/errors.js';
import { hash } from '../../core/system/hash.js';
import type { Agent, Halt } from '../../workflows/schemas/agent.js';
import { abandonEarlierTries } from '../agent/metered-call.js';
import { retryThroughOutages, type Step } from '../runtime/step.js';
import { forward, type MeterRun } from './meter-call.js';
import { sendJson } from './meter-relay.js';
import { hasToken } from './token.js';

/** An agent that is refused in ever new ways must not flood the log. */
const MAX_LOGGED_REFUSALS = 20;
/** Agents ask for these, without a key, to see whether the endpoint can be reached. */
const PROBES = ['/', '/api/hello'];

export interface MeterOptions {
  agent: Agent;
  /** How often a person has had the step tried again. */
  round: number;
  withinShare?: boolean | undefined;
  /** What the agent has in the place of a key. */
  token: string;
  /** The run must end. This is called at most once, before the agent gets an error, and nothing is forwarded after it. */
  onHalt(halt: Halt): void;
  /** A request is being held through an outage or for money, or with null, none is any more. */
  onWait(reason: string | null): void;
  /** A request has come or ended, or a part of a reply has. */
  onTraffic(): void;
}

/**
 * What the agent has had for a request so far. It is `held` if it has had nothing, and has had to wait for the endpoint or
 * for money. It is `answered` from the first part of a reply on, unless that then fails.
 */
export type CallState = 'open' | 'held' | 'answered' | 'failed';

export interface Meter {
  /** Returns a function that tells the request's state. */
  handle(request: IncomingMessage, response: ServerResponse): () => CallState;
  /** How many requests have arrived whole and not ended, the held ones included. */
  inFlight(): number;
  /** Drops the requests that are held, and waits until those that were sent have settled. */
  close(): Promise<void>;
}

/** The proxy through which an outside agent reaches its model. It holds the key, and pays as our own calls do. */
export const openMeter = (step: Step, options: MeterOptions): Meter => new OpenMeter(step, options);

class OpenMeter implements Meter {
  private readonly run: MeterRun;
  private readonly ready: Promise<void>;
  private readonly open = new Map<AbortController, { request: IncomingMessage; served: Promise<void> }>();
  private readonly waits = new Map<AbortController, string>();
  private readonly wereHeld = new WeakSet<ServerResponse>();
  /** The status does not show an error that comes within a reply. */
  private readonly failed = new WeakSet<ServerResponse>();
  private readonly logged = new Set<string>();
  /** Keeps the ids of this attempt's calls apart from those of an earlier one. */
  private readonly name = randomBytes(4).toString('hex');
  private calls = 0;
  private lastWait: string | null = null;
  private isStopped = false;

  constructor(
    private readonly step: Step,
    private readonly options: MeterOptions,
  ) {
    const { agent, round, withinShare } = options;
    this.run = { step, agent, round, withinShare, cutOffs: 0, onTraffic: () => options.onTraffic() };
    this.ready = retryThroughOutages(step.build.ledger, () => abandonEarlierTries(step));
    // A request or `close` reports the failure.
    this.ready.catch(() => {});
    step.build.signal.addEventListener('abort', this.stop);
  }

  readonly inFlight = (): number => [...this.open.values()].filter(({ request }) => request.complete).length;

  readonly handle = (request: IncomingMessage, response: ServerResponse): (() => CallState) => {
    const unwanted = new AbortController();
    response.on('close', () => unwanted.abort());
    this.options.onTraffic();
    const served = this.serve(request, response, unwanted)
      .catch((error: unknown) => this.fail(error, response, unwanted))
      .finally(() => {
        this.open.delete(unwanted);
        this.noteWait(unwanted, null);
        this.options.onTraffic();
      });
    this.open.set(unwanted, { request, served });
    return () => {
      if (response.statusCode >= 400 || this.failed.has(response)) return 'failed';
      if (response.headersSent) return 'answered';
      return this.wereHeld.has(response) ? 'held' : 'open';
    };
  };

  readonly close = async (): Promise<void> => {
    const { build, id } = this.step;
    this.stop();
    build.signal.removeEventListener('abort', this.stop);
    await Promise.all([this.ready, ...[...this.open.values()].map(({ served }) => served)]);
    // The ledger may have stored a reservation and lost the connection before it could say so. After a cancellation,
    // whatever is open may be a later attempt's.
    if (!build.signal.aborted) await retryThroughOutages(build.ledger, () => build.ledger.money.abandon(build.id, id));
  };

  private readonly stop = (): void => {
    this.isStopped = true;
    for (const unwanted of this.open.keys()) unwanted.abort();
  };

  private async serve(request: IncomingMessage, response: ServerResponse, unwanted: AbortController): Promise<void> {
    const { build, id } = this.step;
    const { method = '', url = '' } = request;
    const [fullPath = ''] = url.split('?');
    const path = fullPath.replace(/^\/v1\/?/, '/');
    const own = build.settings.tiers[this.options.agent.tier];
    if (['HEAD', 'GET'].includes(method) && PROBES.includes(path)) return sendJson(response, 200, {});
    const headers = new Headers(
      Object.entries(request.headers).map(([name, value]): [string, string] => [name, `${value}`]),
    );
    if (!hasToken(request, this.options.token))
      throw new Refusal(
        "Nightyard's meter got a request without this run's token. The agent must use the key in its environment.",
        401,
      );
    if (method === 'GET' && path === '/models') return sendJson(response, 200, modelList(own.model));

    const isCount = path === `${messages.path}/count_tokens`;
    const wire = isCount ? messages : WIRES.find((each) => each.path === path);
    if (!wire || method !== 'POST')
      throw new Refusal(
        `Nightyard's meter does not forward ${method} ${quoted(fullPath)}, because it is no model call that it can price.`,
        404,
      );
    if (this.isStopped || build.signal.aborted) return sendStopped(response);
    const read = readRequest(wire, await bodyOf(request, unwanted));
    if (isCount) return sendJson(response, 200, { input_tokens: read.size.estimate });

    await this.ready;
    await build.placement.assertCanCall(own);
    const halt = await forward(this.run, {
      request: read,
      headers,
      response,
      id: `${build.id}/${id}/${this.name}/${++this.calls}`,
      unwanted: unwanted.signal,
      onWait: (reason) => {
        if (reason !== null) this.wereHeld.add(response);
        this.noteWait(unwanted, reason);
      },
      onFail: () => this.failed.add(response),
    });
    if (halt) this.halt(halt, response);
  }

  private async fail(error: unknown, response: ServerResponse, unwanted: AbortController): Promise<void> {
    const { build } = this.step;
    if (error instanceof Refusal) {
      await this.logOnce(error.message);
      return sendJson(response, error.status, build.maskIn(errorBody(error)));
    }
    // A worker that is stopping pays for nothing new. The request is held until the step moves to another.
    if (build.services.draining.aborted && !unwanted.signal.aborted) {
      this.noteWait(unwanted, 'another worker, since this one is stopping');
      await once(unwanted.signal, 'abort');
    }
    if (unwanted.signal.aborted) return sendStopped(response);
    const lacksKey = error instanceof RetryLaterError || error instanceof WrongWorkerError;
    const trouble = lacksKey
      ? `The agent runs on ${build.services.name}, which has no key for ${build.settings.tiers[this.options.agent.tier].endpoint}. Set it where \`nightyard worker\` runs there, restart that, then retry.`
      : `The meter could not forward a request of the agent's: ${messageOf(error)}\nFix the cause, then retry.`;
    this.halt({ why: 'blocked', trouble: build.mask(trouble) }, response);
  }

  private halt(halt: Halt, response: ServerResponse): void {
    const isFirst = !this.isStopped;
    this.stop();
    if (isFirst) this.options.onHalt(halt);
    sendStopped(response);
  }

  private async logOnce(text: string): Promise<void> {
    if (this.logged.has(text) || this.logged.size >= MAX_LOGGED_REFUSALS) return;
    this.logged.add(text);
    // The agent gets the same words, so a ledger that is down need not hold them up.
    await this.step.build
      .log(`meter/${hash(text)}`, { kind: 'warning', text, task: this.options.agent.task })
      .catch(() => this.logged.delete(text));
  }

  private noteWait(request: AbortController, reason: string | null): void {
    if (reason === null) this.waits.delete(request);
    else this.waits.set(request, reason);
    const [first = null] = this.waits.values();
    if (first !== this.lastWait) this.options.onWait(first);
    this.lastWait = first;
  }
}

/** Digests have one length, so the time that the comparison takes says nothing about the token. */
/** A body that is too large is read to its end, and not kept, since a client that is still sending would miss the answer. */
async function bodyOf(request: IncomingMessage, unwanted: AbortController): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  request.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= MAX_REQUEST_BYTES) chunks.push(chunk);
  });
  // The only error of a request is that its client has gone.
  await once(request, 'end', { signal: unwanted.signal }).catch(() => unwanted.abort());
  unwanted.signal.throwIfAborted();
  if (bytes <= MAX_REQUEST_BYTES) return Buffer.concat(chunks).toString();
  throw new Refusal(
    `Nightyard's meter does not forward a request of more than ${MAX_REQUEST_BYTES / 2 ** 20} MiB. Send a shorter one.`,
    413,
  );
}

/** Agents do not repeat a request that got a 400. */
function sendStopped(response: ServerResponse): void {
  if (response.headersSent) response.destroy();
  else sendJson(response, 400, errorBody(new Refusal('Nightyard has stopped this run. It may go on later.')));
}

/** The fields of both OpenAI's list and Anthropic's. */
const modelList = (id: string) => ({
  object: 'list',
  data: [{ id, object: 'model', created: 0, owned_by: 'nightyard', type: 'model', display_name: id }],
  has_more: false,
  first_id: id,
  last_id: id,
});
