import * as fc from 'fast-check';

// Property tests repeat exactly; set PAWL_TEST_SEED to explore other cases.
fc.configureGlobal({ seed: Number(process.env.PAWL_TEST_SEED ?? 1) });
