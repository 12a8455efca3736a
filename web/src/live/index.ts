// What any client of a durable room needs. It has no dependencies, so copy the folder as it is.
export { backoffMs, type RetryOptions, withBackoff } from "./backoff";
export { FleetingFilter, type GameEvent } from "./fleeting";
export {
  applyFrame,
  type Frame,
  named,
  type Row,
  type RowId,
  type Value,
  type View,
} from "./frames";
