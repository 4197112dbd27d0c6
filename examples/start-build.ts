// Starts a build from a script, and approves the result only if it is verified.
//   npx tsx examples/start-build.ts ../my-app "Add a --json flag"

import { Nightyard } from 'nightyard';

const [repo, goal] = process.argv.slice(2);
const yard = new Nightyard({ onProgress: console.error });

try {
  const { id } = await yard.start({ repo, goal, budget: 5 });
  let status = await yard.wait(id);

  const approval = status.cards.find((card) => card.kind === 'approval');
  if (approval && status.verified) {
    await yard.answer(id, approval.id, 'approve');
    status = await yard.wait(id);
  }

  console.log(
    `${id} is ${status.state}, and has spent $${status.budget.spentUsd.toFixed(2)}. Its branch is ${status.branch}.`,
  );
  for (const card of status.cards) console.log(`It asks: ${card.question}`);
} finally {
  await yard.close();
}
