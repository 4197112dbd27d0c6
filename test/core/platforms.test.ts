import { expect, test } from 'vitest';
import { REGISTRY_HOSTS } from '../../core/ecosystems/environment.js';
import { allows } from '../../core/sandbox/egress-proxy.js';
import { sandboxFix } from '../../worker/stack/sandbox-probe.js';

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

test.runIf(process.platform === 'linux')(
  'a system that restricts namespaces by AppArmor is given a profile for our bwrap',
  () => {
    const read = (path) => (path.endsWith('apparmor_restrict_unprivileged_userns') ? '1\n' : null);

    expect(sandboxFix('/dev/null', read)).toMatch(
      /profile nightyard-bwrap "\/dev\/null" flags=\(unconfined\)[\s\S]*apparmor_parser -r/,
    );
  },
);
