// The sandbox's one AWS endpoint. It answers what moto gets wrong or lacks, and forwards the rest.
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { StartControlPlane } from '../kubernetes/types.ts';
import type { Context, ControlRoutes, InstanceEvents, Service } from './context.ts';
import { frontRoutes } from './control-routes.ts';
import { createEks } from './eks/index.ts';
import { errorResponse } from './errors.ts';
import { type Call, Faults } from './faults.ts';
import { Moto } from './moto.ts';
import { AwsError, type AwsRequest, type AwsResponse, jsonResponse } from './protocol.ts';
import { createRegion, type ServedRegion } from './region.ts';

export interface FrontOptions {
  motoUrl: string;
  startControlPlane: StartControlPlane;
}

export interface Front {
  url: string;
  stop(): Promise<void>;
}

interface Backends {
  url: string;
  moto: Moto;
  eks: Service;
  faults: Faults;
  routes: ControlRoutes;
  region(name: string): ServedRegion;
}

export async function startFront({ motoUrl, startControlPlane }: FrontOptions): Promise<Front> {
  // Clients close idle connections themselves. A server that does so races with their next request.
  const server = createServer({ keepAliveTimeout: 0 }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const moto = new Moto(motoUrl);
  const faults = new Faults();
  const events: InstanceEvents = new EventEmitter();
  const regions = new Map<string, ServedRegion>();
  const region = (name: string): ServedRegion => {
    const found = regions.get(name) ?? createRegion(name, moto, events, faults);
    regions.set(name, found);
    return found;
  };
  const context: Context = { url, region, events, callerOf: (key, name) => moto.callerOf(key, name) };
  const eks = createEks(context, startControlPlane);
  const routes = { ...frontRoutes(faults, regions, region), ...eks.control };

  server.on('request', async (incoming, outgoing) => {
    const backends = { url, moto, eks, faults, routes, region };
    const { status, headers, body } = await route(backends, incoming).catch((error) => refusal('', error));
    outgoing.writeHead(status, headers).end(body);
  });

  return {
    url,
    async stop() {
      server.close();
      server.closeAllConnections();
      await eks.stop();
      moto.close();
    },
  };
}

async function route(backends: Backends, incoming: IncomingMessage): Promise<AwsResponse> {
  const { moto, eks, faults } = backends;
  const bytes = await buffer(incoming);
  const url = new URL(backends.url + incoming.url);
  if (url.pathname.startsWith('/_sandbox/')) return answerControl(backends.routes, url, bytes.toString());

  const { headers, method = 'GET' } = incoming;
  const credential = /Credential=([^,\s]+)/.exec(headers.authorization ?? '')?.[1];
  const [accessKeyId, , region, service] = (credential ?? url.searchParams.get('X-Amz-Credential') ?? '').split('/');
  if (!accessKeyId || !region || !service) return moto.forward(incoming, bytes);

  const caller = await moto.callerOf(accessKeyId, region);
  const request: AwsRequest = { service, region, method, url, headers, body: bytes.toString(), caller };
  const call = callOf(request, eks);
  const answer = async (): Promise<AwsResponse> => {
    await faults.admit(call);
    if (service === 'eks') return eks.handle(request);
    return (await backends.region(region).answer(call.action, request)) ?? moto.forward(incoming, bytes);
  };
  const response = await answer().catch((error) => refusal(service, error));
  call.status = response.status;
  return response;
}

function callOf(request: AwsRequest, eks: Service): Call {
  const { service, region, method, url, headers, body, caller } = request;
  const params: Call['params'] = Object.fromEntries(url.searchParams);
  if (headers['content-type']?.includes('form-urlencoded')) {
    Object.assign(params, Object.fromEntries(new URLSearchParams(body)));
  } else if (service !== 's3' && body.startsWith('{')) {
    Object.assign(params, JSON.parse(body));
  }
  const target = headers['x-amz-target']?.toString().split('.').at(-1);
  const action = service === 'eks' ? eks.actionOf(request) : (target ?? params.Action);
  return { service, action: String(action ?? method), region, path: url.pathname, params, caller };
}

async function answerControl(routes: ControlRoutes, url: URL, body: string): Promise<AwsResponse> {
  const name = url.pathname.slice('/_sandbox/'.length);
  const handler = routes[name];
  if (!handler) throw new AwsError('UnknownRoute', `The sandbox has no control route "${name}"`, 404);
  return jsonResponse((await handler(JSON.parse(body || '{}') as never)) ?? null);
}

/** A fault of the sandbox's own is a 400, so that clients report it at once instead of retrying for minutes. */
function refusal(service: string, error: unknown): AwsResponse {
  if (error instanceof AwsError) return errorResponse(service, error);
  console.error(error);
  return errorResponse(service, new AwsError('SandboxFault', String(error)));
}
