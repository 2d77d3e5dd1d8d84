/** The screens that the questions and the result can do without. They load just after the first screen shows. */
export { Donate } from "./check/Donate";
export { Camera } from "./photo/Camera";
export { Frame } from "./photo/Frame";
export { History } from "./records/History";
export { Summary } from "./records/Summary";
export { Timeline } from "./records/Timeline";
export { Withdraw } from "./records/Withdraw";
export { Settings } from "./Settings";
