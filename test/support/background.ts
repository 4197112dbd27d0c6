import { execFileSync } from 'node:child_process';

/** A server on a free port, which it writes to the scratch folder. A word that follows shows in the list of processes. */
export const SERVE = `node -e "const server = require('http').createServer((_, response) => {
  console.log('asked'); response.end('hello');
}).listen(0, '127.0.0.1', () => {
  console.log('listening'); require('fs').writeFileSync(process.env.SCRATCH + '/port', String(server.address().port));
})"`;

/** Prints that server's answer, or why there was none. */
export const FETCH = `until [ -s $SCRATCH/port ]; do sleep 0.1; done
node -e "fetch('http://127.0.0.1:$(cat $SCRATCH/port)').then((r) => r.text()).then(console.log, (e) => console.log(e.cause.code))"`;

/** The command lines on this machine that hold a word. */
export const commandsWith = (word) =>
  execFileSync('ps', ['-Aww', '-o', 'args='], { encoding: 'utf8', maxBuffer: 2 ** 26 })
    .split('\n')
    .filter((line) => line.includes(word));
