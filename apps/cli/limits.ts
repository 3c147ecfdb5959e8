/** How much of a list is read without `--limit`: for a person, and for a program. */
export const ROWS_SHOWN = 20;
export const ITEMS_READ = 1000;

export const DEFAULT_SAMPLES = 5;
/** The most that the server reads or previews in one request. */
export const MOST_SAMPLES = 100;
