import type { FrontRoutes } from './control-routes.ts';

type Routes = FrontRoutes;

export type Control = {
  [Name in keyof Routes]: (...input: Parameters<Routes[Name]>) => Promise<Awaited<ReturnType<Routes[Name]>>>;
};

/** A client for the control routes of the sandbox whose `AWS_ENDPOINT_URL` is `url`. */
export function control(url: string): Control {
  async function post(name: string, input: unknown = {}): Promise<unknown> {
    const response = await fetch(new URL(`/_sandbox/${name}`, url), { method: 'POST', body: JSON.stringify(input) });
    if (!response.ok) throw new Error(`The sandbox refused ${name}: ${await response.text()}`);
    return response.json();
  }
  // Without the exception for `then`, awaiting the client would call a route of that name.
  return new Proxy({} as Control, {
    get: (_, name) => (typeof name === 'symbol' || name === 'then' ? undefined : post.bind(null, name)),
  });
}
