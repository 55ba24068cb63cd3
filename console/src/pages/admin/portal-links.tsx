import { useState } from 'preact/hooks';
import type { PortalSession } from '../../api.js';
import { fullTime } from '../../format.js';
import { useSession } from '../../state/session.js';
import { ShownOnce } from '../../ui/copy.js';
import { Field } from '../../ui/fields.js';
import type { Values } from '../../ui/form-values.js';
import { Form, Submit } from '../../ui/form.js';
import { Card, Page } from '../../ui/layout.js';

const LIFETIMES = { '900': '15 minutes', '3600': '1 hour', '28800': '8 hours', '86400': '24 hours' };

export function PortalLinks() {
  const { client, me, changed } = useSession();
  const [link, setLink] = useState<PortalSession & { tenant: string }>();

  async function create(values: Values) {
    setLink(undefined);
    const tenant = me.tenant ?? values.text('tenant');
    const expires_in_seconds = Number(values.text('expires_in_seconds'));
    setLink({ ...(await client.portalSessions.create({ tenant, expires_in_seconds })), tenant });
    changed('The link was created.');
  }

  return (
    <Page title="Portal links" lead="Let a customer manage their own endpoints and see their own deliveries.">
      <div class="stack narrow">
        <div class="card padded">
          <Form onSubmit={create}>
            <div class="field-row">
              <Field name="tenant" label="Tenant" value={me.tenant} readOnly={me.tenant !== null} required />
              <Field name="expires_in_seconds" label="Valid for" options={LIFETIMES} value="3600" />
            </div>
            <p class="hint">
              Anyone who has the link can use it until it expires. Your application can make one for each visit with{' '}
              <code>POST /portal-sessions</code>.
            </p>
            <div class="actions">
              <Submit>Create link</Submit>
            </div>
          </Form>
        </div>
        {link && (
          <Card title={`Link for ${link.tenant}`}>
            <div class="padded stack">
              <ShownOnce text={link.url} what="portal link" />
              <p>
                It expires on {fullTime(link.expires_at)}.{' '}
                <a href={link.url} target="_blank" rel="noreferrer">
                  Open the portal.
                </a>
              </p>
            </div>
          </Card>
        )}
      </div>
    </Page>
  );
}
