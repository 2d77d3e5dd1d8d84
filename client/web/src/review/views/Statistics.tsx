import { useEffect, useState } from "preact/hooks";
import { body } from "../../api/client";
import type { Stats, Tally } from "../../api/types";
import { offerFile } from "../../ui/files";
import { Bar, Title } from "../../ui/widgets";
import { fail, service, settings } from "../session";
import { className, patternName, percent, toneName } from "../wording";

type Row = [name: string, count: number];

const NAMES = { pattern: patternName, label: className, skin_tone: toneName };
const CONSENT = { donated: "Donated", kept_without_consent: "Kept without consent" };
const STATES = ["waiting", "approved", "rejected"] as const;
const LONGEST_CHART = 12;
const SCARCEST = 3;

function Chart({ title, rows }: { title: string; rows: Row[] }) {
  const most = Math.max(1, ...rows.map(([, count]) => count));
  return (
    <section class="card">
      <h2>{title}</h2>
      {!rows.length && <p class="small">Nothing yet.</p>}
      <ul class="bars">
        {rows.map(([name, count]) => (
          <Bar key={name} name={name} share={count / most} value={count.toLocaleString()} faint={!count} />
        ))}
      </ul>
    </section>
  );
}

function Table({ title, head, rows, note }: { title: string; head: string[]; rows: string[][]; note: string }) {
  return (
    <section class="card">
      <h2>{title}</h2>
      <table>
        <thead>
          <tr>
            {head.map((cell) => (
              <th key={cell}>{cell}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr key={cells[0]}>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <p class="small">{rows.length ? note : "Nothing yet."}</p>
    </section>
  );
}

function Figures({ stats }: { stats: Stats }) {
  const predictions = (tallies: Tally[]) => tallies.map(({ key, predictions }): Row => [key, predictions]);
  const coverage = (kind: keyof typeof NAMES) =>
    stats.coverage.filter((item) => item.kind === kind).map((item): Row => [NAMES[kind](item.key), item.photos]);
  const scarcest = (kind: keyof typeof NAMES) => {
    const rows = coverage(kind);
    const least = rows.filter(([, count], index) => index < SCARCEST || count === rows[0][1]);
    return least.map(([name, count]) => `${name} (${count.toLocaleString()})`).join(" · ");
  };
  const byClass = new Map(predictions(stats.by_class));
  for (const { id } of settings.value!.classes) byClass.set(id, byClass.get(id) ?? 0);
  const share = ({ agreed, compared }: Stats["agreement"][number]["label"]) =>
    compared ? `${percent(agreed / compared)} (${agreed.toLocaleString()} of ${compared.toLocaleString()})` : "–";

  return (
    <>
      <div class="charts two">
        <Table
          title="Kept photos"
          head={["Photos", "Waiting", "Approved", "Rejected"]}
          rows={Object.entries(CONSENT).map(([consent, name]) => {
            const tally = stats.by_consent.find(({ key }) => key === consent);
            return [name, ...STATES.map((state) => (tally?.[state] ?? 0).toLocaleString())];
          })}
          note={`Predictions on record: ${stats.total.predictions.toLocaleString()}. Groups of repeats in conflict: ${stats.conflicts}.`}
        />
        <Table
          title="How often reviewers agreed"
          head={["Model version", "Pattern", "Label", "Label, if confident"]}
          rows={stats.agreement.map((model) => [
            `${model.name} ${model.version}`,
            ...[model.pattern, model.label, model.confident_label].map(share),
          ])}
          note="Over approved photos. Versions saw different photos, and reviewers see the model's answer, so this warns but proves little."
        />
      </div>
      <Table
        title="What the next model most lacks"
        head={["Kind", "Scarcest"]}
        rows={[
          ["Patterns", scarcest("pattern")],
          ["Labels", scarcest("label")],
          ["Skin tones", scarcest("skin_tone")],
        ]}
        note="Here and in the next three charts: donated photos that are approved and free of conflict. Repeats count once."
      />
      <div class="charts">
        <Chart title="Approved photos by pattern" rows={coverage("pattern").toReversed()} />
        <Chart title="Approved photos by label" rows={coverage("label").toReversed()} />
        <Chart title="Approved photos by skin tone" rows={coverage("skin_tone").toSorted()} />
        <Chart title="Predictions by class" rows={[...byClass].map(([id, count]) => [className(id), count])} />
        <Chart title="Predictions by week" rows={predictions(stats.by_week).slice(-LONGEST_CHART)} />
        <Chart title="Predictions by region" rows={predictions(stats.by_region).slice(0, LONGEST_CHART)} />
        <Chart title="Busiest installs" rows={predictions(stats.by_install).slice(0, LONGEST_CHART)} />
      </div>
    </>
  );
}

export function Statistics() {
  const [stats, setStats] = useState<Stats>();
  useEffect(() => void body(service().GET("/v1/admin/stats")).then((reply) => setStats(reply as Stats), fail), []);
  const download = async () => {
    const call = service().GET("/v1/admin/stats", { params: { query: { format: "csv" } }, parseAs: "blob" });
    offerFile(await body(call), "biteai-stats.csv");
  };
  return (
    <>
      <div class="heading">
        <Title>Statistics</Title>
        <button class="button" onClick={() => download().catch(fail)}>
          Download CSV
        </button>
      </div>
      {stats && <Figures stats={stats} />}
    </>
  );
}
