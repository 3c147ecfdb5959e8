/** `pawl/testing`: the checks that every port must pass, for any test runner. */
export type { ConformanceCase } from './conformance.js';
export { type SignalFixture, signalSourceConformance } from './signal-conformance.js';
export { sinkConformance, type SinkFixture } from './sink-conformance.js';
export { sourceConformance, type SourceFixture } from './source-conformance.js';
