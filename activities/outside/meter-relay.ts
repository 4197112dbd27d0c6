import type { ServerResponse } from 'node:http';
import OpenAI from 'openai';
import { type AgentRequest, harmlessHeaders } from '../../core/meter/request.js';
import { fieldOf, type Json } from '../../core/meter/wire.js';
import type { Progress, Reply } from '../../core/models/conversation.js';
import { errorInBody, eventsOf, fetchFor, isWhole, readStream } from '../../core/models/http.js';
import type { Model } from '../../core/models/providers.js';
import { isRecord } from '../../core/system/collections.js';
import { orNull } from '../../core/system/errors.js';
import type { Send } from '../agent/metered-try.js';

/** A request of the agent's, and the way back to it. */
export interface Exchange {
  request: AgentRequest;
  headers: Headers;
  response: ServerResponse;
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/**
 * Carries one try of a request to the endpoint, and its reply to the agent. Nothing is passed on before the model's first
 * output, so that a try which fails before that can be repeated unseen. If the agent goes away, the reply is still read to
 * its end, for its usage.
 */
export class Relay {
  /** Events that have not been passed on yet. */
  private held: Json[] = [];
  /** A body that is not a stream. */
  private whole: { status: number; body: Json } | undefined;

  constructor(
    private readonly exchange: Exchange,
    private readonly model: Model,
    private readonly mask: <T>(value: T) => T,
    private readonly onTraffic: () => void,
  ) {}

  async send({ outputLimit, key, headers, idleMs, signal }: Parameters<Send>[0]): Promise<Reply> {
    const { request, headers: given } = this.exchange;
    const { wire } = request;
    const target = wire.target(this.model, key, given);
    const answer = await fetchFor({ idleMs })(target.url, {
      method: 'POST',
      headers: { ...harmlessHeaders(given), ...headers, ...target.headers, 'content-type': 'application/json' },
      body: JSON.stringify(wire.prepare(request.body, outputLimit, this.model)),
      // A redirect would take the key to another address.
      redirect: 'manual',
      signal,
    });
    if (answer.ok)
      return readStream({ outputLimit }, eventsOf(answer), (events, progress) =>
        wire.read(isWhole(answer) ? this.keep(events) : this.passOn(events, progress), progress),
      );

    const text = await answer.text();
    const parsed: unknown = orNull(() => JSON.parse(text));
    const body = isRecord(parsed)
      ? parsed
      : { type: 'error', error: { type: 'api_error', message: text.slice(0, 700) } };
    this.whole = { status: answer.status, body };
    throw OpenAI.APIError.generate(answer.status, body, undefined, answer.headers);
  }

  /** Ends the agent's response with the rest of the reply. */
  finish(): void {
    const { request, response } = this.exchange;
    if (this.whole) sendJson(response, this.whole.status, this.whole.body);
    else {
      this.flush();
      response.end(request.wire.streamEnd);
    }
  }

  /** Ends the agent's response as the endpoint ended ours: with its error, or by breaking off. */
  fail(): void {
    const { response } = this.exchange;
    if (this.whole) sendJson(response, this.whole.status, this.mask(this.whole.body));
    else if (this.held.some(isError)) {
      this.held = this.mask(this.held);
      this.flush();
      response.end();
    } else response.socket?.end();
  }

  private async *keep(bodies: AsyncIterable<unknown>): AsyncGenerator<Json> {
    for await (const body of bodies) {
      if (!isRecord(body)) continue;
      this.whole = { status: 200, body };
      if (body.error) throw errorInBody(body.error);
      yield body;
    }
  }

  private async *passOn(events: AsyncIterable<unknown>, progress: Progress): AsyncGenerator<Json> {
    let isFinal = false;
    try {
      for await (const event of events) {
        if (!isRecord(event)) continue;
        this.onTraffic();
        this.held.push(event);
        isFinal ||= this.exchange.request.wire.isFinal(event);
        yield event;
        // An agent may take the last events for the end of the call, so they wait until its cost is in the ledger.
        if (progress.hasOutput && !isFinal && !this.held.some(isError)) this.flush();
      }
    } catch (error) {
      if (isFinal) return;
      if (error instanceof OpenAI.APIError) this.held.push({ type: 'error', error: error.error });
      throw error;
    }
  }

  private flush(): void {
    const { request, response } = this.exchange;
    if (!response.headersSent)
      response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
    for (const event of this.held.splice(0)) response.write(request.wire.encodeEvent(event, request.given));
  }
}

const isError = (event: Json): boolean => event.type === 'error' || Boolean(fieldOf(event.response, 'error'));
