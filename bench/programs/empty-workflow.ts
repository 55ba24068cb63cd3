// The ceiling of any design with a workflow for each delivery: an eager start, and nothing else.
import type { WorkflowInfo } from '@temporalio/workflow';
import { answerWith } from './probe.js';
import { createWorkflowRunner, type TemporalSettings } from './temporal-worker.js';

const settings: TemporalSettings & { workflows: number } = JSON.parse(process.argv[2] ?? '');
const runner = createWorkflowRunner(settings);
let completed = 0;
answerWith({ completed: () => completed });

function fn({ workflowId }: WorkflowInfo) {
  completed++;
  runner.ended(workflowId);
}

const inputs = Array.from({ length: settings.workflows }, (_, index) => ({ id: String(index) }));
await runner.run('empty', inputs, { eager: true, sinks: { ceiling: { completed: { fn } } } });
