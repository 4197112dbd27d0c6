import { readSecrets, reviewOwner } from '../../core/config/secrets.js';
import type { Services } from '../../core/context/build-context.js';
import type { HostActivities } from '../../workflows/ports.js';
import { runClientProgram } from '../runtime/client-program.js';

/** A review prepares builds, follows them and cancels them, in the shell environment that `self-review install` saved. */
export const selfReviewRunner =
  ({ home }: Services): HostActivities['runSelfReview'] =>
  async ({ repository, mode, id }) => {
    const secrets = readSecrets(home, reviewOwner(repository));
    if (!secrets.variables.NIGHTYARD_HOME)
      throw new Error(`Self-review of ${repository} is not installed in this home.`);
    await runClientProgram('self-review', [repository, mode, id], secrets);
  };
