import { Checkbox, NativeSelect, Textarea, TextInput } from '@mantine/core';
import { type Field, type Typed, typedFor } from './fields.js';
import { brief } from './format.js';

export function FieldInputs({
  fields,
  typed,
  onChange,
}: {
  fields: Field[];
  typed: Typed;
  onChange: (typed: Typed) => void;
}) {
  return fields.map((field) => (
    <FieldInput
      key={field.name}
      field={field}
      value={typedFor(typed, field.name)}
      onChange={(value) => onChange({ ...typed, [field.name]: value })}
    />
  ));
}

function FieldInput({
  field,
  value,
  onChange,
}: {
  field: Field;
  value: Typed[string];
  onChange: (value: Typed[string]) => void;
}) {
  const { name: label, shape, options, description, fallback } = field;
  const hint = fallback === undefined ? '' : brief(fallback);
  const text = {
    label,
    description,
    required: field.required && fallback === undefined,
    value: typeof value === 'string' ? value : '',
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  switch (shape) {
    case 'flag':
      return (
        <Checkbox
          label={label}
          description={description}
          checked={(value ?? fallback) === true}
          onChange={(event) => onChange(event.target.checked)}
        />
      );
    case 'choice':
      return <NativeSelect {...text} data={[{ value: '', label: hint }, ...options]} />;
    case 'choices':
      return (
        <Checkbox.Group
          label={label}
          description={description}
          value={Array.isArray(value) ? value : []}
          onChange={onChange}
        >
          <div className="row" style={{ gap: 16, marginTop: 6 }}>
            {options.map((option) => (
              <Checkbox key={option} value={option} label={option} />
            ))}
          </div>
        </Checkbox.Group>
      );
    case 'lines':
    case 'json':
      return (
        <Textarea
          {...text}
          rows={3}
          spellCheck={false}
          placeholder={hint || (shape === 'lines' ? 'One on each line' : 'JSON')}
        />
      );
    default:
      return <TextInput {...text} placeholder={hint} autoComplete="off" spellCheck={false} />;
  }
}
