// The examples. The build reads their files from `fixtures/`.

import type { Project } from "./project";

export interface Entry {
  id: string;
  title: string;
  /** What to try first. */
  hint: string;
  /** The spec, and then its logs. */
  files: [string, ...string[]];
  until?: string;
}

export interface Example extends Entry {
  project: Project;
}

export const GALLERY: Entry[] = [
  {
    id: "repair",
    title: "A leak and its repair",
    hint: "Bob's gripe must not reach Jim, his boss. See how it does, then add the repair to the spec.",
    files: ["boss.spec"],
  },
  {
    id: "reposts",
    title: "Reposts in a social network",
    hint: "After Dennis, Slavkovik and Fisher. Move the slider for p, and look at the report.",
    files: ["leak3_reposts.spec"],
  },
  {
    id: "dining",
    title: "The dining cryptographers",
    hint: "After Gorogiannis, Raimondi and Boureanu. Does the payer stay unknown with N = 2? With 3000?",
    files: ["dining.spec"],
  },
  {
    id: "parking",
    title: "Monitors that share verdicts",
    hint: "After Testerink, Bulling and Dastani. The exit learns who may leave, but not why.",
    files: ["parking.spec", "logs/parking.csv"],
  },
  {
    id: "calendar",
    title: "Negotiating a privacy policy",
    hint: "After Crépin, Demazeau, Boissier and Jacquenet. Four requests for Alice's calendar, and a log.",
    files: ["calendar.spec", "logs/calendar.jsonl"],
  },
  {
    id: "protocol",
    title: "A protocol on a lossy channel",
    hint: "Each acknowledgement adds a level of knowledge. Who knows what, after any number of steps?",
    files: ["bit_transmission.spec"],
  },
  {
    id: "privacy",
    title: "Differential privacy",
    hint: "Randomised response, with its exact epsilon. Change the last 0.5 to 0.4, and the bound gives way.",
    files: ["survey.spec"],
  },
  {
    id: "audit",
    title: "A GDPR audit",
    hint: "Five rules on a log. Each finding leads to its line. Drop a log of your own: it stays on this computer.",
    files: ["gdpr.spec", "logs/gdpr.csv"],
    until: "end",
  },
];
