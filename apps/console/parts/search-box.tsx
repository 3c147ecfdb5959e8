import { TextInput } from '@mantine/core';
import { Search } from 'lucide-react';

interface SearchBoxProps {
  label: string;
  value: string;
  maxLength?: number;
  onChange: (text: string) => void;
}

export function SearchBox({ label, onChange, ...input }: SearchBoxProps) {
  return (
    <TextInput
      {...input}
      size="xs"
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<Search />}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
