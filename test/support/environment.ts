import { chmodSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';

const CARRIED_OVER =
  /^(PATH|NIGHTYARD_CACHE|PYENV_\w+|RUSTUP_\w+|NVM_DIR|VOLTA_HOME|ASDF_\w+|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE|PIP_CERT|COREPACK_INTEGRITY_KEYS|(https?|no)_proxy)$/i;

export function scratchRoot() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'nightyard-test-')));
  chmodSync(root, 0o755);
  return root;
}

/** The environment of a made-up user, with none of the real user's keys, endpoints or git settings. */
export function cleanEnvironment(root) {
  const home = join(root, 'user');
  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = Global User\nemail = global@example.invalid\n');
  const caches =
    process.env.XDG_CACHE_HOME ?? join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  return {
    NIGHTYARD_CACHE: join(caches, 'nightyard'),
    PYENV_ROOT: join(homedir(), '.pyenv'),
    RUSTUP_HOME: join(homedir(), '.rustup'),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => CARRIED_OVER.test(name))),
    HOME: home,
    GIT_CONFIG_NOSYSTEM: '1',
    // It is a hidden folder, as the default is.
    NIGHTYARD_HOME: join(root, '.nightyard'),
  };
}

const TOOL_SETTINGS =
  /^(HOME|LANG|JAVA_HOME|GO[A-Z]+|(XDG|CARGO|PIP|UV|TOX|POETRY|NPM_CONFIG|YARN|COREPACK|BUN|MAVEN|GRADLE|RUST)_\w+)$/i;

/** The real user's toolchains and mirror settings, with a new Nightyard home and none of their providers' keys. */
export function userEnvironment(root) {
  const kept = Object.entries(process.env).filter(([name]) => CARRIED_OVER.test(name) || TOOL_SETTINGS.test(name));
  return { ...Object.fromEntries(kept), NIGHTYARD_HOME: join(root, '.nightyard') };
}
