import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Nightyard } from 'nightyard';
import pg from 'pg';
import { openLedger } from '../../../dist/core/ledger/postgres/index.js';
import { startMeter, TOKEN } from '../../support/meter.js';
import { sendEvents } from '../../support/model.js';
import { WIRES } from '../../support/wires.js';

const PATH = '/v1/messages';
const WARM_UP = 20;
const REQUESTS = 100;

/** About as large as Claude Code's first request. */
const BODY = JSON.stringify({
  model: 'own',
  max_tokens: 64_000,
  stream: true,
  messages: Array.from({ length: 80 }, () => ({
    role: 'user',
    content: [{ type: 'text', text: 'word '.repeat(190) }],
  })),
});
const calls = Array.from({ length: 10 }, () => ({ name: 'bash', input: { command: 'true' } }));
const EVENTS = WIRES[PATH].events({ text: 'Done.', calls, usage: { input: 20_000, output: 100 }, id: 'r' });

async function timeOf(origin: string): Promise<number> {
  const startedAt = performance.now();
  const response = await fetch(origin + PATH, { method: 'POST', headers: { 'x-api-key': TOKEN }, body: BODY });
  const text = await response.text();
  if (!text.includes('message_stop')) throw new Error(`The request failed: ${text}`);
  return performance.now() - startedAt;
}

/** For each request, how much longer it takes through the meter than straight to the endpoint. */
export async function meterOverhead({ yard, root }: { yard: Nightyard; root: string }): Promise<number[]> {
  // The meter's build has no workflow, so it gets a database that the stack's worker does not see.
  const { databaseUrl } = await yard.up();
  await yard.close();
  const name = `meter_${randomBytes(6).toString('hex')}`;
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await client.query(`create database ${name}`).finally(() => client.end());
  const ledger = await openLedger(databaseUrl.replace(/postgres$/, name));
  const cleanups = [() => ledger.close()];
  try {
    const answer = (response) => {
      sendEvents(response, EVENTS);
      response.end();
    };
    const { url, endpoint } = await startMeter({ ledger, folder: join(root, name), cleanups }, answer);
    const added: number[] = [];
    for (let count = 0; count < WARM_UP + REQUESTS; count++)
      added.push((await timeOf(url)) - (await timeOf(endpoint.url)));
    return added.slice(WARM_UP);
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}
