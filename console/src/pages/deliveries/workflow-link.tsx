import { useSession } from '../../state/session.js';
import { Icon } from '../../ui/icon.js';

/** Nothing, unless this key may open the Temporal UI. Without `runId`, it opens the latest run. */
export function useWorkflowLink() {
  const base = useSession().me.temporal_workflows_url;
  return (label: string, workflowId: string | null, runId?: string | null) =>
    base &&
    workflowId && (
      <a
        class="copyable"
        href={[base, encodeURIComponent(workflowId), ...(runId ? [encodeURIComponent(runId)] : [])].join('/')}
        target="_blank"
        rel="noreferrer"
      >
        {label} <Icon name="link" />
      </a>
    );
}
