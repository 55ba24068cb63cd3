import { useSession } from '../../state/session.js';
import { useLoad } from '../../state/use-load.js';
import { Payload } from '../../ui/json.js';
import { Loaded } from '../../ui/loaded.js';

export function EventPayload({ id }: { id: string }) {
  const { client } = useSession();
  return <Loaded load={useLoad(() => client.events.payload(id), id)}>{(text) => <Payload text={text} />}</Loaded>;
}
