import { API_URL } from '../../state/address.js';
import { useSession } from '../../state/session.js';
import { useLoad } from '../../state/use-load.js';
import { Card, Page } from '../../ui/layout.js';
import { Loaded } from '../../ui/loaded.js';
import { routesByTopic, type OpenApi } from './openapi.js';
import { RouteReference } from './route.js';

const titleOf = (tag: string) => tag.replaceAll('-', ' ').replace(/^api\b|^./, (start) => start.toUpperCase());

export function Reference() {
  const { client } = useSession();
  const load = useLoad(async () => JSON.parse(await client.request('GET', '/openapi.json')) as OpenApi, 'openapi');
  const document = (
    <a class="button" href={`${API_URL}openapi.json`} target="_blank" rel="noreferrer">
      openapi.json
    </a>
  );
  return (
    <Page
      title="API reference"
      lead="Requests carry a bearer key. A refusal is an RFC 9457 problem, whose errors name each field at fault."
      actions={document}
    >
      <Loaded load={load}>
        {(api) =>
          routesByTopic(api).map(([topic, routes]) => (
            <Card key={topic} title={titleOf(topic)}>
              {routes.map((route) => (
                <RouteReference key={route.method + route.path} api={api} route={route} />
              ))}
            </Card>
          ))
        }
      </Loaded>
    </Page>
  );
}
