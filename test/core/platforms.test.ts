import { expect, test } from 'vitest';
import { REGISTRY_HOSTS } from '../../core/ecosystems/environment.js';
import { allows } from '../../core/sandbox/egress-proxy.js';
import { seatbeltProfile } from '../../core/sandbox/seatbelt.js';
import { sandboxFix } from '../../worker/stack/sandbox.js';

test.for([
  ['files.pythonhosted.org', 443, true],
  ['files.pythonhosted.org', 22, false],
  ['notpypi.org', 443, false],
  ['api.example.invalid', 443, true],
  ['sub.api.example.invalid', 443, false],
  ['db.example.invalid', 5432, true],
  ['localhost', 4000, true],
  ['127.0.0.2', 7233, false],
])('the proxy lets %s:%i through: %s', ([host, port, expected]) => {
  expect(
    allows(
      { hosts: [...REGISTRY_HOSTS, 'api.example.invalid', 'db.example.invalid:5432', '127.0.0.2:7233'], ports: [4000] },
      host,
      port,
    ),
  ).toBe(expected);
});

test("the Seatbelt profile hides the Nightyard home, and denies the stack's ports last", () => {
  const cell = {
    writable: ['/n/work'],
    readable: ['/n/clone', '/tools'],
    hidden: '/n',
    covered: [],
    temp: '/n/tmp',
    egressProxy: {},
  };
  const rules = seatbeltProfile(cell, [7233, 5432]).split('\n');

  expect(rules.slice(rules.indexOf('(deny file-read-data (subpath "/n"))') + 1)[0]).toBe(
    '(allow file-read-data (subpath "/n/clone") (subpath "/n/work") (subpath "/n/tmp"))',
  );
  expect(rules.at(-1)).toBe('(deny network-outbound (remote ip "localhost:7233") (remote ip "localhost:5432"))');
  expect(seatbeltProfile({ ...cell, egressProxy: undefined }, [])).not.toContain('network');
});

test.runIf(process.platform === 'linux')(
  'a system that restricts namespaces by AppArmor is given a profile for our bwrap',
  () => {
    const read = (path) => (path.endsWith('apparmor_restrict_unprivileged_userns') ? '1\n' : null);

    expect(sandboxFix('/dev/null', read)).toMatch(
      /profile nightyard-bwrap "\/dev\/null" flags=\(unconfined\)[\s\S]*apparmor_parser -r/,
    );
  },
);
