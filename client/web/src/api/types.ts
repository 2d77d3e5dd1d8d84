/** The service's own shapes, generated from its OpenAPI document by `npm run check`. */
import type { Client, MethodResponse } from "openapi-fetch";
import type { components, paths } from "../generated/api";

type Schemas = components["schemas"];
export type Advice = Schemas["Advice"];
export type BorderLimits = Schemas["BorderLimits"];
export type Candidate = Schemas["Candidate"];
export type Pattern = Schemas["Pattern"];
export type PatternHead = Schemas["PatternHead"];
export type Prediction = Schemas["Prediction"];
export type QualityLimits = Schemas["QualityLimits"];
export type Question = Schemas["Question"];
export type Review = Schemas["Review"];
/** As the typed client gives it, which is with arrays for tuples. */
export type Settings = MethodResponse<Client<paths>, "get", "/v1/settings">;
export type Stats = Schemas["Stats"];
export type Submission = Schemas["Submission"];
export type SubmissionPage = Schemas["SubmissionPage"];
export type Tally = Schemas["Tally"];

export type ServedModel = Settings["models"][number];
export type Answers = Record<string, boolean | string>;
export type Urgency = Advice["urgency"];
