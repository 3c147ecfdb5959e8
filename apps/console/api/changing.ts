import { notifications } from '@mantine/notifications';
import { useMutation, useQueryClient } from '@tanstack/react-query';
import { type Client, Problem, stringifyJson } from 'pawl/client';
import { useRef } from 'react';
import { useSession } from '../session/session.js';

/** `crypto.randomUUID` exists only over HTTPS and on loopback. */
const newRequestId = () =>
  `console-${Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join('')}`;

interface Changing<Input, Answer> {
  send: (client: Client, input: Input, requestId: string) => Promise<Answer>;
  /** What happened, in a sentence. */
  tell: (answer: Answer, input: Input) => string;
  onDone?: (answer: Answer, input: Input) => void;
  /** For a change whose dialog shows its failure. */
  isInDialog?: boolean;
}

/**
 * Makes a change, says what came of it, and reads again what is on the page. After a failure that leaves its
 * effect unknown, the same input goes under the same request id, so trying again does nothing twice.
 */
export function useChange<Input, Answer>({ send, tell, onDone, isInDialog }: Changing<Input, Answer>) {
  const { client } = useSession();
  const cache = useQueryClient();
  const unanswered = useRef<{ input: string; id: string } | null>(null);
  return useMutation({
    mutationFn(input: Input) {
      const text = stringifyJson(input);
      if (unanswered.current?.input !== text) unanswered.current = { input: text, id: newRequestId() };
      return send(client, input, unanswered.current.id);
    },
    onSuccess(answer, input) {
      unanswered.current = null;
      notifications.show({ message: tell(answer, input), color: 'teal' });
      onDone?.(answer, input);
    },
    onError(error) {
      if (error instanceof Problem && error.status < 500) unanswered.current = null;
      if (!isInDialog) notifications.show({ message: error.message, color: 'red', autoClose: false });
    },
    onSettled: () => void cache.invalidateQueries({ predicate: ({ meta }) => !meta?.isTrial }),
  });
}
