import { createHash } from 'node:crypto';

export const hash = (content: string | Buffer): string =>
  createHash('sha256').update(content).digest('hex').slice(0, 16);

export const repositoryKey = (repository: string): string => hash(repository).slice(0, 8);
