import { workflowInfo } from '@temporalio/workflow';

/** Makes the code of every task's child workflow fail, as a bug would. */
export const interceptors = () => ({
  inbound: [
    {
      execute(input, next) {
        if (workflowInfo().workflowType === 'task') throw new TypeError('A bug in the task workflow');
        return next(input);
      },
    },
  ],
});
