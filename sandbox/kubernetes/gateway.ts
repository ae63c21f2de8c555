import type { Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { connect, createServer } from 'node:tls';
import { listen } from '../program.ts';
import type { Credentials } from './programs.ts';

export interface Gateway {
  endpoint: string;
  setOpen(open: boolean): void;
  stop(): void;
}

/**
 * A port in front of an API server that may not run yet. It finishes the TLS handshake itself,
 * because clients wait ten seconds for that and much longer for an answer.
 */
export async function startGateway({ cert, key }: Credentials, upstream: () => Promise<number>): Promise<Gateway> {
  const sockets = new Set<Socket>();
  let open = true;

  const server = createServer({ cert, key, noDelay: true }, async (client) => {
    client.on('error', () => client.destroy());
    try {
      const api = connect({ host: '127.0.0.1', port: await upstream(), ca: cert }).setNoDelay();
      await pipeline(client, api, client).finally(() => api.destroy());
    } catch {
      client.destroy();
    }
  });
  server.on('connection', (socket: Socket) => {
    if (!open) socket.resetAndDestroy();
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
  });

  const setOpen = (value: boolean): void => {
    open = value;
    if (!open) for (const socket of sockets) socket.destroy();
  };
  return {
    endpoint: `https://127.0.0.1:${await listen(server)}`,
    setOpen,
    stop: () => {
      setOpen(false);
      server.close();
    },
  };
}
