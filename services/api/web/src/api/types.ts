import type { components } from "./schema";

type Schemas = components["schemas"];

export type Status = Schemas["Status"];
export type TaskRequest = Schemas["TaskRequest"];
export type TaskItem = Schemas["TaskItem"];
export type Task = Schemas["Task"];
export type Job = Schemas["Job"];
export type Progress = Schemas["Progress"];
export type History = Schemas["History"];
export type NodeTotal = Schemas["NodeTotal"];
export type Step = Schemas["Step"];
export type Sample = Schemas["Samples"]["items"][number];
export type LogLine = Schemas["LogLine"];
export type Finding = Schemas["Finding"];
export type Approval = Schemas["Approval"];
export type Project = Schemas["Project"];
export type ProjectItem = Schemas["ProjectItem"];
export type ProjectFinding = Schemas["ProjectFinding"];
export type ProjectJob = Schemas["ProjectJob"];
export type Covered = Schemas["Covered"];
export type Listing = Schemas["Listing"];
export type Settings = Schemas["Settings"];
export type System = Schemas["System"];
