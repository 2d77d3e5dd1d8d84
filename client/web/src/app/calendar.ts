/** A reminder as an iCalendar file (RFC 5545). */

export interface Reminder {
  id: string;
  start: Date;
  days: number;
  title: string;
  description: string;
  url: string;
}

const stamp = (date: Date) => date.toISOString().replace(/[-:]|\.\d+/g, "");
const escape = (text: string) => text.replace(/[\\;,]/g, "\\$&").replaceAll("\n", "\\n");
// A line holds 75 bytes, and a character outside ASCII takes up to four.
const fold = (line: string) => line.match(/[ -~]{1,70}|[^ -~]{1,17}/gu)!.join("\r\n ");

export const calendarFile = ({ id, start, days, title, description, url }: Reminder): string =>
  [
    "BEGIN:VCALENDAR",
    "VERSION:2.0",
    "PRODID:-//BiteAI//Reminder//EN",
    "BEGIN:VEVENT",
    `UID:${id}@biteai`,
    `DTSTAMP:${stamp(new Date())}`,
    `DTSTART:${stamp(start)}`,
    "DURATION:PT5M",
    `RRULE:FREQ=DAILY;COUNT=${days}`,
    `SUMMARY:${escape(title)}`,
    `DESCRIPTION:${escape(`${description}\n${url}`)}`,
    `URL:${url}`,
    "BEGIN:VALARM",
    "ACTION:DISPLAY",
    "TRIGGER:PT0M",
    `DESCRIPTION:${escape(title)}`,
    "END:VALARM",
    "END:VEVENT",
    "END:VCALENDAR",
  ]
    .map((line) => `${fold(line)}\r\n`)
    .join("");
