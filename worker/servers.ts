import type { NativeConnectionOptions } from '@temporalio/worker';
import { type Installation, pick } from './installation.js';
import { localDatabaseUrl, readStack } from './stack/record.js';

export interface Servers {
  databaseUrl: string;
  temporal: { address: string; namespace: string; ui: string | null };
  /** TLS, an API key and headers, from Temporal's standard variables. */
  connection: Pick<NativeConnectionOptions, 'address' | 'tls' | 'apiKey' | 'metadata'>;
}

/** Where Postgres and Temporal are: the user's own, or the local stack's as it last started. */
export async function findServers(installation: Installation): Promise<Servers> {
  const { databaseUrl, env } = installation;
  if (databaseUrl) {
    const { loadClientConnectConfig } = await import('@temporalio/envconfig');
    const { connectionOptions, namespace = 'default' } = loadClientConnectConfig({
      overrideEnvVars: pick(env, /^TEMPORAL_/),
    });
    const address = connectionOptions.address ?? 'localhost:7233';
    return {
      databaseUrl,
      temporal: { address, namespace, ui: env.NIGHTYARD_TEMPORAL_UI || null },
      connection: { ...connectionOptions, address },
    };
  }
  const record = readStack(installation);
  const address = `127.0.0.1:${record.ports.temporal}`;
  const temporal = { address, namespace: 'default', ui: `http://127.0.0.1:${record.ports.ui}` };
  return { databaseUrl: localDatabaseUrl(record), temporal, connection: { address } };
}
