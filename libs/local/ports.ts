import { randomInt } from 'node:crypto';
import { createSocket, type Socket } from 'node:dgram';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

// Below the range that systems use for outgoing connections, one of which could otherwise take the
// port of a process that is restarting.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;

/**
 * Reserves TCP ports against other local systems by holding the UDP port of the same number. That
 * covers the time before a process listens, and the reservation ends with this process.
 */
export class PortReservations {
  private readonly held: Socket[] = [];

  /** Resolves with false when the port is taken. */
  async reserve(port: number): Promise<boolean> {
    const socket = createSocket('udp4').unref();
    const bound = await new Promise<boolean>((resolve) => {
      socket.once('error', () => resolve(false)).bind(port, LOOPBACK, () => resolve(true));
    });
    if (bound && (await canListen(port))) {
      this.held.push(socket);
      return true;
    }
    socket.close();
    return false;
  }

  async reserveAny(preferred?: number): Promise<number> {
    for (let attempt = 0; attempt < 200; attempt++) {
      const port = attempt === 0 && preferred ? preferred : randomInt(FIRST_PORT, LAST_PORT);
      if (await this.reserve(port)) return port;
    }
    throw new Error(`Found no port to listen on at ${LOOPBACK}. Check that the loopback interface is up.`);
  }

  release(): void {
    for (const socket of this.held.splice(0)) socket.close();
  }
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((connection) => connection.destroy());
    server
      .once('error', () => resolve(false))
      .listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}
