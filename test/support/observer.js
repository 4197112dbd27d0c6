import { proxySinks } from '@temporalio/workflow';

const { observer } = proxySinks();

/**
 * A workflow interceptor that reports to a replay what the workflow code schedules, and which stages a task passes through.
 * It sends JSON, because the code may change an object after it has been scheduled.
 */
export const interceptors = () => {
  let work;
  const report = (kind, value) => observer.saw(kind, JSON.stringify(value));
  // A task's workflow keeps its stage in the object that it was given. Stages that follow each other inside that
  // workflow are not in its history, so the stage is read whenever the workflow schedules something.
  const reportStage = (from) => from?.stage && report('stages', from.stage.at);
  const watch = (kind, describe) => (input, next) => {
    reportStage(work);
    report(kind, describe(input));
    return next(input);
  };
  const activity = ({ seq, activityType, args }) => ({ id: `${seq}`, type: activityType, input: args[0] });
  return {
    inbound: [
      {
        async execute(input, next) {
          work = input.args[0]?.work;
          reportStage(work);
          const result = await next(input);
          reportStage(result?.work);
          return result;
        },
      },
    ],
    outbound: [
      {
        scheduleActivity: watch('activities', activity),
        scheduleLocalActivity: watch('localActivities', activity),
        startChildWorkflowExecution: watch('children', ({ workflowType, options }) => ({
          type: workflowType,
          id: options.workflowId,
        })),
        signalWorkflow: watch('signals', ({ signalName, args }) => ({ name: signalName, input: args[0] })),
      },
    ],
  };
};
