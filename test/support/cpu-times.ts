import { readdirSync } from 'node:fs';
import { readIfPresent } from '../../core/system/files.js';

/** Every process in /proc, with the CPU-seconds of its own and of the children that it has reaped. */
export function processes() {
  return readdirSync('/proc').flatMap((name) => {
    const fields = /^\d+$/.test(name) && readIfPresent(`/proc/${name}/stat`)?.split(') ').at(-1).split(' ');
    if (!fields) return [];
    const seconds = (from) => (Number(fields[from]) + Number(fields[from + 1])) / 100;
    return { pid: Number(name), parent: Number(fields[1]), own: seconds(11), reaped: seconds(13) };
  });
}
