import careless from './careless.js';

const [sink] = careless.sinks;
const [kind] = careless.kinds;
const marked = { type: 'string', 'x-authority': 'subject' };
const withInput = (target) => ({ kinds: [{ ...kind, inputs: { properties: { target }, required: [] } }] });

const cyclic = { type: 'object', properties: { marked } };
cyclic.properties.self = cyclic;

const FLAWS = {
  delivery: { sinks: [{ ...sink, delivery: 'twice' }] },
  no_delivery: { sinks: [{ ...sink, delivery: undefined }] },
  input_shape: { sinks: [{ ...sink, input_shape: 'blob' }] },
  taken_name: { sinks: [{ ...sink, name: 'http' }] },
  action_name: {
    kinds: [{ ...kind, actions: { pause: { description: '', input: { type: 'object' }, run: () => ({}) } } }],
  },
  composition: withInput({ anyOf: [marked, { type: 'null' }] }),
  tuple: withInput({ type: 'array', items: [marked] }),
  dynamic: withInput({ type: 'object', additionalProperties: marked }),
  cycle: withInput(cyclic),
  reference: {
    sinks: [
      {
        ...sink,
        configSchema: { properties: { target: { $ref: '#/definitions/marked' } }, definitions: { marked } },
      },
    ],
  },
};

/** A plugin with the one flaw that `FLAW` names. */
export default FLAWS[process.env.FLAW];
