import { existsSync } from 'node:fs';
import type { BuildContext } from '../../core/context/build-context.js';
import { rootOf } from '../../core/git/target.js';
import type { HostRecord } from '../../core/ledger/hosts.js';
import { RetryLaterError, WrongWorkerError } from '../../core/system/errors.js';
import type { Activity } from '../runtime/activity.js';

const WAIT_MS = 1000;
/** A build whose checkout is on a sleeping laptop may wait for days. */
const LONG_WAIT_MS = 5000;

/** Gives a build to a host, if it has none or its own is lost. It waits, by being retried, until that host serves. */
export const placeBuild: Activity<'placeBuild'> = async (build) => {
  const { id, ledger, repository, record } = build;
  const isHere = !repository.remote && (await seesCheckout(build));
  const { chosen, holder } = await ledger.transaction(async ({ hosts, content }) => {
    await hosts.takeTurn();
    const [all, lease] = [await hosts.list(), await hosts.lease(id)];
    const holder = all.find(({ queue }) => queue === (lease?.host ?? record.input.hostQueue));
    const eligible = holder && holder.state !== 'lost' ? [holder] : candidates(build, all, isHere);
    // After an outage of the servers all hosts look lost, until each has had time to report.
    const chosen = eligible.find((host) => host.state === 'serving' && (!holder || host === holder || host.steady));
    if (chosen && chosen.queue !== lease?.host) {
      await hosts.place(id, chosen.queue);
      const text = lease
        ? `The host ${holder?.name} is lost, and ${chosen.name} has taken over. Running tasks go on from their last submission.`
        : `The build's files are on the host ${chosen.name}.`;
      await content.addEvents(id, [
        { key: `host/${(lease?.epoch ?? 0) + 1}`, kind: lease ? 'takeover' : 'host', text },
      ]);
    }
    return { chosen, holder };
  });
  if (chosen) return chosen.queue;

  if (!holder && !repository.remote && !(isHere && build.services.credentials))
    throw new WrongWorkerError(
      `No worker has the repository ${repository.location}. Start one that has, then retry; or cancel, and give --repo a URL that the workers can fetch.`,
    );
  const wanted = holder
    ? `the host ${holder.name} to come back, or for another that has the repository to take over`
    : 'a host. `nightyard worker` starts one';
  await build.log(`host/waiting/${holder?.queue}`, { kind: 'host', text: `Waiting for ${wanted}.` });
  throw new RetryLaterError(wanted, holder?.state === 'lost' ? LONG_WAIT_MS : WAIT_MS);
};

/** The hosts that could take the build, best first. A worker can only check for a local checkout on its own machine. */
function candidates({ record, repository, services }: BuildContext, all: HostRecord[], isHere: boolean): HostRecord[] {
  const isOrigin = ({ queue }: HostRecord) => queue === record.input.origin;
  if (repository.remote) return all.filter((host) => host.open || isOrigin(host)).sort((a, b) => a.builds - b.builds);
  return [...all.filter(isOrigin), ...all.filter(({ queue, open }) => isHere && open && queue === services.hostQueue)];
}

async function seesCheckout({ repository, checkout }: BuildContext): Promise<boolean> {
  return existsSync(checkout.path) && (await checkout.resolveCommit(rootOf(repository))) !== null;
}
