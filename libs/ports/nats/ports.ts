export const natsPorts = { sources: [], sinks: [] };
