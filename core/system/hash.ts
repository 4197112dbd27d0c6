import { createHash } from 'node:crypto';

export const digestOf = (content: string | Buffer): string =>
  createHash('sha256').update(content).digest('hex').slice(0, 16);

export const repositoryKey = (repository: string): string => digestOf(repository).slice(0, 8);
