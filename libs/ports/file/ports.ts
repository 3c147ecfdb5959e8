export const filePorts = { sources: [], sinks: [] };
